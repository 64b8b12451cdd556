"""Characters that a scribe's labels lack by chance, and that tuning must not push out."""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from copista.learner.arrays import Floats

SELDOM, MOST_LACKING = 5, 0.1
"""A character that no label has is spared if it is read no more often than the first. None is if
together they are more than the second share of the text, which is then in another alphabet."""
DOMINANT_SHARE, DOMINANT_COUNT = 0.025, 10
"""A capital dominates labels if it is this share of their characters, and occurs so often."""
MOST_COUNTED = 55
"""Counts are scaled down to this at most, since tuning keeps part of what the network knew."""


def spared(texts: Iterable[str], readings: Iterable[str]) -> set[str]:
    """The common characters that the labels' `texts` lack, and that other pages may have.

    One that is often in the starting hand's `readings` of them is a misreading, and is not spared.
    """
    written = Counter(unicodedata.normalize("NFD", "".join(texts)))
    read = Counter("".join(readings))
    lacking = set(string.ascii_letters + string.digits + string.punctuation) - written.keys()
    if sum(read[point] for point in lacking) > MOST_LACKING * written.total():
        return set()
    return {point for point in lacking if read[point] <= SELDOM}


class Capitals(msgspec.Struct, frozen=True):
    """Favours some capitals, at the cost of the other capitals alone."""

    classes: list[int] = []
    factors: list[float] = []

    @classmethod
    def of(cls, points: Sequence[str], text: str) -> "Capitals":
        """If one capital dominates the labels' `text`, as in an index, undo what that has taught.

        Each capital's chance is divided by its count plus one. In running text, that only harms.
        """
        counts = Counter(filter(str.isupper, unicodedata.normalize("NFD", text)))
        commonest = max(counts.values(), default=0)
        if commonest < max(DOMINANT_SHARE * len(text), DOMINANT_COUNT):
            return cls()
        classes = [k for k, point in enumerate(points) if point.isupper()]
        scale = min(1, MOST_COUNTED / commonest)
        return cls(classes, [1 / (scale * counts[points[k]] + 1) for k in classes])

    def evened(self, logs: Floats) -> Floats:
        """Change log probabilities (frames, points) in place, and return them."""
        if self.classes:
            factors, own = np.array(self.factors), logs[:, self.classes]
            chances = np.exp(own, dtype=np.float64) + 1e-300
            shrinking = chances.sum(axis=1) / (chances @ factors)
            logs[:, self.classes] = own + np.log(shrinking[:, None] * factors)
        return logs
