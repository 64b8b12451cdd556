"""A page scan to its blocks and lines."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.spatial import ConvexHull

from copista.learner.imaging.decoding import Grey
from copista.learner.layout.columns import find_columns
from copista.learner.layout.page import Block, Line
from copista.learner.layout.ridges import Ridge, find_ridges
from copista.learner.layout.seams import outline
from copista.learner.layout.sheet import PITCH, make_sheet

APART = 2.5 * PITCH
"""Lines further apart than this belong to different notes."""
SHORT = 3.5 * PITCH
"""Writing no longer than this, apart from the text, is a folio number, a catchword or a stain."""


def find_layout(grey: Grey) -> list[Block]:
    """The columns of a page in reading order, and then its marginal notes."""
    sheet = make_sheet(grey)
    if sheet is None:
        return []
    bodies, notes = [], []
    for area, margin in find_columns(sheet.strokes):
        ridges, corner = find_ridges(sheet.strokes[area]), (area[1].start, area[0].start)
        groups = _groups(ridges)
        body: list[Line] = []
        for k, group in enumerate(groups):
            outlines = (outline(sheet.writing[area], ridge, ridges) for ridge in group)
            lines = [Line(*(sheet.to_scan(path + corner) for path in paths)) for paths in outlines]
            lines = [line for line in lines if len(line.polygon) > 3 and len(line.baseline) > 1]
            beyond = not (any(map(_is_text, groups[: k + 1])) and any(map(_is_text, groups[k:])))
            if margin or beyond:
                notes.append(lines)
            else:
                body += lines
        bodies.append(body)
    if not any(bodies):  # Notes need a text to stand beside.
        bodies, notes = notes, []
    return _blocks("body", bodies) + _blocks("margin", notes)


def _groups(ridges: Sequence[Ridge]) -> list[list[Ridge]]:
    """A column's lines, parted where they lie far apart."""
    groups: list[list[Ridge]] = []
    for ridge in ridges:
        if not groups or (ridge.centres - groups[-1][-1].centres)[ridge.start] > APART:
            groups.append([])
        groups[-1].append(ridge)
    return groups


def _is_text(group: Sequence[Ridge]) -> bool:
    return len(group) > 2 or any(ridge.end - ridge.start > SHORT for ridge in group)


def _blocks(kind: Literal["body", "margin"], groups: Sequence[Sequence[Line]]) -> list[Block]:
    blocks = []
    for lines in filter(None, groups):
        points = np.concatenate([line.polygon for line in lines])
        hull = points[ConvexHull(points, qhull_options="QJ").vertices]
        blocks.append(Block(kind, tuple((x, y) for x, y in hull.tolist()), tuple(lines)))
    return blocks
