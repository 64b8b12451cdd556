"""The space in which the SVM works: learned features beside plain ones, each reduced by PCA.

The learned ones separate the characters that the network was fitted to. The plain ones keep the
differences that it had no use for, which tell apart rare characters and those that come later.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from copista.learner.arrays import Floats, State

LEARNED, PLAIN = 48, 56
"""Dimensions of each part."""
PLAIN_WEIGHT = 0.8
"""The plain part's deviation. The learned features have unit length before they are reduced."""
WHITENING = 0.25
"""Each plain component is divided by its variance to this power."""


@dataclass(frozen=True)
class Space:
    learned: Floats
    plain: Floats
    centre: Floats

    @classmethod
    def fit(cls, features: Floats, embedded: Floats) -> Self:
        learned, _ = _components(_unit(embedded), LEARNED)
        plain, variances = _components(features, PLAIN)
        scales = variances**-WHITENING
        plain *= scales * PLAIN_WEIGHT / np.sqrt(variances @ scales**2)
        return cls(learned, plain, features.mean(axis=0))

    def locate(self, features: Floats, embedded: Floats) -> Floats:
        """Vectors (n, LEARNED + PLAIN) from gradient features and the network's embedding."""
        return np.hstack([_unit(embedded) @ self.learned, (features - self.centre) @ self.plain])

    def state(self) -> State:
        return dict(vars(self))


def _unit(embedded: Floats) -> Floats:
    scaled: Floats = embedded / np.sqrt(np.einsum("ij,ij->i", embedded, embedded) + 1e-9)[:, None]
    return scaled


def _components(x: Floats, count: int) -> tuple[Floats, Floats]:
    centred = x - x.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
    return axes[:, -count:].copy(), np.maximum(variances[-count:], 0) + np.float32(1e-3)
