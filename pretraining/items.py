"""The items that fill a training row: real lines, and new ones that are put together from them.

A network that sees every line a hundred times learns it by heart. Words in a new order, and other
texts in the same hand, keep it looking at the ink.
"""

import unicodedata
from collections import Counter, defaultdict
from random import Random
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Doubles
from pretraining.repositories import table
from pretraining.tape import Line, Tape, Written
from pretraining.transcripts import cleaned
from pretraining.words import Words, drawn

KINDS = {"line": 0.28, "word": 0.20, "shuffled": 0.11, "spelled": 0.14, "font": 0.27}
"""The share of each kind among the items that are drawn."""

FAVOURED = {"cursive": 2.6, "Kurrent": 3.5, "present-day": 2.2, "typewriter": 0.35}
FAVOURED |= {"spa": 2.2, "eng": 1.3}
"""What multiplies a source's share, by a word of its script or its language."""
EVENING = 0.3
"""A line's chance falls with the size of its manuscript, and of its source, to this power."""
FULL_LINE = 15
"""A line of fewer characters is that much less likely."""
DOTTED = 0.3
"""What multiplies the chance of a line with a row of dots, which transcribers do not count."""

MARGIN = range(5)
"""The blank columns at each end of an item that was cut out or put together."""
LENGTHS = (300, 800)
"""The range of columns that an item which is put together may have."""
SPACES = (3, 12)
"""The range of a shuffled line's usual space, in columns."""
NARROWEST_WORD = 4
"""Columns. A narrower word was cut wrongly."""

PIECE_CER = 0.15
"""Pieces come only from lines that the earlier reader gets less wrong than this."""
PIECE_LENGTHS = (2, 3, 4, 4)
"""The longest piece that is tried at each place is one of these, in code points."""
COPIES = 150
"""The most copies that are kept of one piece from one manuscript."""
LEAST_PIECES = 900
"""A manuscript with fewer different pieces cannot spell enough words."""
SPELLED_WORDS = 30
"""Words of running text that are tried for one item."""

Pieces = dict[str, list[range]]
"""Where a manuscript has each run of a few characters."""


class Item(NamedTuple):
    kind: str
    text: str
    """Empty if nothing could be made to fit."""
    spans: list[range]

    @property
    def width(self) -> int:
        return sum(map(len, self.spans))


class Items:
    def __init__(self, tape: Tape, words: Words) -> None:
        self._tape, self._words = tape, words
        sources = {source["repository"]: source for source in table("sources.tsv")}
        chances = line_chances(tape.lines, sources)
        self._reached = np.cumsum(chances).tolist()
        manuscripts = defaultdict(list)
        shares = Counter()
        for line, chance in zip(tape.lines, chances, strict=True):
            manuscripts[line.repository, line.manuscript].append(line)
            shares[line.repository, line.manuscript] += chance
        self._own_words = {key: _words_of(lines) for key, lines in manuscripts.items()}
        self._spellers: list[Pieces] = []
        self._speller_shares: list[float] = []
        for (repository, manuscript), lines in manuscripts.items():
            pieces = _pieces_of(lines) if _may_spell(sources[repository]) else {}
            if len(pieces) >= LEAST_PIECES and " " in pieces:
                self._spellers.append(pieces)
                self._speller_shares.append(shares[repository, manuscript])

    def draw(self, room: float, rng: Random) -> Item:
        """An item that is made to fit in `room` columns, where its kind allows that."""
        kind = drawn(KINDS, rng)
        if kind == "font":
            text, span = rng.choice(self._tape.font_lines)
            return Item(kind, text, [span])
        (line,) = rng.choices(self._tape.lines, cum_weights=self._reached)
        if not line.cuts or (kind == "line" and len(line.span) <= room):
            return Item("line", line.text, [line.span])
        room -= 2 * len(MARGIN)
        if kind == "line":
            text, spans = _shortened(line.words(), room, rng)
        elif kind == "word":
            word = rng.choice(line.words())
            text, spans = word.text, [word.span]
        elif kind == "shuffled":
            text, spans = self._shuffled(line, min(room, rng.randrange(*LENGTHS)), rng)
        else:
            text, spans = self._spelled(min(room, rng.randrange(*LENGTHS)), rng)
        return Item(kind, text, [MARGIN, *spans, MARGIN])

    def _shuffled(self, line: Line, room: float, rng: Random) -> tuple[str, list[range]]:
        """Words from anywhere in a line's manuscript."""
        own, usual_space = self._own_words[line.repository, line.manuscript], rng.uniform(*SPACES)
        texts, spans = [], []
        while own:
            word, space = rng.choice(own), range(int(usual_space * rng.uniform(0.6, 1.4)))
            room -= len(word.span) + len(space)
            if room < 0:
                break
            texts.append(word.text)
            spans += [word.span, space]
        return " ".join(texts), spans

    def _spelled(self, room: float, rng: Random) -> tuple[str, list[range]]:
        """Running text in one manuscript's letters, less the words that it cannot spell."""
        if not self._spellers:
            return "", []
        (pieces,) = rng.choices(self._spellers, self._speller_shares)
        texts, spans = [], []
        for word in filter(None, map(cleaned, self._words.running(SPELLED_WORDS, rng))):
            spelling = _spelling(f"{word} ", pieces, rng)
            room -= sum(map(len, spelling))
            if room < 0:
                break
            if spelling:
                texts.append(word)
                spans += spelling
        return " ".join(texts), spans


