"""The network reads code points, in NFD. People read characters, which may be several of them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from copista.learner.arrays import Ints
from copista.learner.network.ctc import UNREAD
from copista.learner.text import GAP


@dataclass(frozen=True, eq=False)
class Alphabet:
    points: tuple[str, ...]
    """The classes of a frame: a network's, and then those that only labels have shown."""
    characters: tuple[str, ...]
    """The classes of a lattice, in NFC. Both begin with nothing and the space."""

    @cached_property
    def following(self) -> Ints:
        """(characters, points): the character that a further point makes of one, or 0."""
        table = np.zeros((len(self.characters), len(self.points)), np.int64)
        rows = {_points(character): k for k, character in enumerate(self.characters)}
        for points, k in rows.items():
            if points:
                table[rows[points[:-1]], self._classes[points[-1]]] = k
        return table

    def label(self, text: str) -> Ints:
        return np.array([UNREAD if p == GAP else self._classes[p] for p in _points(text)], np.int64)

    def spelled(self, classes: Ints) -> str:
        return "".join(self.points[c] for c in classes.tolist())

    def widened(self, characters: Iterable[str]) -> "Alphabet":
        """An alphabet that can also spell `characters`. Its own classes keep their numbers."""
        new = [_points(c).replace(GAP, "") for c in characters if c not in self._known]
        if not any(new):
            return self
        stages = [unicodedata.normalize("NFC", c[: k + 1]) for c in new for k in range(len(c))]
        points = dict.fromkeys((*self.points, *"".join(new)))
        return Alphabet(tuple(points), tuple(dict.fromkeys((*self.characters, *stages))))

    @cached_property
    def _classes(self) -> dict[str, int]:
        return {point: c for c, point in enumerate(self.points)}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.characters)


@cache
def alphabet_of(points: tuple[str, ...]) -> Alphabet:
    """Each point that can stand alone, and each letter with any one mark."""
    marks = [point for point in points[1:] if unicodedata.combining(point)]
    bases = [point for point in points if point not in marks]
    marked = [base + mark for base in bases if base.isalpha() for mark in marks]
    return Alphabet(points, (*bases, *(unicodedata.normalize("NFC", c) for c in marked)))


def length(text: str) -> int:
    """How many code points the network must read."""
    return len(_points(text))


def _points(text: str) -> str:
    return unicodedata.normalize("NFD", text)
