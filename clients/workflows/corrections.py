"""Teaching back a text file or a spreadsheet that Copista wrote and a person corrected.

Neither says where its lines are, so each row is matched with a row of the stored page.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz, process

from copista.clients.client import Client
from copista.clients.formats.marks import is_ditto
from copista.clients.formats.model import Block, Table
from copista.clients.formats.provenance import cell_fingerprint, text_fingerprint
from copista.clients.inputs.spreadsheets import SheetRow
from copista.clients.workflows.editions import distribute, pair_rows
from copista.clients.workflows.stored import lines_of, present_page, read_unread
from copista.clients.workflows.teach import PlannedLabel, Teacher
from copista.learner.text import inked

LEAST_LIKENESS = 40
"""In percent. A corrected row that is less like every reading is not taken for any."""
LEAD = 5
"""In percent. Out of its order, a row must be so much more like its reading than like another."""

Row = list[Block]
"""The cells of a table's row, or one line as a block. Its lines have the daemon's ids."""


class CorrectedPage:
    def __init__(
        self, teacher: Teacher, document: str, written: Container[str], confirm: bool
    ) -> None:
        """Text in `written` is as Copista wrote it, so it is taught only with `confirm`."""
        self._teacher, self._written = teacher, () if confirm else written
        self._rows = list(_rows(teacher.client, document))

    def from_text(self, text: str, name: str) -> list[PlannedLabel] | None:
        """None if the text does not keep to the page's lines."""
        given = (
            SheetRow(f"{name}, line {number}", list(map(inked, row.split("\t"))))
            for number, row in enumerate(text.splitlines(), 1)
        )
        rows = [row for row in given if any(row.cells)]
        pairs = pair_rows([_spelt(row.cells) for row in rows], self._texts())
        return None if pairs is None else self._lessons(rows, pairs)

    def from_sheet(self, rows: Sequence[SheetRow]) -> list[PlannedLabel]:
        """People sort and filter a sheet, so its rows may come in any order."""
        rows = [row for row in rows if any(row.cells)]
        return self._lessons(rows, _match([_spelt(row.cells) for row in rows], self._texts()))

    def _texts(self) -> list[str]:
        return [_spelt([cell.spelt for cell in row]) for row in self._rows]

    def _lessons(self, rows: Sequence[SheetRow], pairs: Sequence[int | None]) -> list[PlannedLabel]:
        lessons: list[PlannedLabel] = []
        for row, pair in zip(rows, pairs, strict=True):
            whole = _spelt(row.cells)
            if text_fingerprint(whole) in self._written and (pair is None or len(row.cells) > 1):
                continue
            if pair is None:
                self._skip(row, whole, "it fits no line of the page")
                continue
            cells = self._rows[pair]
            if len(cells) == 1 or len(row.cells) == 1:  # Its tabs may have become spaces.
                lines = tuple(line for cell in cells for line in cell.lines)
                cells, row = (
                    [cells[0] if len(cells) == 1 else Block(lines=lines)],
                    row._replace(cells=[whole]),
                )
            # Cells beyond the table's own are the person's notes.
            for cell, text in zip(cells, row.cells, strict=False):
                lessons += self._of_cell(row, cell, text)
        return lessons

    def _of_cell(self, row: SheetRow, cell: Block, text: str) -> Iterator[PlannedLabel]:
        known = cell_fingerprint(cell.cell, text) if cell.cell else text_fingerprint(text)
        is_held = text == cell.spelt and not cell.is_guessed
        # In place of a ditto mark, a sheet has words that are not on the page.
        if is_held or text == cell.spelt == "" or is_ditto(cell):
            return
        if not cell.lines:
            self._skip(row, text, "no line was found there; draw one at the desk")
            return
        if known in self._written:
            return
        readings = [line.text for line in cell.lines]
        shares = [text] if len(readings) == 1 else _shared(text, readings)
        if not shares:
            self._skip(row, text, "it cannot be shared out among the lines there; use the desk")
        for line, share in zip(cell.lines, shares, strict=False):
            if line.text and not share:
                message = f"{row.place}: {line.text!r} stays; remove its line at the desk"
                self._teacher.report.remark(message)
            elif share and (len(shares) == 1 or text_fingerprint(share) not in self._written):
                yield PlannedLabel(row.place, share, "line", line.id)

    def _skip(self, row: SheetRow, text: str, reason: str) -> None:
        self._teacher.report.add(f"{row.place}: {text!r} is not taught, since {reason}")


def _rows(client: Client, document: str) -> Iterator[Row]:
    read_unread(client, document)
    page = present_page(layout := client.layout(document), None)
    regions = iter(lines_of(layout))
    blocks = (
        replace(block, lines=tuple(replace(line, id=next(regions).id) for line in block.lines))
        for block in page.blocks
    )
    for part in replace(page, blocks=tuple(blocks)).body_first:
        if isinstance(part, Table):
            yield from part.rows
        else:
            yield from ([Block(lines=(line,))] for line in part.lines)


def _match(texts: list[str], readings: list[str]) -> list[int | None]:
    """The reading that each text was corrected from, or None where that is in doubt."""
    likeness = process.cdist(texts, readings, scorer=fuzz.ratio)
    in_order = pair_rows(texts, readings) or [None] * len(texts)
    pairs: list[int | None] = []
    for number, (scores, own) in enumerate(zip(likeness, in_order, strict=True)):
        if own is not None and max(scores.max(), likeness[:, own].max()) <= scores[own] + LEAD:
            pairs.append(own)
        elif readings:
            best = int(scores.argmax())
            rivals = [*np.delete(scores, best), *np.delete(likeness[:, best], number)]
            is_clear = scores[best] >= max(LEAST_LIKENESS, max(rivals, default=0) + LEAD)
            pairs.append(best if is_clear or scores[best] == 100 else None)
        else:
            pairs.append(None)
    return pairs


def _shared(text: str, readings: list[str]) -> list[str]:
    """Each line's part of a text, or nothing unless every word has a line."""
    shares = distribute(text, readings)
    placed = {place for share in shares for place in share.places}
    return [" ".join(share.words) for share in shares] if len(placed) == len(text.split()) else []


def _spelt(cells: Sequence[str]) -> str:
    return " ".join(filter(None, cells))
