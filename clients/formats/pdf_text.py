"""The invisible text of a PDF's page, with each word on its ink."""

import cmath
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

import regex

from copista.clients.formats.coordinates import DESCENT
from copista.clients.formats.marks import untagged
from copista.clients.formats.model import Ink, Line, Page, Points, bounds
from copista.clients.formats.tree import legal
from copista.learner.direction import has_leftward, reordered, runs_leftward

CODES = 255
"""Signs in one font."""
WIDTH = 0.5
"""Of every sign, in ems."""
SPACE = 0.15
"""The least room between two words, in ems, without which poppler joins them."""
LEVEL = 0.05
"""The steepest slope that counts as level. Poppler would part a line at a slight one."""
QUARTER = math.pi / 2


class TextLayer:
    def __init__(self, page: Page) -> None:
        self._top = page.size[1]
        self._lines = [untagged(line) for line in page.lines if line.text]
        self._angles = _angles(self._lines)
        signs = _signs(" ".join(["", *(reordered(line.text) for line in self._lines)]))
        signs = list(dict.fromkeys(signs))
        self._codes = {sign: divmod(number, CODES) for number, sign in enumerate(signs)}
        self.fonts = [signs[start : start + CODES] for start in range(0, len(signs), CODES)]
        """The signs of the fonts F0, F1 and so on, whose codes begin at 1."""
        self.runs_leftward = runs_leftward(" ".join(line.text for line in self._lines))
        self.usual_turn = _usual_turn(self._lines, self._angles)

    def commands(self) -> Iterator[str]:
        """They measure in the scan's pixels, from its lower left corner."""
        yield "BT 3 Tr"
        for line, angle in zip(self._lines, self._angles, strict=True):
            yield from _commands(line, angle, self._top, self._codes)
        yield "ET"


def _commands(
    line: Line, angle: float, top: int, codes: dict[str, tuple[int, int]]
) -> Iterator[str]:
    """Each word stretched over its ink. They share a baseline and a size, to be found as a line."""
    words: Sequence[Ink] = [word for word in line.words if word.text]
    if " ".join(word.text for word in words) != line.text or not all(w.polygon for w in words):
        words = [line]
    cos, sin = math.cos(angle), math.sin(angle)

    def box(points: Points) -> tuple[int, int, int, int]:
        """Along the line and up from it, with y upwards as in a PDF."""
        turned = ((x * cos + (top - y) * sin, (top - y) * cos - x * sin) for x, y in points)
        return bounds(tuple((round(along), round(up)) for along, up in turned))

    boxes = [box(word.polygon or line.baseline or ((0, 0), (top, 0))) for word in words]
    texts = [word.text for word in words]
    if has_leftward(line.text):  # A PDF has its signs in the order of the ink.
        texts = reordered(line.text).split(" ", len(words) - 1)
        boxes.sort()
    size = max(median(high - low for _, low, _, high in boxes), top / 100)
    foot = median(low for _, low, _, _ in boxes) + DESCENT * size
    limits = [*(start - SPACE * size for start, *_ in boxes[1:]), math.inf]
    rooms = [
        min(end, limit) - start for (start, _, end, _), limit in zip(boxes, limits, strict=True)
    ]
    if len(words) > 1 and any(room < len(text) for room, text in zip(rooms, texts, strict=True)):
        # Readers drop signs that lie on each other, as those of a word with no ink would.
        yield from _commands(replace(line, words=()), angle, top, codes)
        return
    # Poppler would cut a sloping line to pieces, so it is given the line's text as a whole. PDFium
    # would crowd that text into the first word, so each word states its own again within it.
    slopes = not (math.isclose(sin * cos, 0, abs_tol=1e-9) or has_leftward(line.text))
    if slopes:
        yield f"/Span << /ActualText {string(line.text)} >> BDC"
    for text, (start, *_), room in zip(texts, boxes, rooms, strict=True):
        signs = _signs(text)
        stretch = max(room, 1) / (WIDTH * len(signs))
        x, y = start * cos - foot * sin, start * sin + foot * cos
        matrix = (stretch * cos, stretch * sin, -size * sin, size * cos, x, y)
        yield " ".join(f"{number:.3f}" for number in matrix) + " Tm"
        if slopes:
            yield f"/P << /ActualText {string(f'{text} ')} >> BDC"
        for font, run in groupby((codes[sign] for sign in (*signs, " ")), lambda code: code[0]):
            yield f"/F{font} 1 Tf <{bytes(code + 1 for _, code in run).hex()}> Tj"
        if slopes:
            yield "EMC"
    if slopes:
        yield "EMC"


def _angles(lines: Sequence[Line]) -> list[float]:
    """The way that each line's ink runs, in radians anticlockwise from the right.

    A baseline that runs leftwards may only have been drawn so. The order of the words tells that
    from a page that is upside down.
    """

    def is_upside_down(line: Line) -> bool:
        first, last = (bounds(line.words[end].polygon)[0] for end in (0, -1))
        return (last < first) != runs_leftward(line.text)

    def chord(line: Line) -> complex:
        (x0, y0), *_, (x1, y1) = line.baseline or ((0, 0), (1, 0))
        return complex(x1 - x0, y0 - y1)

    level = {line for line in lines if abs(chord(line).real) > abs(chord(line).imag)}
    votes = [is_upside_down(line) for line in level if len(line.words) > 1]
    upside_down = 2 * sum(votes) > len(votes)
    angles = []
    for line in lines:
        backwards = line in level and (chord(line).real < 0) != upside_down
        angle = cmath.phase(-chord(line) if backwards else chord(line))
        square = round(angle / QUARTER) * QUARTER
        angles.append(square if abs(angle - square) <= LEVEL else angle)
    return angles


def _usual_turn(lines: Sequence[Line], angles: Sequence[float]) -> int:
    """The degrees, clockwise, that set most of a page's text upright."""
    letters = Counter({0: 0})
    for line, angle in zip(lines, angles, strict=True):
        letters[round(angle / QUARTER) % 4 * 90] += len(line.text)
    return letters.most_common(1)[0][0]


def _signs(text: str) -> list[str]:
    return regex.findall(r" |\X", text)


def string(text: str) -> str:
    return f"<feff{legal(text).encode('utf-16-be').hex()}>"
