"""A baseline to its polygon, by seams that wind between the line and its neighbours."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from copista.learner.arrays import Array, Bytes, Doubles, Floats, Ints, compiled
from copista.learner.layout.bands import band
from copista.learner.layout.baselines import Baseline
from copista.learner.layout.rules import straight

REACH = 1.4
"""Pitches from a line's centre to where its neighbour is taken to be, if it has none."""
CORE = 0.25
"""Pitches either side of the centre that always belong to the line."""
CLEARANCE = 0.125
"""Pitches of paper that a polygon keeps round its ink."""
OVERHANG = 0.5
"""Pitches by which a line's first and last letters may pass the ends of its baseline."""
CORNERS = 0.16
"""Pitches between a polygon's corners, at the least."""
PULL = 0.5
"""What it costs a seam to run along a line's centre, where a pixel of ink costs 1."""
CLIMB = 0.01
"""What it costs to move by one row."""
BLUR = 0.215
"""The share of a pixel's cost that each of its neighbours bears."""
INK, BASELINE = 1, 2
"""The bits of a chart."""


def chart(ink: Array, baselines: Iterable[Baseline]) -> Bytes:
    """A sheet's ink and baselines in one image."""
    drawn = Image.new("L", ink.shape[::-1])
    for line in baselines:
        ImageDraw.Draw(drawn).line(line.points.ravel().tolist(), BASELINE, 2)
    return np.asarray(np.asarray(drawn) | ink)


def outline(sheet: Bytes, line: Baseline, pitch: float) -> Doubles | None:
    """The polygon (n, 2) of a baseline on a `chart`, unless it has no ink."""
    reach, core, overhang = (round(share * pitch) for share in (REACH, CORE, OVERHANG))
    rows = (band(sheet, line, -pitch / 2, 0).pixels & INK).mean(axis=1)
    if not rows.any():
        return None
    rise = round(np.average(np.arange(len(rows))[::-1], weights=rows**2))
    near = band(sheet, line, -reach - rise, reach + rise, overhang)
    ink = (near.pixels[: 2 * reach + 1] & INK) > 0
    depths = np.arange(-reach, reach + 1)[:, None]
    ruled = straight(ink | np.vstack([ink[:1], ink[:-1]]), 3 * pitch, axis=1)
    ink &= ~ruled | (np.abs(depths) <= core)
    centres = (near.pixels[rise : 2 * reach + rise + 1] & BASELINE) > 0
    cost = _blurred(_blurred(ink.astype(np.float32)).T).T
    up, down = (
        _side(cost[half], ink[half], centres[half], pitch)
        for half in (np.s_[reach::-1], np.s_[reach:])
    )
    own = ink & (depths >= -up) & (depths <= down)
    first, last = _ends(own, centres[reach - core : reach + core + 1], overhang)
    first, last = max(first - core // 3, 0), min(last + core // 3, len(up) - 1)
    x = np.linspace(first, last, round((last - first) / (CORNERS * pitch)) + 2).astype(int)
    top, bottom = (_corners(x, depths[x]) for depths in (-up, down))
    return np.concatenate(
        [near.places(reach - up[top], top), near.places(reach + down[bottom], bottom)[::-1]]
    )


def _blurred(image: Floats) -> Floats:
    """From top to bottom only."""
    blurred = (1 - 2 * BLUR) * image
    blurred[1:] += BLUR * image[:-1]
    blurred[:-1] += BLUR * image[1:]
    return blurred


def _corners(x: Array, depths: Array) -> Array:
    """The columns at which a side turns, and enough others to follow a curved baseline."""
    turns = np.diff(depths, 2, prepend=-np.inf, append=-np.inf) != 0
    turns[::8] = True
    return np.asarray(x[turns])


def _side(cost: Array, ink: Array, centres: Array, pitch: float) -> Array:
    """How far a line reaches on one side. Rows count outwards, to the other lines' `centres`."""
    rows, core = np.arange(len(cost), dtype=np.int16)[:, None], round(CORE * pitch)
    neighbour = np.where(centres & (rows > 1.5 * core), rows, len(rows) - 1).min(axis=0)
    neighbour = ndimage.minimum_filter1d(neighbour, round(pitch) | 1)
    stray = np.abs(rows * (np.float32(2) / neighbour) - 1)
    price = cost + PULL * stray * stray * stray
    price[(rows < core // 2) | (rows > neighbour)] = 100
    seam = cheapest_seam(np.ascontiguousarray(price.T, np.float32))
    # Hugging the ink leaves out the rules and stains that lie between the lines.
    furthest = (rows * (ink & (rows <= seam.astype(np.int16)))).max(axis=0).clip(min=core)
    hugging = ndimage.maximum_filter1d(furthest, 2 * core + 1) + round(CLEARANCE * pitch)
    return np.asarray(np.minimum(seam, hugging))


def _ends(own: Array, centres: Array, overhang: int) -> tuple[int, int]:
    """Past a baseline's ends, a line has the strokes that come from it, up to the next baseline."""
    within, allowed = np.zeros((2, own.shape[1]), bool)
    within[overhang : len(within) - overhang] = True
    pieces, _ = ndimage.label(~centres.any(axis=0) | ndimage.maximum_filter1d(within, 5))
    allowed[pieces == pieces[overhang]] = True
    first, last = (
        _reached(end[:, : overhang + 1]) for end in (own & allowed, (own & allowed)[:, ::-1])
    )
    return first, len(within) - 1 - last


def _reached(ink: Array) -> int:
    """The first column to which a stroke reaches from the last."""
    strokes, _ = ndimage.label(ink, np.ones((3, 3)))
    reached = np.isin(strokes, strokes[:, -1]) & ink
    return int(np.append(reached[:, :-1].any(axis=0), True).argmax())


@compiled
def cheapest_seam(price: Floats) -> Ints:
    """The row in each column of the cheapest path across `price` (columns, rows).

    The path may climb within a column, and pays for each pixel that it passes.
    """
    columns, rows = price.shape
    total, entered, seam = (
        np.zeros(rows),
        np.zeros(price.shape, np.int64),
        np.zeros(columns, np.int64),
    )
    for x in range(columns):
        for y in range(rows):
            total[y], entered[x, y] = total[y] + price[x, y], y
        for step in (1, -1):
            for k in range(1, rows):
                y = k if step == 1 else rows - 1 - k
                climbed = total[y - step] + price[x, y] + CLIMB
                if climbed < total[y]:
                    total[y], entered[x, y] = climbed, entered[x, y - step]
    row = 0
    for y in range(rows):
        row = y if total[y] < total[row] else row
    for x in range(columns - 1, -1, -1):
        seam[x] = row
        row = entered[x, row]
    return seam