def line_chances(lines: list[Line], sources: dict[str, dict[str, str]]) -> Doubles:
    """Small sources and small manuscripts count for more than their lines, for variety's sake."""
    sizes = Counter((line.repository, line.manuscript) for line in lines)
    chances = np.array([sizes[line.repository, line.manuscript] ** -EVENING for line in lines])
    chances *= [min(len(line.text), FULL_LINE) for line in lines]
    chances[["..." in line.text for line in lines]] *= DOTTED
    repositories = np.array([line.repository for line in lines])
    for repository in np.unique(repositories):
        own = repositories == repository
        chances[own] *= favour(sources[repository], FAVOURED) * chances[own].sum() ** -EVENING
    return chances / chances.sum()


def favour(source: dict[str, str], factors: dict[str, float]) -> float:
    """The product of the factors whose word is in a source's script or language."""
    about = f"{source['script']} {source['language']}"
    return float(np.prod([factor for word, factor in factors.items() if word in about]))


def _shortened(words: list[Written], room: float, rng: Random) -> tuple[str, list[range]]:
    """As much of a line as fits, around one of its words."""
    first = last = rng.randrange(len(words))
    while last + 1 < len(words) and words[last + 1].span.stop - words[first].span.start <= room:
        last += 1
    while first and words[last].span.stop - words[first - 1].span.start <= room:
        first -= 1
    text = " ".join(word.text for word in words[first : last + 1])
    return text, [range(words[first].span.start, words[last].span.stop)]


def _words_of(lines: list[Line]) -> list[Written]:
    return [word for line in lines for word in line.words() if len(word.span) >= NARROWEST_WORD]


def _may_spell(source: dict[str, str]) -> bool:
    """The texts are modern, and so must a hand be, unless its language has no modern pages."""
    is_medieval = "medieval" in source["script"] or "Caroline" in source["script"]
    return not is_medieval or bool({"spa", "por"} & set(source["language"].split(",")))


def _pieces_of(lines: list[Line]) -> Pieces:
    pieces: Pieces = {}
    for line in lines:
        if not line.cuts or line.cer >= PIECE_CER:
            continue
        for first in range(len(line.text)):
            for last in range(first + 1, min(first + max(PIECE_LENGTHS), len(line.text)) + 1):
                text, span = line.part(first, last)
                is_whole = _is_boundary(line.text, first) and _is_boundary(line.text, last)
                if span and is_whole and len(pieces.setdefault(text, [])) < COPIES:
                    pieces[text].append(span)
    return pieces


def _spelling(text: str, pieces: Pieces, rng: Random) -> list[range]:
    """Pieces that spell a text, or nothing if some character has none."""
    spans = []
    while text:
        for length in range(min(rng.choice(PIECE_LENGTHS), len(text)), 0, -1):
            if text[:length] in pieces and _is_boundary(text, length):
                break
        else:
            return []
        spans.append(rng.choice(pieces[text[:length]]))
        text = text[length:]
    return spans


def _is_boundary(text: str, place: int) -> bool:
    """Whether a cut before `place` leaves every accent with its letter."""
    return place == len(text) or not unicodedata.combining(text[place])
