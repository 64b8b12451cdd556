"""Ditto marks: two small strokes that stand for the entry above. In pitches.

The finder misses most of them, so each cell of a table is searched for one.
"""

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array, Doubles
from copista.learner.imaging.decoding import Grey
from copista.learner.layout.columns import Lines
from copista.learner.layout.sheet import Sheet
from copista.learner.layout.tables import Column, Table

ABOVE, BELOW, INSET = 0.55, 0.45, 0.2
"""How far from its row's first line a mark may lie, and how near to a rule."""
LOWEST, HIGHEST, WIDEST = 0.12, 0.45, 0.6
"""A mark's height and width."""
SMALLER = 0.7
"""It is under this share of the height of its column's writing, which tells it from an 11."""
FAINTER = 0.6
"""It has at least this share of that writing's contrast, which the paper's grain has not."""
USUAL = 3
"""With fewer marks in a column, one that the finder takes for writing is a small number."""
FINE = 80
"""Samples to a pitch, at which its strokes are counted."""
TWO_STROKES = 0.25
"""The share of its height at which it has more than one stroke. A blot has none."""


def find_dittos(
    table: Table, sheet: Sheet, ink: Array, scan: Grey
) -> dict[tuple[int, int], Doubles]:
    """By its cell, the top left and bottom right corners of each mark. `ink` is the sheet's."""
    firsts: dict[int, Lines] = {}
    for (row, _), lines in table.cells.items():
        if row or not table.rows.has_heading:
            firsts.setdefault(row, []).append(lines[0])
    dittos: dict[tuple[int, int], Doubles] = {}
    for k, column in enumerate(table.columns):
        boxes = _written_boxes(column, firsts, ink, sheet.pitch)
        sure = {row: sum(line.sure for line in table.cells.get((row, k), ())) for row in boxes}
        dittos |= {(row, k): boxes[row] for row in _marks(boxes, sure, sheet, scan)}
    return dittos


def _written_boxes(
    column: Column, firsts: dict[int, Lines], ink: Array, pitch: float
) -> dict[int, Doubles]:
    """By row, the box round what a column has on that row's first level."""
    if not column.lines:
        return {}
    left, right = min(x.left for x in column.lines) - 1, max(x.right for x in column.lines) + 1
    boxes = {}
    for row, starts in firsts.items():
        y = _height(starts, (left + right) / 2)
        span = max(column.left.at(y) + INSET, left), min(column.right.at(y) - INSET, right)
        if (box := _ink_box(ink, pitch, span, y)) is not None:
            boxes[row] = box
    return boxes


def _marks(boxes: dict[int, Doubles], sure: dict[int, int], sheet: Sheet, scan: Grey) -> list[int]:
    """The rows in which a column has a mark. `sure` counts the sure lines of each row's cell."""
    words = [box for row, box in boxes.items() if np.ptp(box[:, 0]) > WIDEST and sure[row]]
    if not words:
        return []
    highest = min(HIGHEST, SMALLER * np.median([np.ptp(box[:, 1]) for box in words]))
    faintest = FAINTER * _contrast(_pixels(words[len(words) // 2], sheet, scan))
    small = {
        row: _pixels(box, sheet, scan)
        for row, box in boxes.items()
        if (np.ptp(box, axis=0) <= (WIDEST, highest)).all() and sure[row] < 2
    }
    rows = [k for k, grey in small.items() if _contrast(grey) > faintest and _has_two_strokes(grey)]
    return [row for row in rows if len(rows) >= USUAL or not sure[row]]


def _height(starts: Lines, x: float) -> float:
    """Where a row's first level passes `x`, given the first line of each of its cells."""
    top = min(line.y for line in starts)
    level = [line for line in starts if line.y < top + 0.7]
    return float(np.interp(x, [line.x for line in level], [line.y for line in level]))


def _ink_box(ink: Array, pitch: float, span: tuple[float, float], y: float) -> Doubles | None:
    """Round the strokes of one cell's first line, but for dashes, specks and neighbours' tails."""
    corners = np.rint(np.array([(span[0], y - 1), (span[1], y + 1)]) * pitch).astype(int).clip(0)
    (x0, y0), (x1, y1) = corners
    area = ink[y0:y1, x0:x1]
    if not area.size:
        return None
    labels, _ = ndimage.label(area, np.ones((3, 3)))
    boxes = [((a.start, d.start), (a.stop, d.stop)) for d, a in ndimage.find_objects(labels)]
    strokes = (np.reshape(boxes, (-1, 2, 2)) + corners[0]) / pitch
    drops = strokes[:, :, 1].mean(axis=1) - y
    own = strokes[(drops > -ABOVE) & (drops < BELOW) & (np.ptp(strokes[:, :, 1], axis=1) > LOWEST)]
    return np.array([own[:, 0].min(axis=0), own[:, 1].max(axis=0)]) if len(own) else None


def _pixels(box: Doubles, sheet: Sheet, scan: Grey) -> Doubles:
    """From the scan, since a sheet is too coarse to part a mark's strokes."""
    x, y = (np.arange(low - 0.08, high + 0.08, 1 / FINE) for low, high in box.T)
    there = sheet.on_scan(np.dstack(np.meshgrid(x, y)) * sheet.pitch) - 0.5
    return np.asarray(ndimage.map_coordinates(scan, there.T[::-1], float, 1, "nearest").T)


def _contrast(grey: Doubles) -> float:
    return float(np.ptp(np.quantile(grey, [0.02, 0.75])))


def _has_two_strokes(grey: Doubles) -> bool:
    contrast = _contrast(grey)
    # A gap counts where the paper is clearly lighter than a stroke on either side of it.
    before, after = np.minimum.accumulate(grey, 1), np.minimum.accumulate(grey[:, ::-1], 1)[:, ::-1]
    parted = (grey - np.maximum(before, after)).max(axis=1) > contrast / 5
    inked = grey.min(axis=1) < grey.min() + contrast / 2
    return bool(inked.any() and parted[inked].mean() > TWO_STROKES)
