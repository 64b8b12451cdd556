"""What the readers and writers of PAGE and ALTO have in common."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import ClassVar, Literal

from copista.clients.files.text import BadFile
from copista.clients.formats.frame import Frame
from copista.clients.formats.model import Block, Page, Size, Word
from copista.clients.formats.provenance import MARK
from copista.clients.formats.tree import Element, Ids, number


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
        self.page = Page(size, tuple(self._blocks()))

    @abstractmethod
    def _blocks(self) -> list[Block]: ...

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


def marks_in(line: Element) -> frozenset[str]:
    return frozenset(MARK.findall(" ".join(line.xpath(".//@id | .//@ID | @custom"))))


def kind_of(description: str) -> Literal["body", "margin"]:
    return "margin" if "margin" in description.lower() else "body"


def confidence(text: str | None) -> float | None:
    value = number(text)
    return value if value is not None and 0 <= value <= 1 else None
