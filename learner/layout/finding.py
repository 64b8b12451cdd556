"""A page scan to its blocks and lines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from copista.learner.arrays import Array, Doubles
from copista.learner.imaging.decoding import Grey
from copista.learner.layout.bands import band
from copista.learner.layout.baselines import LEVEL, Baseline, joined
from copista.learner.layout.charts import without_charts
from copista.learner.layout.clutter import facing_page, without_doubtful, without_scraps
from copista.learner.layout.columns import Lines, find_columns
from copista.learner.layout.dittos import find_dittos
from copista.learner.layout.halftone import without_halftone
from copista.learner.layout.page import Block, Line
from copista.learner.layout.polarity import positive
from copista.learner.layout.rules import Border, find_rules, rule_marks
from copista.learner.layout.seams import chart, outline
from copista.learner.layout.sheet import Sheet, make_sheets
from copista.learner.layout.sideways import find_notes
from copista.learner.layout.squeezed import squeezed_lines
from copista.learner.layout.tables import Tables, are_abreast, find_tables

APART = 2.5
"""Lines that lie more pitches apart than this belong to different notes."""
SPACE = 0.27
"""Pitches of paper that part two words."""
LONE = 1.8
"""A line with no other within so many pitches above or below stands alone."""
SHORTEST_HOLE, WIDEST_SPACE = 1.5, 0.6
"""Pitches: of a gap in a line that the finder did not mean, and of paper between its words."""
SHORT = 3.5
"""Writing of no more pitches than this, apart from the text, is a folio number or a catchword."""
MARGIN = 0.2
"""Pitches of paper that are kept round a ditto mark."""
FAR = 8.0
"""Writing so many pitches above or below the rest, such as an archive's footer, is of no table."""


class _Group(NamedTuple):
    kind: Literal["body", "margin"]
    lines: Lines
    cell: tuple[int, int] | None = None
    heading: bool = False
    doubtful: bool = False
    ditto: Doubles | None = None
    """Two corners of the ditto mark that it holds in place of lines."""


def find_layout(grey: Grey) -> list[Block]:
    """The columns and cells of a page in reading order, and then its marginal notes.

    Baselines run the way that a line of Latin script would be written, whichever way up it lies.
    """
    grey = positive(without_halftone(grey))
    blocks = [block for sheet in make_sheets(grey) for block in _Page(sheet, grey).blocks()]
    return sorted(blocks, key=lambda block: block.kind == "margin")


