"""What a page's layout is made of."""

from dataclasses import dataclass
from typing import Literal

Point = tuple[int, int]
"""x and y, in the scan's pixels."""


@dataclass(frozen=True)
class Line:
    """Where a line, a word or a glyph is written. Either field may be empty.

    A polygon of two points is a box, given by opposite corners.
    """

    polygon: tuple[Point, ...] = ()
    baseline: tuple[Point, ...] = ()


@dataclass(frozen=True)
class Block:
    """A column of text, a marginal note or a table's cell, with its lines from top to bottom."""

    kind: Literal["body", "margin"]
    polygon: tuple[Point, ...]
    lines: tuple[Line, ...]
    cell: tuple[int, int] | None = None
    """Its row and column, from 0, if it is a cell."""
    heading: bool = False
    """Whether it is a cell of the row that heads the columns."""
    doubtful: bool = False
    """Whether it is a cell of a row that may hold a part of another entry, or lack one."""
    ditto: bool = False
    """Whether it is a cell that holds only a ditto mark. Its one line is drawn round that."""
