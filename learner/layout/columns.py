"""A sheet's baselines to its columns, in reading order, by cutting along gutters. In pitches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copista.learner.layout.baselines import Baseline
from copista.learner.layout.rules import Border
from copista.learner.layout.thesis import runs

LEANS = sorted(np.linspace(-0.08, 0.08, 9), key=abs)
"""The slopes at which a gutter is sought, as a photograph's columns converge."""
CELLS = 10
"""To a pitch, in the count of lines across a sheet."""
INSET = 0.15
"""How much of each end of a baseline is not counted."""
GUTTER = 0.45
"""The narrowest gap between columns."""
CROSSING = 0.2
"""The share of a column's lines that may run into the gutter beside it."""
FEWEST_LINES = 3
"""With fewer lines than this on either side, a gap may be a space between words."""
OVERHANG = 1.4
"""A line that passes a border by less than this, or than a third of its length, stays whole."""
SPACE = 0.4
"""Any other is cut at a space this near the border. With none, a word runs across, and it stays."""
STACKED = 2.0
"""Writing beyond a column's edge is a note if there is more within this height. Else it overran."""
NARROW = 0.4
"""A column under this share of its neighbour's width is a margin."""

Lines = list[Baseline]


class Column(NamedTuple):
    pieces: Lines
    margin: bool = False


def find_columns(pieces: Lines) -> list[Column]:
    gutter = find_gutter(pieces)
    if gutter is None:
        return _with_margins(pieces) if pieces else []
    if (y := _heading_edge(pieces, gutter)) is not None:
        above, below = [p for p in pieces if p.y < y], [p for p in pieces if p.y >= y]
        return find_columns(above) + find_columns(below)
    sides = part(pieces, gutter, cutting=False)
    if min(map(len, sides)) > FEWEST_LINES / CROSSING:  # So the finder ran two columns together.
        sides = part(pieces, gutter)
    found = [column for side in sides for column in find_columns(side)]
    widest = max(width(column.pieces) for column in found)
    return [Column(lines, margin or width(lines) < NARROW * widest) for lines, margin in found]


def _with_margins(pieces: Lines) -> list[Column]:
    """A column, and the notes beyond its straight edges that lie too close for a gutter."""
    full = 0.8 * width(pieces)
    long = [piece for piece in pieces if piece.length > full]
    if len(long) < 2 * FEWEST_LINES:
        return [Column(pieces)]
    margins = []
    for side, ends in enumerate(np.array([p.points[[0, -1]] for p in long]).swapaxes(0, 1)):
        places = ends[:, 0] - np.outer(LEANS, ends[:, 1])
        middles = np.median(places, axis=1)
        best = np.abs(places - middles[:, None]).clip(max=1).sum(axis=1).argmin()
        edge = Border(middles[best] + (side - 0.5) / 2, LEANS[best])
        beyond = part([p for p in pieces if not crosses(p, edge)], edge, cutting=False)[side]
        if notes := [p.y for p in beyond if sum(abs(p.y - q.y) < STACKED for q in beyond) > 1]:
            top, bottom = min(notes), max(notes)
            level = [piece for piece in pieces if top <= piece.y <= bottom]
            sides = part(level, edge, cutting=len(notes) > FEWEST_LINES, overhang=STACKED)
            margins.append(Column(sides[side], margin=True))
            pieces = [piece for piece in pieces if not top <= piece.y <= bottom] + sides[1 - side]
    return [Column(pieces), *margins]


def width(lines: Sequence[Baseline]) -> float:
    return float(np.quantile([line.length for line in lines], 0.85))


def part(
    pieces: Lines, border: Border, cutting: bool = True, overhang: float = OVERHANG
) -> tuple[Lines, Lines]:
    """What lies to the left of a border, and what to the right."""
    sides: tuple[Lines, Lines] = [], []
    for piece in pieces:
        x = border.at(piece.y)
        ways = np.zeros(1) if piece.spaces is None else piece.spaces - x
        if cutting and crosses(piece, border, overhang) and (np.abs(ways) < SPACE).any():
            x += ways[np.abs(ways).argmin()]
            sides[0].append(piece.between(-np.inf, x - INSET / 2))
            sides[1].append(piece.between(x + INSET / 2, np.inf))
        else:
            sides[bool(piece.x > x)].append(piece)
    return sides


def crosses(piece: Baseline, border: Border, overhang: float = OVERHANG) -> bool:
    overhang = min(overhang, piece.length / 3)
    within = border.top <= piece.y <= border.bottom + 0.5
    return within and piece.left + overhang < border.at(piece.y) < piece.right - overhang


def find_gutter(pieces: Lines) -> Border | None:
    """The gap that has the most writing on its emptier side, if any is a gutter."""
    if len(pieces) <= FEWEST_LINES:
        return None
    left, right, y = np.array([(piece.left, piece.right, piece.y) for piece in pieces]).T
    inset = np.minimum(INSET, (right - left) / 4)
    best, gutter = (0.0, 0.0), None
    for lean in LEANS:
        origin = (left - lean * y).min()
        starts, ends = (
            ((x - lean * y - origin) * CELLS).astype(int) for x in (left + inset, right - inset)
        )
        size = ends.max() + 2
        lines = np.cumsum(np.bincount(starts, None, size) - np.bincount(ends + 1, None, size))
        before, after = np.maximum.accumulate(lines), np.maximum.accumulate(lines[::-1])[::-1]
        emptier, fuller = np.minimum(before, after), np.maximum(before, after)
        # Even beside a few notes, one line of a long column may cross.
        crossing = np.maximum(CROSSING * emptier, np.minimum(emptier / 2, fuller / 20))
        for start, end in runs((lines <= crossing) & (emptier > 0)):
            near = lines[max(0, start - 4 * CELLS) : end + 4 * CELLS].max()
            merit = float(emptier[start]), (end - start) / CELLS - 5 * abs(lean)
            if merit > best and merit[1] >= GUTTER and near >= FEWEST_LINES:
                gap = lines[start:end]
                x = origin + (start + 0.5 + np.median(np.flatnonzero(gap == gap.min()))) / CELLS
                best, gutter = merit, Border(float(x), float(lean))
    return gutter if gutter and all(part(pieces, gutter, cutting=False)) else None


def _heading_edge(pieces: Lines, gutter: Border) -> float | None:
    """A height that parts the columns from writing that runs across their gutter.

    A line that has columns close both above and below it is two of their lines.
    """
    spanning = [piece for piece in pieces if crosses(piece, gutter)]
    others = [piece for piece in pieces if not crosses(piece, gutter)]
    sides = [np.array([piece.y for piece in side]) for side in part(others, gutter, False)]
    if min(map(len, sides)) < FEWEST_LINES:
        return None
    for piece in spanning:
        drops = [side - piece.y for side in sides]
        close = [((k * drop > 0.5) & (k * drop < 1.4)).any() for drop in drops for k in (1, -1)]
        if not all(close) and not any((np.abs(drop) < 0.5).any() for drop in drops):
            for k in (1, -1):
                if all((k * drop > 0).sum() >= FEWEST_LINES for drop in drops):
                    return piece.y + k / 2
    return None