class _Page:
    """Arranges a sheet's baselines, measured in pitches."""

    def __init__(self, sheet: Sheet, scan: Grey) -> None:
        self.sheet, self.scan, self.pitch = sheet, scan, sheet.pitch
        self.upright = rule_marks(sheet.dark, self.pitch)
        self.ink = sheet.ink & ~self.upright

    def blocks(self) -> Iterator[Block]:
        level = [line.scaled(1 / self.pitch) for line in self.sheet.baselines]
        level = without_scraps(without_charts(level, self.sheet), self.sheet)
        notes, level = find_notes(self.sheet, level)
        level = [self._spaced(piece) for piece in self._bridged(level)]
        groups = list(self._arranged(level := self._own(level)))
        entries = [line for g in groups if g.cell and not g.heading for line in g.lines]
        if squeezed := squeezed_lines(self.sheet, entries, level):
            groups = list(self._arranged(level + [self._spaced(x) for x in squeezed]))
        groups += [_Group("margin", note) for note in notes]
        if all(group.kind == "margin" for group in groups):  # Notes need a text to stand beside.
            groups = [group._replace(kind="body") for group in groups]
        drawn = {line: line.scaled(self.pitch) for group in groups for line in group.lines}
        marks = chart(self.ink, drawn.values())
        for kind, baselines, cell, heading, doubtful, ditto in groups:
            lines = [] if ditto is None else [self._round(ditto)]
            for baseline in map(drawn.__getitem__, baselines):
                if (polygon := outline(marks, baseline, self.pitch)) is not None:
                    lines.append(Line(*map(self.sheet.to_scan, (polygon, baseline.points))))
            if lines := [line for line in lines if len(line.polygon) > 3 and line.baseline[1:]]:
                points = np.concatenate([line.polygon for line in lines])
                hull = points[ConvexHull(points, qhull_options="QJ").vertices]
                corners = tuple((x, y) for x, y in hull.tolist())
                yield Block(kind, corners, tuple(lines), cell, heading, doubtful, ditto is not None)

    def _round(self, mark: Doubles) -> Line:
        (left, top), (right, bottom) = (mark + np.array([[-MARGIN], [MARGIN]])) * self.pitch
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        baseline = np.array([(left, mark[1, 1] * self.pitch), (right, mark[1, 1] * self.pitch)])
        return Line(self.sheet.to_scan(corners), self.sheet.to_scan(baseline))

    def _bridged(self, pieces: Lines) -> Lines:
        """The finder may leave a hole in a line that stands alone, such as a title."""
        heights = np.array([piece.y for piece in pieces])
        drops = np.abs(heights[:, None] - heights)
        is_lone = ~((drops > LEVEL) & (drops < LONE)).any(axis=1)
        lone: Lines = []
        for piece in sorted(compress(pieces, is_lone), key=lambda piece: piece.left):
            if before := next((line for line in lone if self._runs_on(line, piece)), None):
                lone[lone.index(before)] = Baseline(np.vstack([before.points, piece.points]))
            else:
                lone.append(piece)
        return sorted([*compress(pieces, ~is_lone), *lone], key=lambda line: -line.length)

    def _runs_on(self, first: Baseline, second: Baseline) -> bool:
        """Whether there is writing all the way from one piece to the next."""
        hole = Baseline(np.array([first.points[-1], second.points[0]]))
        if hole.chord[0] < SHORTEST_HOLE or abs(hole.chord[1]) > LEVEL:
            return False
        near = band(self.ink, hole.scaled(self.pitch), -self.pitch / 3, 0).pixels
        edges = np.diff(near).any(axis=0)  # A dash or a rule has none.
        return bool(ndimage.maximum_filter1d(edges, round(WIDEST_SPACE * self.pitch)).all())

    def _spaced(self, piece: Baseline) -> Baseline:
        near = band(self.ink, piece.scaled(self.pitch), -self.pitch / 3, 0)
        blank = ~ndimage.maximum_filter1d(near.pixels.any(axis=0), round(SPACE * self.pitch) + 1)
        return replace(piece, spaces=near.places(np.array(-1), blank)[:, 0] / self.pitch)

    def _arranged(self, pieces: Lines) -> Iterator[_Group]:
        """One table that spans the sheet, or else each of its pages."""
        whole = self._table(pieces)
        halves = self._halves(pieces)
        tables = [self._table(half) for half in halves]
        if whole and not (halves and _are_apart(halves, whole)):
            yield from self._cells(whole)
        elif any(tables):
            for half, table in zip(halves, tables, strict=True):
                yield from self._cells(table) if table else _prose(half)
        else:
            yield from _prose(pieces)

    def _cells(self, found: Tables) -> Iterator[_Group]:
        yield from _prose(found.above)
        for table in found.tables:
            dittos = find_dittos(table, self.sheet, self.ink, self.scan)
            for cell in sorted({*table.cells, *dittos}):
                lines = [] if cell in dittos else table.cells[cell]
                heading = table.rows.has_heading and cell[0] == 0
                doubtful = cell[0] in table.rows.doubtful
                yield _Group("body", lines, cell, heading, doubtful, dittos.get(cell))
            for margin in table.margins:
                yield from (_Group("margin", group) for group in _groups(without_doubtful(margin)))
        yield from _prose(found.below)

    def _halves(self, pieces: Lines) -> list[Lines]:
        """The two pages of a spread: what lies either side of a gap near a wide sheet's middle."""
        height, across = np.divide(self.sheet.grey.shape, self.pitch)
        if across < height or not pieces:
            return []
        x = np.linspace(0.4, 0.6, 41) * across
        left, right = np.array([(piece.left, piece.right) for piece in pieces]).T[:, :, None]
        clearance = np.maximum(left - x, x - right).min(axis=0)
        fold = x[clearance.argmax()]
        halves = [[p for p in pieces if p.x < fold], [p for p in pieces if p.x >= fold]]
        return halves if clearance.max() > 0.5 and all(halves) else []

    def _table(self, pieces: Lines) -> Tables | None:
        if not pieces:
            return None
        y = np.sort([piece.y for piece in pieces])
        main = max(np.split(y, np.flatnonzero(np.diff(y) > FAR) + 1), key=len)
        top, bottom = np.quantile(main, [0.02, 0.99])
        upright = find_rules(self.upright, self.pitch, top - 1, bottom)
        return find_tables(pieces, upright, self._level_rules)

    def _level_rules(self, left: float, right: float) -> list[Border]:
        return find_rules(self._across, self.pitch, left, right)

    @cached_property
    def _across(self) -> Array:
        return rule_marks(self.sheet.dark.T, self.pitch)

    def _own(self, pieces: Lines) -> Lines:
        """Less the facing page. A table's outer column may lie as close to the edge as that."""
        strip, rest = facing_page(pieces, self.sheet)
        return pieces if strip and are_abreast(strip, rest) and self._table(rest) else rest


def _are_apart(halves: list[Lines], whole: Tables) -> bool:
    """Whether two pages that were taken for one table have no rows in common."""
    if len(whole.tables) > 1:
        return False
    spans = [(min(p.left for p in half), max(p.right for p in half)) for half in halves]
    is_ruled = all(any(a < rule.x < b for rule in whole.rules) for a, b in spans)
    return not (is_ruled or are_abreast(*halves))


def _prose(pieces: Lines) -> Iterator[_Group]:
    for column, margin in find_columns(without_doubtful(pieces)):
        groups, body = _groups(joined(column)), []
        for k, group in enumerate(groups):
            beyond = not (any(map(_is_text, groups[: k + 1])) and any(map(_is_text, groups[k:])))
            if margin or beyond:
                yield _Group("margin", group)
            else:
                body += group
        if body:
            yield _Group("body", body)


def _groups(lines: Lines) -> list[Lines]:
    """A column's lines, parted where they lie far apart."""
    groups: list[Lines] = []
    for line in lines:
        if not groups or line.y - groups[-1][-1].y > APART:
            groups.append([])
        groups[-1].append(line)
    return groups


def _is_text(group: Lines) -> bool:
    return len(group) > 2 or any(line.length > SHORT for line in group)
