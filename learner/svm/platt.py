"""Platt's sigmoids, fitted online: P(a | a or b) = σ(slope × decision + offset).

Each decision value is taken before its example is learned, so it is held out. A pair's slope is
one that all pairs share plus its own correction, so a rare pair starts from what the others found.
Every observation makes one Newton step, with the curvature summed over the observations so far.
"""

from typing import Self

import numpy as np

from copista.learner.arrays import Doubles, Ints, State, compiled, enlarged

PRIOR_SLOPE = 4.0
SHARED_PRECISION = 20.0
"""The curvature that the shared slope starts with: how firmly it holds to its prior."""
PAIR_PRECISION = 4.0
"""The same for each pair's own slope and offset."""
LEAST_SLOPE = 0.5


class Sigmoids:
    def __init__(self) -> None:
        self._shared = np.array([PRIOR_SLOPE, 0.0])  # The slope and its curvature.
        self._pairs = np.zeros((0, 0, 5))  # Slope, offset and the three entries of their Hessian.

    @property
    def slope(self) -> Doubles:
        slope: Doubles = np.maximum(self._shared[0] + self._pairs[..., 0], LEAST_SLOPE)
        return slope

    @property
    def offset(self) -> Doubles:
        return self._pairs[..., 1]

    def reserve(self, classes: int) -> None:
        self._pairs = enlarged(self._pairs, (classes, classes))

    def observe(self, classes: Ints, decisions: Doubles) -> None:
        """Fit to decisions (n, classes) in favour of the true `classes` (n,); NaN is no case."""
        _newton(self._shared, self._pairs, classes, decisions)

    def reset(self, classes: Ints) -> None:
        self._pairs[classes] = self._pairs[:, classes] = 0

    def state(self) -> State:
        return {"shared": self._shared, "pairs": self._pairs}

    @classmethod
    def restore(cls, state: State) -> Self:
        sigmoids = cls()
        sigmoids._shared, sigmoids._pairs = state["shared"], state["pairs"]
        return sigmoids


@compiled
def _newton(shared: Doubles, pairs: Doubles, classes: Ints, decisions: Doubles) -> None:
    for t, c in enumerate(classes):
        for other in range(decisions.shape[1]):
            if np.isnan(decisions[t, other]):
                continue
            pair = pairs[min(c, other), max(c, other)]
            f = decisions[t, other] if c < other else -decisions[t, other]
            p = 1 / (1 + np.exp(-(shared[0] + pair[0]) * f - pair[1]))
            error, weight = (c < other) - p, p * (1 - p)
            shared[1] += weight * f * f
            shared[0] += error * f / (SHARED_PRECISION + shared[1])
            pair[2] += weight * f * f
            pair[3] += weight * f
            pair[4] += weight
            ff, f1, ones = pair[2] + PAIR_PRECISION, pair[3], pair[4] + PAIR_PRECISION
            determinant = ff * ones - f1 * f1
            pair[0] += error * (ones * f - f1) / determinant
            pair[1] += error * (ff - f1 * f) / determinant
