"""Whether a confidence is the chance of being right."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

BINS = 10
SUREST = 0.7

Claim = tuple[float, bool]
"""A word's confidence, and whether it was right."""


def calibration_error(claims: Sequence[Claim]) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their words.

    >>> calibration_error([(0.75, True), (0.75, False), (1.0, True), (0.0, False)])
    0.125
    """
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in claims:
        gaps[min(int(confidence * BINS), BINS - 1)] += confidence - right
    return sum(map(abs, gaps.values())) / len(claims)


def surest_accuracy(claims: Sequence[Claim], share: float = SUREST) -> float:
    """The accuracy of the most confident `share`. Words that tie at its edge count in part."""
    room = wanted = max(1, round(share * len(claims)))
    hits = 0.0
    for _, tied in groupby(sorted(claims, reverse=True), key=lambda claim: claim[0]):
        rights = [right for _, right in tied]
        taken = min(room, len(rights))
        hits += taken * sum(rights) / len(rights)
        room -= taken
    return hits / wanted
