"""What the readers of PAGE and ALTO have in common."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import replace
from typing import ClassVar, Literal

from rapidfuzz import fuzz

from copista.clients.formats.coordinates import Frame, baseline_of
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import (
    Block,
    Line,
    Page,
    Size,
    Word,
    bounds,
)
from copista.clients.formats.provenance import (
    BASIS,
    MARK,
    Evidence,
    mark,
    rearranged,
    settle,
)
from copista.clients.formats.tree import Element, Ids, number, stored_as
from copista.learner.text import normalise

SLIVER = 2
"""In pixels. An outline that stays this near its baseline's bounds holds no writing."""
TABLE_SIZE = (10_000, 200)
"""The rows and columns past which a region is not taken for a cell."""
SAME_ROW = 80
"""The likeness, in percent, from which a row of a region's text is a copy of a line's."""


class Document(ABC):
    """A tree read as a page, which remembers the element behind each id."""

    ID: ClassVar[str]
    SIZE: ClassVar[tuple[str, str]]
    ANGLE: ClassVar[str]

    def __init__(
        self,
        root: Element,
        source: str,
        size: Size,
        written: Container[str] = (),
        confirm: bool = False,
        orientation: int = 1,
    ) -> None:
        sheets = root.findall(".//{*}Page")
        if len(sheets) != 1:
            raise BadFile(f"{source}: describes {len(sheets)} pages; export one file for each page")
        self.root, self.sheet, self.source, self.written = root, sheets[0], source, written
        self.confirm = confirm
        self.ids = Ids(root)
        self.elements: dict[str, Element] = {}
        self.words: dict[str, Word] = {}
        self.frame = self._frame(size, orientation)
        self.page = Page(size, self._settled(self._blocks()), stored_as(root))

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """With their text as the file has it."""

    @abstractmethod
    def _is_checked(self, element: Element) -> bool:
        """Whether the file says that a person has checked a line or word."""

    def _has_own_text(self, line: Element) -> bool:
        return True

    def _settled(self, blocks: list[Block]) -> tuple[Block, ...]:
        def settled(line: Line, *more: str) -> Line:
            element = self.elements[line.id]
            checked = self.confirm or self._is_checked(element)
            marks = frozenset((*_marks(element, MARK), *more))
            evidence = Evidence(marks, checked, self._has_own_text(element))
            basis = next(iter(_marks(element, BASIS)), "")
            return settle(replace(line, basis=basis), evidence, self.written)

        given = [self._shaped(line) for block in blocks for line in block.lines]
        lines = list(map(settled, given))
        if any(line.text and line.standing in ("given", "changed") for line in lines):
            for index in rearranged(lines, set(_marks(self.sheet, MARK)), self.written):
                lines[index] = settled(given[index], mark(lines[index].text))
        by_id = {line.id: line for line in lines}
        return tuple(
            replace(
                block,
                lines=tuple(by_id[line.id] for line in block.lines),
                text=_own_rows(block.text, lines),
            )
            for block in blocks
        )

    def _unsized(self, size: Size) -> Size:
        """The size of a page that gives none, in the file's units."""
        return size

    def _frame(self, size: Size, orientation: int) -> Frame:
        width, height = (number(self.sheet.get(key)) or 0 for key in self.SIZE)
        sheet = (width, height) if min(width, height) >= 1 else self._unsized(size)
        return Frame.fitted(size, sheet, orientation)

    def check_fit(self) -> None:
        """Refuse a file whose lines would be looked for in the wrong place, or the wrong way up."""
        (width, height), size = self.frame.sheet, self.frame.size
        if not self.frame.fits:
            turned = Frame(size, (height, width)).fits
            cause = (
                "turned; turn it back" if turned else "cropped, padded or another; use the original"
            )
            raise BadFile(
                f"{self.source}: describes a page of {width:g}×{height:g}, but its image has "
                f"{size[0]}×{size[1]}, so it is {cause}, or export both again"
            )
        if self._quarter_turns(self.sheet) == 2 and not all(x.polygon for x in self.page.lines):
            raise BadFile(f"{self.source}: the page is upside down; turn it, and export both again")

    def _quarter_turns(self, element: Element) -> int:
        """How often an element must be turned clockwise for its writing to be upright."""
        angles = (number(each.get(self.ANGLE)) or 0 for each in (element, *element.iterancestors()))
        return next(filter(None, map(self.frame.quarter_turns, angles)), 0)

    def _shaped(self, line: Line) -> Line:
        """Without an outline that cannot hold its writing, and with the writing's direction."""
        if line.baseline and _is_broken(line):
            line = replace(line, polygon=())
        turns = self._quarter_turns(self.elements[line.id])
        if turns == 2 and line.polygon:
            leftward = line.baseline and line.baseline[0] > line.baseline[-1]
            return line if leftward else replace(line, baseline=baseline_of(line.polygon, turns))
        if turns % 2 == 0 or not (line.polygon or line.baseline):
            return line
        baseline = line.baseline or baseline_of(line.polygon, turns)
        (x0, y0), (x1, y1) = baseline[0], baseline[-1]
        backwards = abs(y1 - y0) > abs(x1 - x0) and (y1 < y0) != (turns == 1)
        return replace(line, baseline=baseline[::-1] if backwards else baseline)

    def _id(self, element: Element, fallback: str) -> str:
        """An element's own id, unless it has none or shares it."""
        key = str(element.get(self.ID, ""))
        if not key or key in self.elements:
            key = self.ids.new(key or fallback)
        self.elements[key] = element
        return key


def _marks(element: Element, kind: re.Pattern[str]) -> list[str]:
    return kind.findall(" ".join(element.xpath(".//@id | .//@ID | .//@custom | .//@PURPOSE")))


def _own_rows(text: str, lines: list[Line]) -> str:
    """The rows of a region's text that do not repeat lines, as they are or before a correction."""
    everything = " ".join(line.text for line in lines)
    typed = [line.text for line in lines if line.standing != "unconfirmed"]
    return "\n".join(
        row
        for row in map(normalise, text.splitlines())
        if row
        and f" {row} " not in f" {everything} "
        and not any(fuzz.ratio(row, each) >= SAME_ROW for each in typed)
    )


def kind_of(description: str) -> Literal["body", "margin"]:
    return "margin" if "margin" in description.lower() else "body"


def cell_at(row: float | None, column: float | None) -> tuple[int, int] | None:
    if row is None or column is None:
        return None
    is_inside = 0 <= row < TABLE_SIZE[0] and 0 <= column < TABLE_SIZE[1]
    return (int(row), int(column)) if is_inside else None


def span_of(rows: float | None, columns: float | None) -> tuple[int, int]:
    return cell_at(max(rows or 1, 1), max(columns or 1, 1)) or (1, 1)


def confidence(text: str | None) -> float | None:
    value = number(text)
    return value if value is not None and 0 <= value <= 1 else None


def _is_broken(line: Line) -> bool:
    """Whether an outline only wraps its baseline, or has collapsed onto a small part of it."""
    outline, baseline = bounds(line.polygon), bounds(line.baseline)
    across, along = (math.dist(box[:2], box[2:]) for box in (outline, baseline))
    wraps = all(
        abs(outer - inner) <= SLIVER for outer, inner in zip(outline, baseline, strict=True)
    )
    return wraps or across < along / 2
