"""An image as several sequences of segments: its own, and those of distorted copies."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from copista.learner.arrays import Array, Bytes, Floats, Ints
from copista.learner.engines.sample import Sample
from copista.learner.engines.som_elman.canvas import canvases
from copista.learner.engines.som_elman.description import described
from copista.learner.engines.som_elman.membership import K, memberships

COPIES = 16
REMEMBERED = 1_000
"""Samples whose copies are kept from one refit to the next."""


class Copies(NamedTuple):
    rows: Array
    """One for each segment, copy after copy: its vector or, once mapped, its memberships."""
    starts: Ints
    """Where each copy starts, and the last ends."""

    @classmethod
    def of(cls, ink: Bytes, rng: np.random.Generator) -> Self:
        vectors = [described(canvas) for canvas in canvases(ink, COPIES, rng)]
        return cls(np.vstack(vectors, dtype=np.float16), np.cumsum([0, *map(len, vectors)]))

    def mapped(self, prototypes: Floats, k: int = K) -> Self:
        return self._replace(rows=memberships(self.rows.astype(np.float32), prototypes, k))

    def sequence(self, copy: int) -> Array:
        return self.rows[self.starts[copy] : self.starts[copy + 1]]

    def sequences(self) -> list[Array]:
        return [self.sequence(copy) for copy in range(COPIES)]


@lru_cache(maxsize=REMEMBERED)
def copies_of(sample: Sample, seed: int) -> Copies:
    return Copies.of(sample.ink.pixels, np.random.default_rng((seed, sample.number)))
