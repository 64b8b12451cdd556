"""The pixels along a baseline, straightened."""

import numpy as np

from copista.learner.arrays import Array, Doubles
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
    places = course + np.outer(np.arange(round(top), round(bottom) + 1), down)[:, None]
    x, y = (places[..., k].astype(int).clip(0, image.shape[1 - k] - 1) for k in (0, 1))
    return image[y, x], places
