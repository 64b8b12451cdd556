"""How well each label was read before it was learned."""

from collections import Counter, defaultdict
from itertools import groupby

from rapidfuzz import fuzz
from river.drift import ADWIN

from copista.daemon.journal.outcomes import Drift, Score
from copista.learner.scores import character_edits
from copista.learner.text import GAP, SPACE
from copista.proto.messages import Unit


class DriftDetector:
    """Notices that a hand reads worse than it did, as when the scribe changes.

    Units and corrections are followed apart, since a change in their mix is no drift.
    """

    def __init__(self) -> None:
        self._windows: defaultdict[tuple[str, bool], ADWIN] = defaultdict(ADWIN)

    def add(self, score: Score) -> Drift | None:
        window = self._windows[score.unit, score.correction]
        before = window.estimation
        window.update(max(0.0, 1 - score.edits / score.length))
        if window.drift_detected and window.estimation < before:
            return Drift(score.unit, score.correction, before, window.estimation)
        return None


def score(unit: Unit, reading: str, label: str, *, correction: bool) -> list[Score]:
    """One score for each word of a line, or else one in all. What a gap touches has none."""
    if unit != "line":
        edits = len(character_edits(label, reading))
        return [] if GAP in label else [Score(unit, edits, len(label), correction)]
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
    edits = Counter(truth[:place].count(SPACE) for place in character_edits(truth, reading))
    return [(edits[n], len(word)) for n, word in enumerate(truth.split(SPACE))]
