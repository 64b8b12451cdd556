"""A word drawn upright at a standard size, as it is and in distorted copies."""

import numpy as np

from copista.learner.arrays import Bytes, Doubles, Floats, compiled
from copista.learner.engines.som_elman.slant import slant_of
from copista.learner.engines.som_elman.threshold import binarised

HEIGHT = 36
SPREAD = 7.0
"""The deviation of the ink's height on the canvas, in pixels."""
WIDEST = 400
"""Pixels. Anything wider, such as a ruled line, is squeezed to this."""
DISTORTION = np.array([0.16, 0.1, 0.18, 0.06, 1.0])
"""Deviations of a copy's log width, log height, slant, slope and (in pixels) level."""


def canvases(ink: Bytes, count: int, rng: np.random.Generator) -> list[Floats]:
    """`count` images of `HEIGHT` rows, with ink from 0 to 1. The first is not distorted."""
    marks = binarised(ink)
    y, x = np.nonzero(marks if marks.any() else ink)
    points = np.stack((x - x.mean() + slant_of(marks) * (y - y.mean()), y - y.mean()))
    scale = SPREAD / max(y.std(), 1)
    scales = np.array([min(scale, WIDEST / (np.ptp(points[0]) + 1)), scale])
    changes = rng.normal(size=(count, len(DISTORTION))).clip(-2, 2) * DISTORTION
    changes[0] = 0
    return [_drawn(points, scales, change) for change in changes]


@compiled
def _drawn(points: Doubles, scales: Doubles, change: Doubles) -> Floats:
    """Spread each of the points (2, n) over the pixels that it comes to cover."""
    across, down = scales[0] * np.exp(change[0]), scales[1] * np.exp(change[1])
    xs = across * (points[0] + change[2] * points[1])
    ys = down * points[1] + change[3] * xs + change[4] + HEIGHT / 2
    xs += 1 - xs.min()
    canvas = np.zeros((HEIGHT, int(xs.max() + across) + 3), np.float32)
    columns, rows = int(across) + 1, int(down) + 1  # An enlarged point needs several drops.
    weight = across * down / (columns * rows)
    for k in range(len(xs)):
        for row in range(rows):
            y = min(max(ys[k] + down * row / rows, 0.0), HEIGHT - 1.001)
            for column in range(columns):
                x = xs[k] + across * column / columns
                i, j = int(y), int(x)
                lower, right = weight * (y - i), x - j
                canvas[i, j] += (weight - lower) * (1 - right)
                canvas[i, j + 1] += (weight - lower) * right
                canvas[i + 1, j] += lower * (1 - right)
                canvas[i + 1, j + 1] += lower * right
    return np.minimum(canvas, np.float32(1))
