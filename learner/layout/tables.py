"""A sheet's baselines to the cells of a table, if they make one. In pitches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Doubles
from copista.learner.layout.baselines import heights, joined
from copista.learner.layout.columns import FEWEST_LINES, Lines, crosses, find_gutter, part, width
from copista.learner.layout.rows import Rows, find_rows
from copista.learner.layout.rules import Border

SHORT = 5.5
"""A column whose usual line is shorter than this holds entries, and not prose."""
NARROWER = 0.65
"""Between rules, so does a column a little longer, if it is under this share of the widest."""
ABREAST = 0.3
"""Lines that differ in height by less than this are written abreast."""
ALIGNED, WELL_ALIGNED = 0.65, 0.85
"""The share of a column's entries that are abreast of another's: in any table, and in one of only
two columns, which might otherwise be a text and its notes."""
DENSE = 0.6
"""A column with this share of the fullest one's lines is no margin."""
BESIDE = 1.2
"""A line that ends this close to a rule ends at it."""
ALIKE, REPEATED = 0.75, 0.85
"""A form is repeated if columns of about this share of each other's width hold so many of its
lines."""
NARROWEST = 2.0
"""An empty column that is narrower than this is the space within a double rule, or a fold."""
SPARSE = 0.25
"""An outer column with no heading is a margin if it is filled in a smaller share of the rows."""

LevelRules = Callable[[float, float], Sequence[Border]]
"""The rules that run across a sheet from one x to another, with x and y exchanged."""


class Column(NamedTuple):
    lines: Lines
    left: Border
    right: Border


class Table(NamedTuple):
    cells: dict[tuple[int, int], Lines]
    """By row and column, in that order."""
    columns: list[Column]
    rows: Rows
    margins: list[Lines]


class Tables(NamedTuple):
    above: Lines
    tables: list[Table]
    """One, or one for each time that a form is repeated side by side, as on a spread."""
    below: Lines
    rules: Sequence[Border]
    """The upright rules that part the columns."""


def find_tables(pieces: Lines, upright: Sequence[Border], level: LevelRules) -> Tables | None:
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
    if not borders or not any(columns) or not _is_table(columns, ruled):
        return None
    edges = [Border(-np.inf, 0), *borders, Border(np.inf, 0)]
    spaced = [
        Column(lines, left, right)
        for lines, (left, right) in zip(columns, pairwise(edges), strict=True)
        if lines or NARROWEST < right.at(top) - left.at(top) < np.inf
    ]
    tables = [_table(copy, level) for copy in _copies(spaced)]
    above, below = [p for p in pieces if p.y < top], [p for p in pieces if p.y > bottom]
    return Tables(above, tables, below, borders if ruled else [])


def are_abreast(left: Lines, right: Lines) -> bool:
    """Whether the lines of two pages share their rows."""
    sides = sorted(np.split(heights(left + right), [len(left)]), key=len)
    return _abreast(sides[0], sides[1:]) >= WELL_ALIGNED


def _table(columns: list[Column], level: LevelRules) -> Table:
    lines = [line for column in columns for line in column.lines]
    rules = level(min(line.left for line in lines), max(line.right for line in lines))
    rows = find_rows([column.lines for column in columns], rules)
    least = SPARSE * max(rows.of.values()) if rows.has_heading else 0
    inner = [
        k
        for k, (own, _, _) in enumerate(columns)
        if own and (len(own) >= least or rows.of[own[0]] == 0)
    ]
    margins = [own for own, _, _ in columns[: inner[0]] + columns[inner[-1] + 1 :] if own]
    columns = columns[inner[0] : inner[-1] + 1]
    if margins:
        rows = find_rows([column.lines for column in columns], rules)
    cells = defaultdict(list)
    for k, column in enumerate(columns):
        for line in column.lines:
            cells[rows.of[line], k].append(line)
    return Table(dict(sorted(cells.items())), columns, rows, margins)


def _copies(columns: list[Column]) -> list[list[Column]]:
    """The columns of each copy of a form."""
    filled = [k for k, column in enumerate(columns) if column.lines]
    if not (first := _first_copy([columns[k].lines for k in filled])):
        return [columns]
    return [columns[: filled[first]], *_copies(columns[filled[first] :])]


def _first_copy(columns: list[Lines]) -> int:
    """How many columns a form has if its widest one recurs, and the others with it. Else 0."""
    spans = np.array([np.median([(x.left, x.right) for x in own], axis=0) for own in columns])
    middles, widths = spans.mean(axis=1), np.array([width(column) for column in columns])
    counts = np.array([sum(line.sure for line in column) for column in columns])
    widest = widths[counts >= min(FEWEST_LINES, counts.max())].max()
    twins = np.flatnonzero((widths > ALIKE * widest) & (counts >= FEWEST_LINES))
    if len(twins) < 2 or twins[1] - twins[0] < 2:
        return 0
    shift = middles[twins[1]] - middles[twins[0]]
    pairs = np.abs(middles[:, None] + shift - middles) < np.maximum(widths / 4, 1)
    pairs &= np.abs(widths[:, None] - widths) < np.maximum((1 - ALIKE) * widths, 1.5)
    paired = (pairs.any(axis=0) | pairs.any(axis=1)) & (counts >= FEWEST_LINES)
    if counts[paired].sum() < REPEATED * counts.sum():
        return 0
    second = middles[paired][0] + shift - 1
    end = spans[paired & (spans[:, 1] < second), 1].max(initial=-np.inf)
    start = spans[paired & (spans[:, 1] >= second), 0].min(initial=np.inf)
    cut = int((middles < (end + start) / 2).sum())
    return cut if 1 < cut < len(columns) - 1 else 0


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


def _is_table(columns: list[Lines], ruled: bool) -> bool:
    filled = [column for column in columns if len(column) >= FEWEST_LINES]
    if len(filled) < 2 or (len(filled) == 2 and _run_on(*filled)):
        return False
    levels = heights([line for column in filled for line in column])
    rows = np.split(levels, np.cumsum([len(column) for column in filled])[:-1])
    lengths = np.array([np.median([line.length for line in column]) for column in filled])
    short = lengths < np.clip(ruled * NARROWER * lengths.max(), SHORT, 1.5 * SHORT)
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
