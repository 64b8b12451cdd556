"""A page's layout and text, whatever the format, in the image's own pixels."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Literal

from copista.proto.messages import Note

Point = tuple[int, int]
Points = tuple[Point, ...]
Size = tuple[int, int]
Format = Literal["page", "alto", "txt"]
Standing = Literal["given", "unconfirmed", "changed", "confirmed"]
"""Whose a text is: not Copista's; Copista's and untouched; or changed or confirmed since."""


@dataclass(frozen=True)
class Tag:
    """What Transkribus says about some characters of a line, or about a place between two."""

    name: str
    start: int
    end: int
    details: str = ""
    """Its other properties, as `key:value;`."""


@dataclass(frozen=True, kw_only=True)
class Ink:
    """A part of the page, with what it says."""

    id: str = ""
    polygon: Points = ()
    """Empty where the file gives no outline that has an area."""
    text: str = ""
    """As the file has it, editorial marks included."""
    label: str = ""
    """What a hand would learn of it. Empty where nothing may be learned."""
    confidence: float | None = None


@dataclass(frozen=True, kw_only=True)
class Glyph(Ink):
    pass


@dataclass(frozen=True, kw_only=True)
class Word(Ink):
    glyphs: tuple[Glyph, ...] = ()
    checked: bool = False
    """Whether a person typed or confirmed it, even if the rest of its line is Copista's."""


@dataclass(frozen=True, kw_only=True)
class Line(Ink):
    baseline: Points = ()
    words: tuple[Word, ...] = ()
    """Empty where the file has none, or where they no longer spell the line's text."""
    standing: Standing = "given"
    tags: tuple[Tag, ...] = ()
    typed: str = ""
    """All that people gave for it, with their editorial marks, and gaps for Copista's words."""
    author: str | None = field(default=None, compare=False)
    """Who gave its label, if it is a stored line."""
    basis: str = ""
    """The `mark` of the label that the line had when it left a hand, if it had one."""


@dataclass(frozen=True, kw_only=True)
class Block:
    id: str = ""
    kind: Literal["body", "margin"] = "body"
    polygon: Points = ()
    lines: tuple[Line, ...] = ()
    text: str = ""
    """The rows of its own text that none of its lines has. They are kept, and never taught."""
    cell: tuple[int, int] | None = None
    """Its row and column, from 0, if it is a cell of a table."""
    span: tuple[int, int] = (1, 1)
    """How many rows and columns the cell takes."""
    notes: tuple[Note, ...] = ()

    @property
    def spelt(self) -> str:
        """All its text as one line, as a spreadsheet's cell has it."""
        return " ".join(line.text for line in self.rows if line.text)

    @property
    def is_guessed(self) -> bool:
        """Whether any of its text is Copista's, and unconfirmed."""
        return any(line.standing == "unconfirmed" for line in self.lines)

    @property
    def rows(self) -> tuple[Line, ...]:
        """Its own text as lines that have no place, and then its lines."""
        return (*(Line(text=row) for row in self.text.splitlines()), *self.lines)


COVERED = Block(span=(0, 0))


@dataclass(frozen=True)
class Table:
    cells: dict[tuple[int, int], Block]
    """By row and column, row by row. An empty cell may be missing."""

    @property
    def rows(self) -> list[list[Block]]:
        """Each row in which a cell begins, with an empty block in each other place.

        A span ends with the table, and one that meets another cell is dropped. The places that a
        span covers hold `COVERED`.
        """
        rows = sorted({row for row, _ in self.cells})
        columns = range(max(column for _, column in self.cells) + 1)
        grid = dict(self.cells)
        for (row, column), cell in self.cells.items():
            down = rows[bisect_left(rows, row) : bisect_left(rows, row + cell.span[0])]
            across = columns[column : column + cell.span[1]]
            if any(place in grid for place in islice(product(down, across), 1, None)):
                down, across = down[:1], across[:1]
            grid.update(dict.fromkeys(product(down, across), COVERED))
            grid[row, column] = replace(cell, span=(len(down), len(across)))
        return [[grid.get((row, column), Block()) for column in columns] for row in rows]


def with_tables(blocks: Iterable[Block]) -> list[Block | Table]:
    """Blocks, with their cells gathered. A cell that does not follow the last begins a table."""
    parts: list[Block | Table] = []
    for block in blocks:
        last = parts[-1] if parts else None
        if block.cell is None:
            parts.append(block)
        elif isinstance(last, Table) and block.cell > next(reversed(last.cells)):
            last.cells[block.cell] = block
        else:
            parts.append(Table({block.cell: block}))
    return parts


@dataclass(frozen=True)
class Page:
    size: Size
    """The image's width and height, after EXIF rotation."""
    blocks: tuple[Block, ...]
    """In reading order."""
    stored_as: str | None = None
    """If its file was exported from a hand, the name that it has there, which may be empty."""
    turn: int | None = None
    """The degrees, clockwise, by which a person turned it upright."""

    @property
    def lines(self) -> Iterator[Line]:
        return (line for block in self.blocks for line in block.lines)

    @property
    def doubtful_rows(self) -> int:
        tables = (part for part in with_tables(self.blocks) if isinstance(part, Table))
        rows = (row for table in tables for row in table.rows)
        return sum(any("doubtful" in cell.notes for cell in row) for row in rows)

    @property
    def body_first(self) -> list[Block | Table]:
        """Its blocks and tables as running text has them, with the margins last."""
        parts = with_tables(self.blocks)
        return sorted(parts, key=lambda part: isinstance(part, Block) and part.kind == "margin")


def rectangle(x0: int, y0: int, x1: int, y1: int) -> Points:
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def bounds(points: Points) -> tuple[int, int, int, int]:
    xs, ys = zip(*points or ((0, 0),), strict=True)
    return min(xs), min(ys), max(xs), max(ys)
