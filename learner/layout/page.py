"""What a page's layout is made of."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

Note = Literal["heading", "ditto", "doubtful"]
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

    @property
    def notes(self) -> list[Note]:
        """The names of those of the three above that hold."""
        return [note for note in get_args(Note) if getattr(self, note)]


def unturning(turn: int, size: tuple[int, int]) -> np.ndarray:
    """Shape (3, 3): takes (x, y, 1) of a page that was turned clockwise back to its scan."""
    cos, sin = round(np.cos(np.radians(turn))), round(np.sin(np.radians(turn)))
    x, y = size[0] * (turn in (180, 270)), size[1] * (turn in (90, 180))
    return np.array([[cos, sin, x], [-sin, cos, y], [0, 0, 1]])
