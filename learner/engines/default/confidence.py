"""The chance that a reading is right, kept calibrated on the hand's own latest labels."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from copista.learner.arrays import Array, Doubles, Floats, State
from copista.learner.engines.default.alignment import likeliest
from copista.learner.language.lattice import Lattice, Reading

TEMPERATURE = 1.0
"""Score differences, divided by this, are log odds between readings."""
STARTING = (-0.46, 0.5, 0.34, 1.55, -0.19, -1.0)
TUNED = (-0.22, 0.59, 0.27, 0.57, -0.08, -0.43)
"""The weights of `evidence` before any label is scored, for the starting hand and for a tuned one,
as fitted on training pages."""
PRECISION = np.array([4.0, 20.0, 10.0, 4.0, 8.0, 8.0])
CAUTION, CAUTION_HALF_LIFE = 4.0, 100
"""The words of a few lines are right or wrong together. So against those the weights hold this many
times more firmly at first, and half as much more after so many words."""
WINDOW = 600
"""Scored words that the calibration rests on."""
HALF_LIFE = 300
"""Scored words after which one counts half, since the hand has improved since."""
USUAL_DOUBT, USUAL_CHARACTERS = 0.12, 10
"""How far the network's likeliest classes fall short of certainty, in nats a character. An image's
own doubt is pooled with that of so many usual characters."""
NEIGHBOURS, PICKED = 10, 0.5
"""Word labels were picked for being wrong if, with so many on either side, fewer were right than
this share of what their evidence expects. They then say nothing of the other words."""

Case = tuple[Doubles, bool]
"""A reading's evidence, and whether it was right."""


def shares(readings: Sequence[Reading]) -> Doubles:
    """Each reading's share of the probability of them all."""
    totals = np.array([reading.total for reading in readings])
    odds: Doubles = np.exp((totals - totals.max()) / TEMPERATURE)
    odds /= odds.sum()
    return odds


def doubt_of(logs: Floats) -> float:
    """The log of how much more doubtful an image's frames are than usual."""
    characters = len(likeliest(logs)) + USUAL_CHARACTERS
    doubt = (USUAL_CHARACTERS - logs.max(axis=1).sum() / USUAL_DOUBT) / characters
    return float(np.log(np.clip(doubt, 0.25, 4)))


def evidence(lattice: Lattice, readings: Sequence[Reading], doubt: float) -> Doubles:
    """What tells a right best reading from a wrong one. `doubt` is that of the whole image."""
    best = readings[0]
    lead = best.total - readings[1].total if readings[1:] else np.inf
    ink = float(lattice.scores[best.arcs].sum())
    # Each is bounded, or a long enough run of noise would be certain.
    language = min(max((best.total - ink) / (len(best.arcs) + 1), -1), 1.5)
    length = np.log(min(len(best.arcs), 20))
    return np.array([1, min(lead, 5), max(ink, -8), language, length, doubt])


class Calibration:
    """A logistic regression on readings that were made before their label was learned."""

    def __init__(self, prior: Sequence[float] | Doubles = STARTING) -> None:
        self._cases = np.zeros((0, len(prior) + 2))  # Evidence, whether right, and the label.
        self._prior = self._weights = np.array(prior)

    @property
    def weights(self) -> Doubles:
        return self._weights

    def confidence(self, evidence: Doubles) -> float:
        return float(1 / (1 + np.exp(-evidence @ self._weights)))

    def observe(self, cases: Sequence[Case], owner: int) -> None:
        rows = [np.append(evidence, (right, owner)) for evidence, right in cases]
        self._fit(np.vstack([self._cases, *rows])[-WINDOW:])

    def forget(self, owners: Array) -> None:
        self._fit(self._cases[~np.isin(self._cases[:, -1], owners)])

    def state(self) -> State:
        return {"prior": self._prior, "cases": self._cases}

    @classmethod
    def restore(cls, state: State) -> Self:
        calibration = cls(state["prior"])
        calibration._fit(state["cases"])
        return calibration

    def _fit(self, cases: Doubles) -> None:
        x, right = cases[:, :-2], cases[:, -2]
        age = 0.5 ** (np.arange(len(cases))[::-1] / HALF_LIFE) * ~self._picked(cases)
        of_lines = len(np.unique(cases[:, -1])) < len(cases)
        precision = PRECISION * (1 + of_lines * CAUTION * 0.5 ** (len(cases) / CAUTION_HALF_LIFE))
        weights = self._prior
        for _ in range(8):  # Newton's method; the floor on the curvature stops it overshooting.
            p = 1 / (1 + np.exp(-x @ weights))
            slope = x.T @ (age * (right - p)) - precision * (weights - self._prior)
            curvature = x.T * (age * np.maximum(p * (1 - p), 0.05)) @ x + np.diag(precision)
            weights = weights + np.linalg.solve(curvature, slope)
        self._cases, self._weights = cases, weights

    def _picked(self, cases: Doubles) -> Array:
        """Which cases are lone words that were sent only because they were wrong."""
        _, label, words = np.unique(cases[:, -1], return_inverse=True, return_counts=True)
        picked: Array = words[label] == 1
        lone = cases[picked]
        expected = 1 / (1 + np.exp(-lone[:, :-2] @ self._prior))
        shortfalls = np.append(0, np.cumsum(PICKED * expected - lone[:, -2]))
        places = np.arange(len(lone))
        first, last = (np.clip(places + k, 0, len(lone)) for k in (-NEIGHBOURS, NEIGHBOURS + 1))
        picked[picked] = shortfalls[last] > shortfalls[first]
        return picked
