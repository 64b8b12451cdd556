"""A volume as a spreadsheet, with a row for each line or table cell."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from copista.clients.formats.marks import untagged
from copista.clients.formats.model import Block, Line
from copista.clients.formats.volume import Add, VolumePage

HEADER = ("page", "line", "row", "column", "text", "confidence", "confirmed", "author")
FORMULA = re.compile(r"""((?:^|;)[\s"]*)(?='*[-=+@])""")
"""Where a spreadsheet would begin a formula, unless an apostrophe comes first. In Spanish, French
or German it parts cells at each semicolon."""
CODES = re.compile("[\x00-\x1f\x7f-\x9f]")


@contextmanager
def writer(path: Path, title: str) -> Iterator[Add]:
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        (sheet := csv.writer(file)).writerow(HEADER)
        yield lambda folio: sheet.writerows(map(guarded, row) for row in _rows(folio))


def guarded(cell: str) -> str:
    """A cell's text in a form that no spreadsheet computes, and no terminal obeys.

    >>> guarded("=a;=1+1;x")
    "'=a;'=1+1;x"
    """
    return FORMULA.sub(r"\1'", CODES.sub(" ", cell))


def unguarded(cell: str) -> str:
    return re.sub(f"{FORMULA.pattern}'", r"\1", cell)


def _rows(folio: VolumePage) -> Iterator[list[str]]:
    for block in folio.page.blocks:
        for group in [block.rows] if block.cell else ([line] for line in block.rows):
            yield _row(folio, block, group)


def _row(folio: VolumePage, block: Block, lines: Sequence[Line]) -> list[str]:
    chances = [w.confidence for line in lines for w in line.words if w.confidence is not None]
    chances = chances or [line.confidence for line in lines if line.confidence is not None]
    authors = dict.fromkeys(line.author for line in lines)
    return [
        folio.stem,
        " ".join(line.id for line in lines if line.id),
        *([str(index + 1) for index in block.cell] if block.cell else ["", ""]),
        " ".join(untagged(line).text for line in lines if line.text),
        f"{fmean(chances):.2f}" if chances else "",
        _confirmed([line for line in lines if line.text]),
        ", ".join(filter(None, authors)),
    ]


def _confirmed(lines: Sequence[Line]) -> str:
    typed = [line.standing != "unconfirmed" for line in lines]
    if typed and all(typed):
        return "yes"
    return "partly" if any(typed) or any(w.checked for line in lines for w in line.words) else "no"
