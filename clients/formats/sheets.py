"""Label sheets, as spreadsheets save them and as people type them.

The `csv` module does not serve, because a transcription may start with a quotation mark: it would
drop the mark, or join that row to the following ones.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import IMAGE_SUFFIX

SEPARATORS = "\t,;|"
QUOTED = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Row:
    place: str
    """The sheet and line, for messages."""
    image: str
    text: str
    page: str = ""


def read_sheet(text: str, name: str) -> Iterator[Row | BadFile]:
    """The rows below the header, without the empty ones."""
    lines = text.split("\n")
    start, separator, header = _find_header(name, lines)
    rows = list(_split("\n".join(lines[start:]) + "\n", separator, start + 1))
    quoting = _quoting(separator, [cells for _, cells in rows])
    for line, typed in rows[1:]:
        place = f"{name}, line {line}"
        cells = [_value(cell, quoting) for cell in typed]
        named = dict(zip(header, cells, strict=False))
        row = Row(place, named.get("image", ""), named.get("text", ""), named.get("page", ""))
        if not (row.image or row.text) or _names(typed) == header:
            continue
        surplus = cells[len(header) :]
        # An empty surplus cell may be a label's own last comma, but no label ends in a tab.
        if any(surplus) or (surplus and separator != "\t"):
            yield BadFile(
                f"{place}: more cells than the header has; "
                f"put quotation marks around a text that holds {separator!r}"
            )
        else:
            yield row


def _find_header(name: str, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's index, the separator that it uses, and its column names."""
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            names = _names(next(_split(line + "\n", separator, 0))[1])
            if "image" in names and "text" in names:
                if names.count("image") + names.count("text") > 2:
                    raise BadFile(
                        f"{name}, line {index + 1}: two columns are named 'image' or 'text'; "
                        "rename the one that is not meant"
                    )
                return index, separator, names
    raise BadFile(
        f"{name}: no header; add a row that names the columns 'image' and 'text', "
        "separated by a tab, comma or semicolon"
    )


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').strip().casefold() for cell in cells]


def _split(text: str, separator: str, line: int) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells as typed. `text` ends with a line feed."""
    end = f"[{separator}\n]"
    quoted, bare = re.compile(f" *{QUOTED.pattern} *{end}"), re.compile(f".*?{end}")
    cells: list[str] = []
    position = 0
    while position < len(text):
        match = quoted.match(text, position)
        # Quotation marks that enclose another image's name belong to two different labels.
        if not match or IMAGE_SUFFIX.search(match[0].partition("\n")[2]):
            match = bare.match(text, position)
        assert match
        cells.append(match[0][:-1])
        position = match.end()
        if match[0].endswith("\n"):
            yield line, cells
            line += 1 + sum(cell.count("\n") for cell in cells)
            cells = []


def _quoting(separator: str, rows: list[list[str]]) -> re.Pattern[str]:
    """What a cell must hold for the quotation marks around it to be the sheet's, not the scribe's.

    Tab-separated files have no rule. A program that quotes does so in every cell, or in every cell
    with certain signs; a sign that stands bare anywhere is not one of them.
    """
    if separator != "\t" or any(cell.startswith('"') for cell in rows[0]):
        return re.compile("")
    bare = "".join(cell for cells in rows for cell in cells if not QUOTED.fullmatch(cell.strip()))
    signs = "".join(sign for sign in ',;"' if sign not in bare)
    return re.compile(f"[\t\n{signs}]")


def _value(cell: str, quoting: re.Pattern[str]) -> str:
    cell = cell.strip()
    if QUOTED.fullmatch(cell) and quoting.search(cell[1:-1]):
        return cell[1:-1].replace('""', '"').strip()
    return cell
