"""Sheets, as spreadsheets save them and as people type them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import IMAGE_SUFFIX

SEPARATORS = "\t,;|"


@dataclass(frozen=True)
class Row:
    place: str
    """The sheet and line, for messages."""
    image: str
    text: str
    page: str = ""


def read_sheet(text: str, name: str) -> Iterator[Row | BadFile]:
    """The rows of a label sheet."""
    for row in read_rows(text, name, ("image", "text")):
        if isinstance(row, BadFile):
            yield row
        else:
            place, named = row
            yield Row(place, named.get("image", ""), named.get("text", ""), named.get("page", ""))


def read_rows(
    text: str, name: str, needed: tuple[str, str]
) -> Iterator[tuple[str, dict[str, str]] | BadFile]:
    """The place and the cells of each row below the header, without the empty ones."""
    lines = [line + "\n" for line in text.split("\n")]
    start, separator, header = _find_header(name, lines, needed)
    for number, cells in _records(lines, start, separator):
        place, named = f"{name}, line {number}", dict(zip(header, cells, strict=False))
        if not any(map(named.get, needed)) or _names(cells) == header:
            continue
        surplus = cells[len(header) :]
        # An empty surplus cell may be a label's own last comma, but no label ends in a tab.
        if any(surplus) or (surplus and separator != "\t"):
            yield BadFile(
                f"{place}: more cells than the header has; "
                f"put quotation marks around a text that holds {separator!r}"
            )
        else:
            yield place, named


def _find_header(
    name: str, lines: list[str], needed: tuple[str, str]
) -> tuple[int, str, list[str]]:
    """The header's index, the separator that it uses, and its column names."""
    one, other = needed
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            names = _names(_record([line], 0, separator)[0] or line.split(separator))
            if set(needed) <= set(names):
                if sum(map(names.count, needed)) > 2:
                    raise BadFile(
                        f"{name}, line {index + 1}: two columns are named {one!r} or {other!r}; "
                        "rename the one that is not meant"
                    )
                return index, separator, names
    raise BadFile(
        f"{name}: no header; add a row that names the columns {one!r} and {other!r}, "
        "separated by a tab, comma or semicolon"
    )


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').strip().casefold() for cell in cells]


def _records(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row from `start` on."""
    signs = _quoted_signs(lines[start:]) if separator == "\t" else None
    while start < len(lines):
        cells, length = _record(lines, start, separator)
        typed = lines[start].split(separator)
        if not cells or (length == 1 and len(cells) == len(typed)):
            cells = [_value(cell.strip(), signs) for cell in typed]
        yield start + 1, [cell.strip() for cell in cells]
        start += length


def _record(lines: list[str], start: int, separator: str) -> tuple[list[str], int]:
    """A row's cells and its number of lines. No cells where its quotation marks are a scribe's."""
    rest = (lines[index] for index in range(start, len(lines)))
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        cells = next(reader)
        # Quotation marks that enclose another image's name belong to two different labels.
        if not any(IMAGE_SUFFIX.search(cell.partition("\n")[2]) for cell in cells):
            return cells, reader.line_num
    return [], 1


def _quoted_signs(lines: list[str]) -> set[str] | None:
    """The signs for which a tab-separated sheet quotes a cell, or None if it may quote any.

    Such files have no rule. A program that quotes does so in every cell, or in every cell with
    certain signs; a sign that stands bare anywhere is not one of them.
    """
    if any(cell.startswith('"') for cell in lines[0].split("\t")):
        return None
    cells = (cell.strip() for line in lines for cell in line.split("\t"))
    return set(',;"').difference(*(cell for cell in cells if _value(cell, None) == cell))


def _value(cell: str, signs: set[str] | None) -> str:
    """A cell without the quotation marks that are the sheet's own."""
    cells, _ = _record([cell], 0, "\t") if cell.startswith('"') else ([], 1)
    return cells[0] if cells and (signs is None or signs.intersection(cells[0])) else cell
