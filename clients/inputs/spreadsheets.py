"""The `xlsx` and `csv` files that Copista wrote, after people have corrected them."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from copista.clients.formats.csv_writer import unguarded
from copista.clients.formats.document import cell_at
from copista.clients.formats.errors import BadFile
from copista.clients.formats.sheets import read_rows
from copista.clients.formats.tree import number
from copista.clients.inputs.files import MAX_TEXT_BYTES, SHEETS, File, folded
from copista.clients.inputs.text import read_text
from copista.learner.text import inked

MAX_UNZIPPED_BYTES = 1 << 30
HEAD_CHARACTERS = 4096
"""How far into a CSV file its header is looked for."""


class SheetRow(NamedTuple):
    """A row of a page's table, or one of its other lines."""

    place: str
    cells: list[str]


Sheet = tuple[Path, dict[str, list[SheetRow]]]
"""A file, and the rows of each page by that page's name."""


def is_spreadsheet(path: Path) -> bool:
    """Whether a file holds pages' text, and not the labels of images."""
    if path.suffix.lower() != ".csv" or folded(path.name) in SHEETS:
        return path.suffix.lower() == ".xlsx" and not path.name.startswith("~$")  # Excel's lock.
    with path.open(encoding="latin-1") as file:  # A wrong encoding is named when it is read.
        start = file.read(HEAD_CHARACTERS).replace("\0", "").casefold()
    headers = ({*re.findall("[a-z]+", row)} for row in start.splitlines())
    return any({"page", "text"} <= names and "image" not in names for names in headers)


def read_spreadsheet(path: Path) -> dict[str, list[SheetRow]]:
    """The rows of each page, by the page's name."""
    pages = defaultdict(list)
    for page, row in _workbook(path) if path.suffix.lower() == ".xlsx" else _csv(path):
        pages[page].append(row)
    return pages


def _workbook(path: Path) -> Iterator[tuple[str, SheetRow]]:
    has_header = False
    for title, rows in _sheets(path):
        first = None
        for line, values in enumerate(rows, 1):
            place = f"{path}, {title}, row {line}"
            if first is None:
                names = [str(value).strip().casefold() for value in values]
                first = names.index("page") if "page" in names else None
                has_header |= first is not None
            elif any(cells := [_text(value, place) for value in values[first:]]) and cells[0]:
                yield cells[0], SheetRow(place, cells[1:])
    if not has_header:
        raise BadFile(f"{path}: no sheet has the column 'page', as those that Copista writes do")


def _sheets(path: Path) -> list[tuple[str, list[tuple[object, ...]]]]:
    from openpyxl import load_workbook  # It is slow to import.

    file = io.BytesIO(File(path).read(MAX_TEXT_BYTES))
    try:
        if sum(each.file_size for each in zipfile.ZipFile(file).infolist()) > MAX_UNZIPPED_BYTES:
            raise ValueError("it is too large")
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(file, read_only=True)) as book,
        ):
            return [(each.title, list(each.iter_rows(values_only=True))) for each in book]
    except Exception as error:  # openpyxl raises many unrelated types on damaged files.
        raise BadFile(
            f"{path}: not a readable workbook ({error}); save it again as .xlsx"
        ) from None


def _text(value: object, place: str) -> str:
    """A spreadsheet turns `3/4` into a date, from which what was typed cannot be told."""
    if value is None or (isinstance(value, str | int) and not isinstance(value, bool)):
        return inked("" if value is None else str(value))
    raise BadFile(f"{place}: a cell became the value {value}; format it as text, and type it again")


def _csv(path: Path) -> Iterator[tuple[str, SheetRow]]:
    """The file has a row for each cell, and a cell that does not follow the last begins a row."""
    last: tuple[str, int, int] | None = None
    rows: list[tuple[str, SheetRow]] = []
    for each in read_rows(read_text(path), str(path), ("page", "text")):
        if isinstance(each, BadFile):
            raise each
        place, named = each
        page, text = (inked(unguarded(named.get(key, ""))) for key in ("page", "text"))
        if not (cell := cell_at(number(named.get("row")), number(named.get("column")))):
            rows.append((page, SheetRow(place, [text])))
            last = None
            continue
        row, column = cell
        if not (last and last[:2] == (page, row) and last[2] < column):
            rows.append((page, SheetRow(place, [])))
        cells, last = rows[-1][1].cells, (page, row, column)
        cells += [*[""] * (column - 1 - len(cells)), text]
    return iter(rows)
