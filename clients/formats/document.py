"""What the readers and writers of PAGE and ALTO have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import replace
from typing import ClassVar, Literal

from rapidfuzz import fuzz

from copista.clients.files.text import BadFile
from copista.clients.formats.frame import Frame
from copista.clients.formats.marks import plain
from copista.clients.formats.model import Block, Line, Page, Size, Word
from copista.clients.formats.provenance import BASIS, MARK, Evidence, mark, rearranged, settle
from copista.clients.formats.tree import Element, Ids, number

SAME_ROW = 80
"""The likeness, in percent, from which a row of a region's text is a copy of a line's."""


class Document(ABC):
    """A tree read as a page, which remembers the element behind each id."""

    ID: ClassVar[str]
    SIZE: ClassVar[tuple[str, str]]

    def __init__(
        self,
        root: Element,
        source: str,
        size: Size,
        written: Container[str] = (),
        confirm: bool = False,
    ) -> None:
        sheets = root.findall(".//{*}Page")
        if len(sheets) != 1:
            raise BadFile(f"{source}: describes {len(sheets)} pages; export one file for each page")
        self.root, self.sheet, self.source, self.written = root, sheets[0], source, written
        self.confirm = confirm
        self.ids = Ids(root)
        self.elements: dict[str, Element] = {}
        self.words: dict[str, Word] = {}
        self.frame = self._frame(size)
        self.page = Page(size, self._settled(self._blocks()))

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

        given = [line for block in blocks for line in block.lines]
        lines = list(map(settled, given))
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

    def _unsized(self, size: Size) -> Frame:
        return Frame(size)

    def _frame(self, size: Size) -> Frame:
        width, height = (number(self.sheet.get(key)) or 0 for key in self.SIZE)
        if min(width, height) < 1:
            return self._unsized(size)
        if (height, width) == size and width != height:
            raise BadFile(
                f"{self.source}: describes a page of {width:g}×{height:g}, but its image is turned "
                f"to {size[0]}×{size[1]}; turn the image back, or export both again"
            )
        return Frame(size, size[0] / width, size[1] / height)

    def _id(self, element: Element, fallback: str) -> str:
        """An element's own id, unless it has none or shares it."""
        key = str(element.get(self.ID, ""))
        if not key or key in self.elements:
            key = self.ids.new(key or fallback)
        self.elements[key] = element
        return key


def _marks(element: Element, kind: re.Pattern[str]) -> list[str]:
    return kind.findall(" ".join(element.xpath(".//@id | .//@ID | .//@custom")))


def _own_rows(text: str, lines: list[Line]) -> str:
    """The rows of a region's text that do not repeat lines, as they are or before a correction."""
    everything = " ".join(line.text for line in lines)
    typed = [line.text for line in lines if line.standing != "unconfirmed"]
    return "\n".join(
        row
        for row in map(plain, text.splitlines())
        if row
        and f" {row} " not in f" {everything} "
        and not any(fuzz.ratio(row, each) >= SAME_ROW for each in typed)
    )


def kind_of(description: str) -> Literal["body", "margin"]:
    return "margin" if "margin" in description.lower() else "body"


def confidence(text: str | None) -> float | None:
    value = number(text)
    return value if value is not None and 0 <= value <= 1 else None
