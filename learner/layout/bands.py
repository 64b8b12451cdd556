"""The pixels along a baseline, straightened."""

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, compiled
from copista.learner.layout.baselines import Baseline


def band(
    image: Array, line: Baseline, top: float, bottom: float, beyond: float = 0
) -> tuple[Array, Doubles]:
    """The rows from `top` to `bottom`, counted down from a baseline and `beyond` its ends.

    Also returns where each pixel came from: (rows, columns, 2). The image's edge is repeated.
    """
    along = line.chord / line.length
    down = np.array([-along[1], along[0]])
    u, v = ((line.points - line.points[0]) @ np.column_stack([along, down])).T
    columns = np.arange(-round(beyond), round(line.length + beyond) + 1)
    course = line.points[0] + np.outer(columns, along) + np.outer(np.interp(columns, u, v), down)
    drops = np.outer(np.arange(round(top), round(bottom) + 1.0), down)
    pixels, places = _gathered(np.require(image.view(np.uint8), None, ["C", "W"]), course, drops)
    return pixels.view(image.dtype), places


@compiled
def _gathered(image: Bytes, course: Doubles, drops: Doubles) -> tuple[Bytes, Doubles]:
    """The pixels and places at each of `drops` (rows, 2) from each of `course` (columns, 2)."""
    height, width = image.shape
    pixels = np.empty((len(drops), len(course)), np.uint8)
    places = np.empty((len(drops), len(course), 2))
    for row in range(len(drops)):
        for column in range(len(course)):
            x, y = course[column, 0] + drops[row, 0], course[column, 1] + drops[row, 1]
            places[row, column, 0], places[row, column, 1] = x, y
            nearest = min(max(int(y), 0), height - 1), min(max(int(x), 0), width - 1)
            pixels[row, column] = image[nearest]
    return pixels, places
