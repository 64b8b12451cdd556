"""Kohonen's self-organising map, trained by the batch rule."""

from collections.abc import Callable

import numpy as np

from copista.learner.arrays import Floats

SIDE = 24
"""The map is a square of this many neurons each way."""
ROUNDS = 14
LAST_RADIUS = 0.4
"""The neighbourhood's deviation, in neurons, shrinks to this from a quarter of the side."""
BATCH = 8_000
"""The most vectors that a round draws."""


def organised(vectors: Floats, rng: np.random.Generator, tick: Callable[[], None]) -> Floats:
    """The neurons' prototypes (SIDE², dimensions), row by row. Neighbours come to be alike."""
    grid = np.indices((SIDE, SIDE)).reshape(2, -1).T.astype(np.float32)
    apart = squared_distances(grid, grid)
    prototypes = vectors[rng.integers(len(vectors), size=len(grid))]
    for radius in np.geomspace(SIDE / 4, LAST_RADIUS, ROUNDS).tolist():
        batch = vectors[rng.permutation(len(vectors))[:BATCH]]
        winners = squared_distances(batch, prototypes).argmin(axis=1)
        sums = np.zeros(prototypes.shape, np.float32)
        np.add.at(sums, winners, batch)
        pull = neighbourhood(apart, radius)
        weights = pull @ np.bincount(winners, minlength=len(grid)).astype(np.float32)
        prototypes = pull @ sums / weights[:, None]
        tick()
    return prototypes


def neighbourhood(squares: Floats, radius: float) -> Floats:
    """A Gaussian of squared distances. It stays above zero, so that it can be normalised."""
    exponents = np.minimum(squares / np.float32(2 * radius**2), np.float32(30))
    activity: Floats = np.exp(-exponents)
    return activity


def squared_distances(vectors: Floats, prototypes: Floats) -> Floats:
    squares: Floats = vectors @ (-2 * prototypes.T)
    squares += (prototypes**2).sum(axis=1)
    squares += (vectors**2).sum(axis=1, keepdims=True)
    return squares
