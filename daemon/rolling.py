"""Accuracy over a hand's latest labels, each scored before it was learned."""

from collections import Counter, deque
from collections.abc import Iterable
from itertools import groupby
from typing import Self

import msgspec
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from copista.learner.text import GAP, SPACE, graphemes
from copista.proto.messages import Unit
from copista.proto.replies import Accuracy, Rolling

WINDOW = 200
"""How many words, and how many lone characters, the figures cover."""


class Score(msgspec.Struct, frozen=True, array_like=True):
    unit: Unit
    edits: int
    length: int
    correction: bool

    @classmethod
    def of(cls, unit: Unit, reading: str, label: str, *, correction: bool) -> Self:
        truth = graphemes(label)
        return cls(unit, Levenshtein.distance(graphemes(reading), truth), len(truth), correction)


def score(unit: Unit, reading: str, label: str, *, correction: bool) -> list[Score]:
    """One score for each word of a line, or else one in all. What a gap touches has none."""
    if unit != "line":
        return [] if GAP in label else [Score.of(unit, reading, label, correction=correction)]
    scores = []
    for gap, words in groupby(label.split(SPACE), lambda word: GAP in word):
        if not gap:
            truth = SPACE.join(words)
            read = _stretch(truth, reading) if GAP in label else reading
            scores += [Score("word", *each, correction) for each in _word_errors(read, truth)]
    return scores


def _stretch(truth: str, reading: str) -> str:
    """The whole words of a reading that are most like `truth`."""
    padded = f" {reading} "
    best = fuzz.partial_ratio_alignment(f" {truth} ", padded)
    if not best or len(reading) <= len(truth):
        return reading
    start = padded.rfind(SPACE, 0, best.dest_start + 2)
    return padded[start : padded.find(SPACE, max(start + 1, best.dest_end - 2))].strip()


def _word_errors(reading: str, truth: str) -> list[tuple[int, int]]:
    """Each word's edits and length. An edit at a space counts against the word before it."""
    characters = graphemes(truth)
    edits = Counter(
        characters[: edit.src_pos].count(SPACE)
        for edit in Levenshtein.editops(characters, graphemes(reading))
    )
    return [(edits[n], len(graphemes(word))) for n, word in enumerate(truth.split(SPACE))]


class _Window:
    def __init__(self) -> None:
        self._words: deque[Score] = deque(maxlen=WINDOW)
        self._characters: deque[Score] = deque(maxlen=WINDOW)

    def add(self, score: Score) -> None:
        (self._characters if score.unit == "character" else self._words).append(score)

    def accuracy(self) -> Accuracy:
        words, characters = self._words, self._characters
        return Accuracy(
            word_accuracy=_share_right(words),
            character_error_rate=_ratio(sum(s.edits for s in words), sum(s.length for s in words)),
            character_accuracy=_share_right(characters),
            words=len(words),
            characters=len(characters),
        )


class Scoreboard:
    def __init__(self, scores: Iterable[Score] = ()) -> None:
        self._all = _Window()
        self._corrections = _Window()
        for score in scores:
            self.add(score)

    def add(self, score: Score) -> None:
        self._all.add(score)
        if score.correction:
            self._corrections.add(score)

    def rolling(self) -> Rolling:
        overall = msgspec.structs.asdict(self._all.accuracy())
        return Rolling(**overall, corrections=self._corrections.accuracy())


def _share_right(scores: deque[Score]) -> float | None:
    return _ratio(sum(not score.edits for score in scores), len(scores))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
