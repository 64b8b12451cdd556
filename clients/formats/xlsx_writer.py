"""A volume as a workbook, in which a register has its own rows and columns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from rapidfuzz import fuzz

from copista.clients.formats.marks import is_ditto, untagged_block
from copista.clients.formats.model import Block, Table
from copista.clients.formats.tree import legal
from copista.clients.formats.volume import Add, VolumePage

PAGE = "page"
"""The heading of the first column."""
GREY = "FF7F7F7F"
FILLED_IN = PatternFill("solid", fgColor="FFDDEBF7")
DOUBTED = PatternFill("solid", fgColor="FFFFF2CC")
DOUBT = "This row may hold a part of another entry, or lack a part of its own. See the scan."
ALIKE = 50
"""In percent. Headings that are less alike are another form's, however they were misread."""
WIDTHS = 12, 60
"""The narrowest and the widest column, in characters."""


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    book = _Book()
    yield book.add
    book.save(path, title)


class _Sheet:
    """A run of tables with the same columns, or of lines. Rows go to disk as they come."""

    def __init__(self, sheet: Any, headings: list[str], first: list[list[Block]]) -> None:
        self.sheet = sheet
        self._above = [Block()] * len(headings)
        longest = [max(len(cell.spelt) for cell in column) for column in zip(*first, strict=True)]
        for number, length in enumerate([0, *longest], 1):
            width = min(max(length + 2, WIDTHS[0]), WIDTHS[1])
            sheet.column_dimensions[get_column_letter(number)].width = width
        sheet.freeze_panes = "A2"
        sheet.append([self._cell(text, Font(bold=True)) for text in (PAGE, *headings)])

    def add_row(self, page: str, row: list[Block]) -> None:
        cells = [self._cell(page, Font())]
        for column, block in enumerate(row):
            is_filled = is_ditto(block) and bool(self._above[column].spelt)
            shown = self._above[column] if is_filled else block
            colour = GREY if shown.is_guessed or block.is_guessed else None
            cells.append(self._cell(shown.spelt, Font(color=colour, italic=is_filled)))
            if is_filled:
                cells[-1].fill = FILLED_IN
            elif block.spelt:
                self._above[column] = block
        if any("doubtful" in block.notes for block in row):
            cells[0].comment = Comment(DOUBT, "Copista")
            for cell in cells:
                cell.fill = DOUBTED
        self.sheet.append(cells)

    def _cell(self, text: str, font: Font) -> Any:
        """It is text, whatever it looks like, and stays so when someone edits it."""
        cell = WriteOnlyCell(self.sheet, _escaped(text) or None)
        cell.data_type, cell.number_format, cell.font = "s", "@", font
        return cell


class _Book:
    def __init__(self) -> None:
        self._book = Workbook(write_only=True)
        self._run: _Sheet | None = None
        self._printed: list[str] | None = None
        """The headings of the run's first table, which may be empty. None in a run of lines."""
        self._outside: _Sheet | None = None

    def add(self, folio: VolumePage) -> None:
        parts = folio.page.body_first
        tables = [part for part in parts if isinstance(part, Table)]
        blocks = (untagged_block(part) for part in parts if isinstance(part, Block))
        lines = [[Block(lines=(line,))] for block in blocks for line in block.rows if line.text]
        for table in tables:
            self._add_table(folio.stem, [list(map(untagged_block, row)) for row in table.rows])
        if not lines:
            return
        if tables:
            sheet = self._outside = self._outside or self._sheet(
                ["text"], lines, "Outside the tables"
            )
        elif self._run and self._printed is None:
            sheet = self._run
        else:
            sheet = self._run = self._sheet(["text"], lines)
            self._printed = None
        for line in lines:
            sheet.add_row(folio.stem, line)

    def save(self, path: Path, title: str) -> None:
        if not self._run:
            self._sheet(["text"], [[Block()]])
        self._book.properties.title, self._book.properties.creator = legal(title), "Copista"
        with path.open("wb") as file:
            self._book.save(file)

    def _add_table(self, page: str, rows: list[list[Block]]) -> None:
        """Each page repeats the printed headings, and the sheet has those of its first."""
        entries = [row for row in rows if not any("heading" in cell.notes for cell in row)]
        printed = [cell.spelt if len(entries) < len(rows) else "" for cell in rows[0]]
        if not (self._run and self._printed and _are_alike(self._printed, printed)):
            headings = [text or f"column {number}" for number, text in enumerate(printed, 1)]
            self._run, self._printed = self._sheet(headings, entries or rows), printed
        for row in entries:
            if any(cell.spelt for cell in row):
                self._run.add_row(page, row)

    def _sheet(self, headings: list[str], first: list[list[Block]], name: str = "") -> _Sheet:
        """The sheet with a `name` stays last."""
        place = len(self._book.sheetnames) - bool(self._outside)
        return _Sheet(self._book.create_sheet(name or f"Sheet {place + 1}", place), headings, first)


def _are_alike(headings: list[str], others: list[str]) -> bool:
    one, other = (" ".join(each).strip().casefold() for each in (headings, others))
    return len(headings) == len(others) and (not (one and other) or fuzz.ratio(one, other) >= ALIKE)


def _escaped(text: str) -> str:
    """In a workbook's XML, `_x0041_` would stand for A."""
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", legal(text))
