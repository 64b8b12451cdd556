"""A sheet's baselines to the cells of a table, if they make one. In pitches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Doubles
from copista.learner.layout.baselines import Baseline, heights, joined
from copista.learner.layout.columns import FEWEST_LINES, Lines, crosses, find_gutter, part, width
from copista.learner.layout.rules import Border

SHORT = 5.5
"""A column whose usual line is shorter than this holds entries, and not prose."""
ABREAST = 0.3
"""Lines that differ in height by less than this are written abreast."""
ALIGNED, WELL_ALIGNED = 0.65, 0.85
"""The share of a column's entries that are abreast of another's: in any table, and in one of only
two columns, which might otherwise be a text and its notes."""
DENSE = 0.6
"""A column with this share of the fullest one's lines is no margin."""
BESIDE = 1.2
"""A line that ends this close to a rule ends at it."""
TALLEST_ROW = 4.5
"""Rules that lie further apart than this may have several rows between them."""


class Table(NamedTuple):
    above: Lines
    cells: dict[tuple[int, int], Lines]
    """By row and column, in that order."""
    below: Lines


def find_table(
    pieces: Lines, upright: Sequence[Border], level: Callable[[], Sequence[Border]]
) -> Table | None:
    """`level` gives the rules across the sheet, with x and y exchanged."""
    borders = [rule for rule in upright if _is_kept_to(rule, pieces)]
    if ruled := len(borders) > 1:
        top, bottom = np.median([(rule.top, rule.bottom + 0.5) for rule in borders], axis=0)
    else:
        borders = _gutters(pieces) or borders
        top, bottom = _extent(pieces, borders)
    columns, rest = [], [piece for piece in pieces if top <= piece.y <= bottom]
    for border in borders:
        column, rest = part(rest, border)
        columns.append(joined(column))
    columns.append(joined(rest))
    if not borders or not any(columns):
        return None
    lines = [line for column in columns for line in column]
    levels = dict(zip(lines, heights(lines).tolist(), strict=True))
    if not _is_table(columns, levels, ruled):
        return None
    rows = _rows(columns, levels, level())
    cells = defaultdict(list)
    for k, column in enumerate(columns):
        for line in column:
            cells[rows[line], k].append(line)
    above, below = [p for p in pieces if p.y < top], [p for p in pieces if p.y > bottom]
    return Table(above, dict(sorted(cells.items())), below)


def are_abreast(left: Lines, right: Lines) -> bool:
    """Whether the lines of two pages share their rows."""
    sides = sorted(np.split(heights(left + right), [len(left)]), key=len)
    return _abreast(sides[0], sides[1:]) >= WELL_ALIGNED


def is_repeated(left: Table, right: Table) -> bool:
    """Whether two pages are the same form, and so not the halves of one table."""
    shapes = []
    for table in (left, right):
        columns: dict[int, Lines] = defaultdict(list)
        for (_, k), lines in table.cells.items():
            columns[k] += lines
        widest = max(columns.values(), key=width)
        shapes.append((width(widest), sum(lines[0].x < widest[0].x for lines in columns.values())))
    (one, before), (other, later) = shapes
    return abs(one - other) < 0.2 * max(one, other) and abs(before - later) <= 1


def _is_kept_to(rule: Border, pieces: Lines) -> bool:
    """Whether a rule parts writing. Most lines run across a fold, or the rules of squared paper."""
    crossing = sum(crosses(piece, rule) for piece in pieces)
    near = sum(crosses(piece, rule, overhang=-BESIDE) for piece in pieces)
    return crossing <= 0.4 * near and all(part(pieces, rule, cutting=False))


def _gutters(pieces: Lines) -> list[Border]:
    if (gutter := find_gutter(pieces)) is None:
        return []
    left, right = part([piece for piece in pieces if not crosses(piece, gutter)], gutter)
    return [*_gutters(left), gutter, *_gutters(right)]


def _extent(pieces: Lines, borders: Sequence[Border]) -> tuple[float, float]:
    """The heights between which lines stand side by side, or follow closely on those that do."""
    y = np.array([piece.y for piece in pieces])
    inner = np.array([not any(crosses(piece, border) for border in borders) for piece in pieces])
    paired = y[inner & ((np.abs(y - y[:, None]) < 0.5).sum(axis=1) > 1)]
    if not len(paired):
        return 0.0, 0.0
    bottom = paired.max()
    for height in np.sort(y[inner & (y > bottom)]):
        bottom = height if height - bottom < 1.4 else bottom
    return float(paired.min() - 0.5), float(bottom + 0.5)


def _is_table(columns: list[Lines], levels: dict[Baseline, float], ruled: bool) -> bool:
    filled = [column for column in columns if len(column) >= FEWEST_LINES]
    if len(filled) < 2 or (len(filled) == 2 and _run_on(*filled)):
        return False
    rows = [np.array([levels[line] for line in column]) for column in filled]
    short = np.array([np.median([line.length for line in column]) < SHORT for column in filled])
    aligned = np.array([_abreast(own, rows[:k] + rows[k + 1 :]) for k, own in enumerate(rows)])
    entries = short & (aligned >= (ALIGNED if len(filled) > 2 else WELL_ALIGNED))
    dense = np.array(list(map(len, filled))) >= DENSE * max(map(len, filled))
    adjacent = (entries[1:] & entries[:-1]).any() and (ruled or len(filled) != 4)
    return bool((entries & dense).any() or adjacent or (entries.sum() > 1 >= (~short).sum()))


def _run_on(left: Lines, right: Lines) -> bool:
    """Whether two columns are one, parted by something that lies across its lines."""
    gaps = [min(np.hypot(*(line.points[0] - other.points[-1])) for other in left) for line in right]
    return bool(np.median(gaps) < ABREAST)


def _abreast(own: Doubles, others: list[Doubles]) -> float:
    return float((np.abs(own[:, None] - np.concatenate(others)).min(axis=1) < ABREAST).mean())


def _rows(
    columns: list[Lines], levels: dict[Baseline, float], rules: Sequence[Border]
) -> dict[Baseline, int]:
    """A row begins under each rule and, where those are far apart, at each entry of the first
    column that is well filled."""
    counts = [len(column) for column in columns if len(column) >= FEWEST_LINES]
    key = next(c for c in columns if len(c) >= max(FEWEST_LINES, 0.4 * np.median(counts)))
    bands = defaultdict(list)
    for line in levels:
        bands[sum(rule.at(line.x) < line.y - 0.2 for rule in rules)].append(line)
    places: dict[Baseline, tuple[int, int]] = {}
    for band, lines in bands.items():
        tall = np.ptp([levels[line] for line in lines]) > TALLEST_ROW or len(bands) < 3
        starts = np.array([levels[line] - 0.5 for line in key if line in lines and tall])
        places |= {line: (band, int((starts < levels[line]).sum())) for line in lines}
    numbers = {place: k for k, place in enumerate(sorted(set(places.values())))}
    return {line: numbers[place] for line, place in places.items()}
