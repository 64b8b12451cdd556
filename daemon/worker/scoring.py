"""How well the words of a correction were read."""

from itertools import groupby

from rapidfuzz import fuzz

from copista.daemon.journal.outcomes import Score
from copista.daemon.journal.text.recent import word_errors
from copista.learner.scores import character_edits
from copista.learner.text import GAP, SPACE
from copista.proto.messages import Unit


def score(unit: Unit, reading: str, label: str) -> list[Score]:
    """One score for each word of a line, or else one in all. What a gap touches has none."""
    if not label:
        return []
    if unit != "line":
        edits = len(character_edits(label, reading))
        return [] if GAP in label else [Score(unit, edits, len(label))]
    scores = []
    for gap, words in groupby(label.split(SPACE), lambda word: GAP in word):
        if not gap:
            truth = SPACE.join(words)
            read = _stretch(truth, reading) if GAP in label else reading
            scores += [Score("word", *each) for each in word_errors(read, truth)]
    return scores


def _stretch(truth: str, reading: str) -> str:
    """The whole words of a reading that are most like `truth`."""
    padded = f" {reading} "
    best = fuzz.partial_ratio_alignment(f" {truth} ", padded)
    if not best or len(reading) <= len(truth):
        return reading
    start = padded.rfind(SPACE, 0, best.dest_start + 2)
    return padded[start : padded.find(SPACE, max(start + 1, best.dest_end - 2))].strip()
