"""A page scan to its blocks and lines."""

import numpy as np
from scipy.spatial import ConvexHull

from copista.learner.imaging.decoding import Grey
from copista.learner.layout.columns import Area, find_columns
from copista.learner.layout.page import Block, Line
from copista.learner.layout.ridges import find_ridges
from copista.learner.layout.seams import outline
from copista.learner.layout.sheet import Sheet, make_sheet


def find_layout(grey: Grey) -> list[Block]:
    """The columns of a page in reading order, and then its marginal notes."""
    sheet = make_sheet(grey)
    if sheet is None:
        return []
    blocks = []
    for area, margin in find_columns(sheet.writing):
        if lines := _lines(sheet, area):
            points = np.concatenate([line.polygon for line in lines])
            hull = points[ConvexHull(points, qhull_options="QJ").vertices]
            polygon = tuple((x, y) for x, y in hull.tolist())
            blocks.append(Block("margin" if margin else "body", polygon, lines))
    return sorted(blocks, key=lambda block: block.kind == "margin")


def _lines(sheet: Sheet, area: Area) -> tuple[Line, ...]:
    writing, corner = sheet.writing[area], (area[1].start, area[0].start)
    ridges = find_ridges(writing)
    outlines = (outline(writing, ridge, ridges) for ridge in ridges)
    lines = (Line(*(sheet.to_scan(path + corner) for path in paths)) for paths in outlines)
    return tuple(line for line in lines if len(line.polygon) > 3 and len(line.baseline) > 1)
