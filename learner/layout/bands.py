"""The pixels along a baseline, straightened."""

from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, compiled
from copista.learner.layout.baselines import Baseline


class Band(NamedTuple):
    pixels: Array
    course: Doubles
    """Shape (columns, 2): where each column crosses the baseline."""
    drops: Doubles
    """Shape (rows, 2): the way from there to each row."""

    def places(self, rows: Array, columns: Array) -> Doubles:
        """Where some of its pixels came from."""
        return np.asarray(self.course[columns] + self.drops[rows])


def band(image: Array, line: Baseline, top: float, bottom: float, beyond: float = 0) -> Band:
    """The rows from `top` to `bottom`, counted down from a baseline and `beyond` its ends.

    The image's edge is repeated.
    """
    along = line.chord / line.length
    down = np.array([-along[1], along[0]])
    u, v = ((line.points - line.points[0]) @ np.column_stack([along, down])).T
    columns = np.arange(-round(beyond), round(line.length + beyond) + 1)
    course = line.points[0] + np.outer(columns, along) + np.outer(np.interp(columns, u, v), down)
    drops = np.outer(np.arange(round(top), round(bottom) + 1.0), down)
    pixels = np.empty((len(drops), len(course)), np.uint8)
    _gather(np.require(image.view(np.uint8), None, ["C", "W"]), course, drops, pixels)
    return Band(pixels.view(image.dtype), course, drops)


@compiled
def _gather(image: Bytes, course: Doubles, drops: Doubles, pixels: Bytes) -> None:
    height, width = image.shape
    for row in range(len(drops)):
        for column in range(len(course)):
            x, y = course[column, 0] + drops[row, 0], course[column, 1] + drops[row, 1]
            nearest = min(max(int(y), 0), height - 1), min(max(int(x), 0), width - 1)
            pixels[row, column] = image[nearest]
