"""A sheet to its columns, in reading order, by cutting it along its gutters."""

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array
from copista.learner.layout.sheet import PITCH
from copista.learner.layout.thesis import Span, runs

Area = tuple[slice, slice]
"""Rows and columns of a sheet."""

GUTTER = 0.45 * PITCH
"""The narrowest gap between columns."""
CROSSING = 0.2
"""The share of a column's lines that may run into the gutter beside it."""
FEWEST_LINES = 3
"""With fewer lines than this on either side, a gap may be a space between words."""
NARROW = 0.4
"""A column under this share of its neighbour's width is a margin."""


def find_columns(writing: Array) -> list[tuple[Area, bool]]:
    """Each column, and whether it is a margin."""
    # Each line covers about a pitch of rows, so that cover counts lines and not ink.
    height, width = writing.shape
    letters = ndimage.uniform_filter(writing.astype(np.float32), (PITCH // 2, 5)) > 0.12
    covered = ndimage.maximum_filter(letters, (PITCH // 2, 1))
    return _cut(covered, (slice(0, height), slice(0, width)))


def _cut(covered: Array, area: Area) -> list[tuple[Area, bool]]:
    rows, columns = area
    part = covered[area]
    if not part.any():
        return []
    gutter = _gutter(part)
    if gutter is None:
        return [(area, False)]
    if (row := _heading_edge(part, gutter)) is not None:
        above, below = slice(rows.start, rows.start + row), slice(rows.start + row, rows.stop)
        return _cut(covered, (above, columns)) + _cut(covered, (below, columns))
    lines = ndimage.gaussian_filter1d(part[:, slice(*gutter)].sum(axis=0, dtype=float), 3)
    x = columns.start + gutter[0] + int(np.median(np.flatnonzero(lines <= lines.min() + 1)))
    sides = (rows, slice(columns.start, x)), (rows, slice(x, columns.stop))
    found = [column for side in sides for column in _cut(covered, side)]
    widths = [_width(covered[column]) for column, _ in found]
    return [
        (column, margin or width < NARROW * max(widths))
        for (column, margin), width in zip(found, widths, strict=True)
    ]


def _width(covered: Array) -> int:
    """How wide a column's writing is, without what only strays."""
    lines = covered.sum(axis=0)
    return int((lines > CROSSING * lines.max()).sum())


def _gutter(covered: Array) -> Span | None:
    """The gap that has the most writing on its emptier side, if any is a gutter."""
    lines = ndimage.uniform_filter1d(covered.sum(axis=0) / PITCH, 5)
    wide = ndimage.uniform_filter1d(lines, PITCH)
    left, right = np.maximum.accumulate(wide), np.maximum.accumulate(wide[::-1])[::-1]
    emptier, fuller = np.minimum(left, right), np.maximum(left, right)
    # Even beside a few notes, one line of a long column may cross.
    crossing = np.maximum(CROSSING * emptier, np.minimum(emptier / 2, fuller / 20))
    clear = (lines <= crossing) & (emptier > 0.3)
    gaps = [
        (start, end)
        for start, end in runs(clear)
        if end - start >= GUTTER
        and wide[max(0, start - 3 * PITCH) : end + 3 * PITCH].max() >= FEWEST_LINES
    ]
    return max(gaps, key=lambda gap: (emptier[gap[0]], gap[1] - gap[0]), default=None)


def _heading_edge(covered: Array, gutter: Span) -> int | None:
    """A blank row that parts the columns from writing that runs across their gutter."""
    start, end = gutter
    bridged = ndimage.maximum_filter1d(covered[:, start:end], int(1.5 * GUTTER), axis=1)
    middle = (start + end) // 2
    crossing = bridged.all(axis=1) & covered[:, middle - 3 : middle + 4].any(axis=1)
    filled = covered.sum(axis=1)
    bands = runs(filled > 0.03 * filled.max())
    spanning = [bottom - top < 3 * PITCH and crossing[top:bottom].any() for top, bottom in bands]
    for k in range(1, len(bands)):
        if spanning[k] != spanning[k - 1]:
            return (bands[k - 1][1] + bands[k][0]) // 2
    return None
