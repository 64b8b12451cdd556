"""Characters that a scribe's labels lack by chance, and that tuning must not push out."""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence, Set

import msgspec
import numpy as np

from copista.learner.arrays import Floats

SELDOM, MOST_LACKING = 5, 0.1
"""A character that no label has is spared if it is read no more often than the first. None is if
together they are more than the second share of the text, which is then in another alphabet."""
DOMINANT_SHARE, DOMINANT_COUNT = 0.025, 10
"""A capital dominates labels if it is this share of their characters, and occurs so often."""
FAVOUR = 4.0
"""The log of the factor by which a favoured capital gains on the others."""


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


def favoured(spared: Set[str], text: str) -> set[str]:
    """The spared capitals, if one capital dominates the labels' `text`, as on a page of an index.

    Tuning makes it gain on those that look like it, as M on N. In running text, favour only harms.
    """
    commonest = max(Counter(filter(str.isupper, text)).values(), default=0)
    is_dominated = commonest >= max(DOMINANT_SHARE * len(text), DOMINANT_COUNT)
    return set(filter(str.isupper, spared)) if is_dominated else set()


class Capitals(msgspec.Struct, frozen=True):
    """Favours some capitals, at the cost of the other capitals alone."""

    classes: list[int] = []
    factors: list[float] = []

    @classmethod
    def of(cls, points: Sequence[str], favoured: Set[str]) -> "Capitals":
        classes = [k for k, point in enumerate(points) if favoured and point.isupper()]
        return cls(classes, [float(np.exp(FAVOUR * (points[k] in favoured))) for k in classes])

    def evened(self, logs: Floats) -> Floats:
        """Change log probabilities (frames, points) in place, and return them."""
        if self.classes:
            factors, own = np.array(self.factors), logs[:, self.classes]
            chances = np.exp(own, dtype=np.float64) + 1e-300
            shrinking = chances.sum(axis=1) / (chances @ factors)
            logs[:, self.classes] = own + np.log(shrinking[:, None] * factors)
        return logs
