"""A page that was found: where its image, its XML and its edition are."""

import copy
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from copista.clients.formats import tree
from copista.clients.formats.document import Document
from copista.clients.formats.marks import fates, label_of
from copista.clients.formats.model import Page, Size
from copista.clients.formats.provenance import without_ours
from copista.clients.formats.reading import reader_of
from copista.clients.inputs.files import File
from copista.clients.inputs.scans import Scan
from copista.clients.inputs.text import decode_text
from copista.learner.text import GAP

MAX_EDITION_BYTES = 256 << 10


@dataclass(frozen=True)
class Source:
    """It holds no content, but reads its files when it is asked. That raises BadFile."""

    stem: str
    scan: Scan
    xml: File | None = None
    txt: File | None = None
    folder: str = ""
    """Where it lies below the path that was given, as in `box/1850`. Outputs mirror this."""
    written: Container[str] = field(default=(), compare=False)
    """The fingerprints of the lines that Copista has written for its scan."""

    @property
    def name(self) -> str:
        return str(self.xml or self.scan)

    def within(self, name: str) -> str:
        """A file's name, after the page's folders."""
        return f"{self.folder}/{name}" if self.folder else name

    @property
    def paths(self) -> frozenset[Path]:
        """The files on disk that it reads."""
        return frozenset(file.path for file in (self.scan.file, self.xml, self.txt) if file)

    @property
    def embedded(self) -> bool:
        """Whether the image is a page of a TIFF or PDF, with no file of its own."""
        return bool(self.scan.number)

    @property
    def image_name(self) -> str:
        return self.scan.file_name(self.stem)

    def image(self) -> bytes:
        return self.scan.image()

    def size(self) -> Size:
        return self.scan.size()

    def document(self, confirm: bool = False) -> Document | None:
        if self.xml is None:
            return None
        root = self.xml.xml()
        size, orientation = self.size(), self.scan.orientation()
        document = reader_of(root)(root, self.name, size, self.written, confirm, orientation)
        document.check_fit()
        return document

    def page(self, confirm: bool = False) -> Page | None:
        """The XML's layout and text. `confirm` vouches for all of it that Copista wrote."""
        document = self.document(confirm)
        return document.page if document else None

    def text(self) -> str:
        """The text file beside the scan, as it is."""
        return decode_text(self.txt.read(MAX_EDITION_BYTES), str(self.txt)) if self.txt else ""

    def edition(self, confirm: bool = False) -> str | None:
        """The text beside the scan, without editorial marks. Copista's own lines are gaps."""
        if self.txt is None:
            return None
        text = without_ours(self.text(), () if confirm else self.written)
        kept = [line for line in "".join(fates(text)).split("\n") if line.strip()]
        labels = [label_of(line) for line in kept]
        return "\n".join(label or GAP for label in labels) if any(labels) else ""


@dataclass(frozen=True, kw_only=True)
class AltoPage(File):
    """One page of an ALTO file of several, as a file of its own that names that page's image."""

    number: int
    """From 1."""
    image: str = ""

    def __str__(self) -> str:
        return f"{super().__str__()}#{self.number}"

    def read(self, limit: int) -> bytes:
        root = tree.parse(_split(super().read(limit))[self.number - 1], str(self))
        tree.name_image(root, self.image)
        return tree.serialise(root)


@lru_cache(1)
def _split(data: bytes) -> list[bytes]:
    root = tree.parse(data, "")
    pages = root.findall("{*}Layout/{*}Page")
    layout = pages[0].getparent()
    for page in pages:
        layout.remove(page)
    files = []
    for page in pages:
        single = copy.deepcopy(root)
        single.find("{*}Layout").append(page)
        files.append(tree.serialise(single))
    return files
