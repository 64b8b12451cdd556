"""Laying a typed edition, which has no line breaks, over the lines of its page."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance.Levenshtein import distance

from copista.clients.formats.marks import HYPHENS
from copista.learner.text import GAP, graphemes

GAP_LETTERS = 12
"""How many letters of an edition a gap in a line's earlier label can take up."""
MATCH = 0.5
"""The confidence from which an expected text counts as what the ink shows."""
MAX_CHARACTERS = 20_000
"""The longest edition of one page. A dense two-page spread has about half as many."""
BREAK_SLACK = 1.1
"""A text has a page's own lines unless keeping to them takes this many times the fewest edits."""
UNLIKE = 0.7
"""A text that needs this many edits for each character is no correction of a page's reading."""
LEAST_PART = 2
"""The fewest letters that each line must show for a word to count as divided between them."""


@dataclass(frozen=True)
class Share:
    """The words of an edition that fall on one line."""

    words: tuple[str, ...]
    places: tuple[int, ...]
    """Each word's number in the edition. The parts of a divided word have the same number."""


def distribute(edition: str, readings: Sequence[str]) -> list[Share]:
    """Each line's share of the edition, by edit alignment with how the lines were read.

    >>> shares = distribute("the fleet is coming home", ["tho fleet is com-", "ing hone"])
    >>> [" ".join(share.words) for share in shares]
    ['the fleet is com-', 'ing home']
    """
    words = [graphemes(word) for word in edition.split()]
    read: list[str] = []
    line_of: list[int] = []
    for number, reading in enumerate(readings):
        for word in reading.rstrip(HYPHENS).replace(GAP, GAP * GAP_LETTERS).split():
            signs = [*graphemes(word), " "]
            read += signs
            line_of += [number] * len(signs)
    typed = [sign for word in words for sign in (*word, " ")]
    partners = iter(_partners(typed, read))
    parts: list[list[tuple[str, int]]] = [[] for _ in readings]
    for place, signs in enumerate(words):
        found = [next(partners) for _ in signs]
        next(partners)
        lines = [None if at is None or read[at] == " " else line_of[at] for at in found]
        pieces = _divide(signs, lines)
        for index, (line, text) in enumerate(pieces):
            # Only the ink can tell whether, and with what sign, the scribe marked the division.
            if index < len(pieces) - 1 and text[-1] not in HYPHENS:
                text += readings[line][-1] if readings[line][-1] in HYPHENS else ""
            parts[line].append((text, place))
    return [Share(tuple(t for t, _ in line), tuple(p for _, p in line)) for line in parts]


def pair_rows(rows: Sequence[str], readings: Sequence[str]) -> list[int | None] | None:
    """The line of each row of a text, or None if its line breaks are not those of the page.

    They are the page's if keeping to them takes hardly more edits than ignoring them.

    >>> pair_rows(["the fleet is", "coming home"], ["tho fleet is", "3", "coming hone"])
    [0, 2]
    >>> pair_rows(["the fleet", "is coming home"], ["tho fleet is", "coming hone"])
    """
    # For each pair of beginnings: the fewest edits, and the pair before it.
    best = {(0, 0): (0, 0, 0)}
    for i, j in product(range(len(rows) + 1), range(len(readings) + 1)):
        steps = [(distance(rows[i - 1], readings[j - 1]), i - 1, j - 1)] if i and j else []
        steps += [(len(rows[i - 1]) + 1, i - 1, j)] if i else []
        steps += [(len(readings[j - 1]) + bool(readings[j - 1]), i, j - 1)] if j else []
        if steps:
            best[i, j] = min((best[a, b][0] + cost, a, b) for cost, a, b in steps)
    i, j, text = len(rows), len(readings), " ".join(rows)
    fewest = distance(text, " ".join(filter(None, readings)))
    if best[i, j][0] > BREAK_SLACK * fewest + 1 or fewest > UNLIKE * len(text):
        return None
    lines: list[int | None] = [None] * len(rows)
    while i or j:
        _, a, b = best[i, j]
        if a < i and b < j:
            lines[a] = b
        i, j = a, b
    return lines


def _divide(signs: list[str], lines: list[int | None]) -> list[tuple[int, str]]:
    """A word's pieces with their lines, given the line on which each letter was seen, if any."""
    seen = Counter(line for line in lines if line is not None)
    if 2 * seen.total() < len(signs):
        return []
    first, *second = sorted(line for line, _ in seen.most_common(2))
    if not second or min(seen[first], seen[second[0]]) < LEAST_PART:
        return [(seen.most_common(1)[0][0], "".join(signs))]
    cut = lines.index(second[0])
    return [(first, "".join(signs[:cut])), (second[0], "".join(signs[cut:]))]


def _partners(typed: list[str], read: list[str]) -> list[int | None]:
    """For each typed sign, the read sign that it stands against.

    Opening a gap costs extra (Gotoh's alignment), so that a heading or a paragraph that only one
    side has is passed over whole, and is not scattered over chance matches.
    """
    match, mismatch, opening, extension = 4, -2, 3, 1
    codes = {sign: code for code, sign in enumerate({*map(_plain, typed + read)})}
    ours = np.array([codes[_plain(sign)] for sign in read], np.int64)
    unlike = np.array([0 if sign == GAP else mismatch for sign in read], np.int64)
    ramp = extension * np.arange(len(read) + 1)
    best = -ramp - opening * (ramp > 0)
    down = best - opening
    # Bits: 1 the cell ends a gap in `read`, 2 in `typed`; 4 and 8 those gaps began further back.
    moves: NDArray[np.uint8] = np.zeros((len(typed) + 1, len(read) + 1), np.uint8)
    for row, sign in enumerate(typed, start=1):
        longer = down > best - opening
        down = np.maximum(down, best - opening) - extension
        paired = down.copy()
        scores = np.where(ours == codes[_plain(sign)], match, unlike)
        paired[1:] = np.maximum(down[1:], best[:-1] + scores)
        peak = np.maximum.accumulate(paired + ramp)
        best = paired.copy()
        best[1:] = np.maximum(paired[1:], peak[:-1] - ramp[1:] - opening)
        moves[row] = (paired == down) + 2 * (best > paired) + 4 * longer
        moves[row, 1:] |= (peak > paired + ramp)[:-1] * np.uint8(8)

    partners: list[int | None] = [None] * len(typed)
    row, column = len(typed), len(read)
    while row and column:
        if moves[row, column] & 2:
            while moves[row, column] & 8:
                column -= 1
            column -= 1
        if moves[row, column] & 1:
            while row > 1 and moves[row, column] & 4:
                row -= 1
            row -= 1
        else:
            row, column = row - 1, column - 1
            partners[row] = column
    return partners


def _plain(sign: str) -> str:
    """Editors add capitals and accents, which should not throw the alignment off."""
    return unicodedata.normalize("NFKD", sign)[0].casefold()
