"""A line's centre to its polygon and baseline, by seams that wind between it and its neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array, Floats, Ints, compiled
from copista.learner.layout.ridges import CORE, Ridge, along
from copista.learner.layout.sheet import PITCH

REACH = 3 * PITCH // 2
"""Rows from a centre to where its neighbour is taken to be, if it has none."""
PULL = 0.25
"""What it costs a seam to run along a line's centre, where a pixel of ink costs 1."""
CLIMB = 0.01
"""What it costs to move by one row."""
CLEARANCE = PITCH // 8
"""Pixels of paper that a polygon keeps round its ink."""
OVERHANG = PITCH // 2
"""Columns by which a leaning stroke may pass the end of its line."""


def outline(writing: Array, ridge: Ridge, ridges: Sequence[Ridge]) -> tuple[Array, Array]:
    """The polygon (n, 2) and the baseline (m, 2) of one of a column's ridges."""
    span = slice(max(0, ridge.start - OVERHANG), min(ridge.end + OVERHANG, writing.shape[1]))
    x, centres = np.arange(span.start, span.stop), np.rint(ridge.centres[span])
    ink = along(writing[:, span], centres, REACH)
    cost = ndimage.gaussian_filter(ink.astype(np.float32), 0.8)
    offsets = np.array(
        [
            np.where((x >= other.start) & (x < other.end), other.centres[span] - centres, 0)
            for other in ridges
        ]
    )
    up = _side(cost[REACH::-1], ink[REACH::-1], -offsets)
    down = _side(cost[REACH:], ink[REACH:], offsets)
    rows = np.arange(-REACH, REACH + 1)[:, None]
    own = ink & (rows >= -up) & (rows <= down)
    # Past the ends, only strokes that come from the line itself belong to it.
    within = own & (x >= ridge.start) & (x < ridge.end)
    inked = np.flatnonzero(ndimage.binary_propagation(within, np.ones((3, 3)), own).any(axis=0))
    first, last = (inked[0], inked[-1]) if len(inked) else (0, len(x))
    kept = slice(max(0, first - CLEARANCE // 2), last + CLEARANCE // 2 + 1)
    top, bottom, base = (
        np.column_stack([x, y])[kept]
        for y in (centres - up, centres + down, ridge.centres[span] + _foot(own))
    )
    return np.concatenate([top, bottom[::-1]]), base


def _side(cost: Array, ink: Array, offsets: Array) -> Array:
    """How far a line reaches on one side. Rows count outwards, to the other lines' `offsets`."""
    neighbour = np.where(offsets > CORE, offsets, REACH).min(axis=0).clip(max=REACH)
    rows = np.arange(len(cost))[:, None]
    price = cost + PULL * np.abs(2 * rows / neighbour - 1) ** 3
    price[(rows < CORE // 2) | (rows > neighbour)] = 100
    seam = cheapest_seam(np.ascontiguousarray(price.T, np.float32))
    # Hugging the ink leaves out the rules and stains that lie between the lines.
    furthest = (rows * (ink & (rows <= seam))).max(axis=0).clip(min=CORE)
    return np.asarray(np.minimum(seam, ndimage.maximum_filter1d(furthest, PITCH // 2) + CLEARANCE))


def _foot(ink: Array) -> int:
    """Rows from the centre of a straightened line down to where its ink thins fastest."""
    slope = ndimage.gaussian_filter1d(ink.sum(axis=1, dtype=float), 1.0, order=1)
    return int(slope[REACH : REACH + PITCH // 2].argmin())


@compiled
def cheapest_seam(price: Floats) -> Ints:
    """The row in each column of the cheapest path across `price` (columns, rows).

    The path may climb within a column, and pays for each pixel that it passes.
    """
    columns, rows = price.shape
    total = np.zeros(rows)
    entered = np.empty((columns, rows), np.int64)
    for x in range(columns):
        total += price[x]
        entered[x] = np.arange(rows)
        for step in (1, -1):
            for k in range(1, rows):
                y = k if step == 1 else rows - 1 - k
                climbed = total[y - step] + price[x, y] + CLIMB
                if climbed < total[y]:
                    total[y], entered[x, y] = climbed, entered[x, y - step]
    seam = np.empty(columns, np.int64)
    row = int(np.argmin(total))
    for x in range(columns - 1, -1, -1):
        seam[x] = row
        row = entered[x, row]
    return seam
