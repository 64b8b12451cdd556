"""The chance that a segment belongs to each of the map's most active neurons."""

import numpy as np

from copista.learner.arrays import Array, Floats
from copista.learner.engines.som_elman.som import neighbourhood, squared_distances

K = 5
RADIUS = 0.15
"""The Gaussian's deviation, as a distance between unit vectors."""
MEMBER = np.dtype([("neuron", "<i4"), ("share", "<f4")])


def memberships(vectors: Floats, prototypes: Floats, k: int = K) -> Array:
    """Each vector's `k` nearest neurons (vectors, k), nearest first, with shares that sum to 1."""
    squares = squared_distances(vectors, prototypes)
    members, rows = np.empty((len(vectors), k), MEMBER), np.arange(len(vectors))
    nearest = np.empty(members.shape, np.float32)
    for rank in range(k):
        members["neuron"][:, rank] = winners = squares.argmin(axis=1)
        nearest[:, rank], squares[rows, winners] = squares[rows, winners], np.inf
    activity = neighbourhood(nearest - nearest[:, :1], RADIUS)
    members["share"] = activity / activity.sum(axis=1, keepdims=True)
    return members
