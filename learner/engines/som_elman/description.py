"""A segment as the vector that the map sees: the directions of its borders, on a coarse grid."""

import numpy as np

from copista.learner.arrays import Floats, Ints, compiled
from copista.learner.engines.som_elman.segmentation import cuts_of

ROWS, COLUMNS, DIRECTIONS = 4, 3, 8
DIMENSIONS = ROWS * COLUMNS * DIRECTIONS
CONTEXT = 4
"""Pixels on each side of a segment that its grid also covers."""


def described(canvas: Floats) -> Floats:
    """For each segment from left to right, a unit vector, or zeros if it is blank."""
    return _histograms(_directions(canvas), cuts_of(canvas), CONTEXT)


@compiled
def _directions(canvas: Floats) -> Floats:
    """Sobel gradients (width, ROWS, DIRECTIONS), shared between the nearest rows and directions."""
    height, width = canvas.shape
    c = np.zeros((height + 2, width + 2), np.float32)
    c[1:-1, 1:-1] = canvas
    sums = np.zeros((width, ROWS, DIRECTIONS), np.float32)
    for y in range(height):
        level = min(max((y + 0.5) * ROWS / height - 0.5, 0.0), ROWS - 1.001)
        row = int(level)
        for x in range(width):
            falling, rising = c[y + 2, x + 2] - c[y, x], c[y, x + 2] - c[y + 2, x]
            dx = falling + rising + 2 * (c[y + 1, x + 2] - c[y + 1, x])
            dy = falling - rising + 2 * (c[y + 2, x + 1] - c[y, x + 1])
            strength = np.sqrt(dx * dx + dy * dy)
            if strength < 0.2:
                continue
            turn = (np.arctan2(dy, dx) / (2 * np.pi) + 1) * DIRECTIONS
            for d in (int(turn), int(turn) + 1):
                share = strength * (1 - abs(turn - d))
                sums[x, row, d % DIRECTIONS] += share * (row + 1 - level)
                sums[x, row + 1, d % DIRECTIONS] += share * (level - row)
    return sums


@compiled
def _histograms(directions: Floats, cuts: Ints, context: int) -> Floats:
    cell = ROWS * DIRECTIONS
    columns = directions.reshape(len(directions), cell)
    vectors = np.zeros((len(cuts) - 1, DIMENSIONS), np.float32)
    for k, vector in enumerate(vectors):
        left, right = cuts[k] - context, cuts[k + 1] + context
        for x in range(max(left, 0), min(right, len(columns))):
            place = (x + 0.5 - left) * COLUMNS / (right - left) - 0.5
            for column in range(COLUMNS):
                share = max(1 - abs(place - column), 0.0)
                for d in range(cell):
                    vector[column * cell + d] += share * columns[x, d]
        total = vector.sum() + 1e-6
        for d in range(DIMENSIONS):
            vector[d] = np.sqrt(vector[d] / total)
    return vectors
