"""A hand's stored pages, with their corrections, as files."""

import io
import re
import tempfile
from collections.abc import Container, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path, PurePosixPath

from copista.clients.client import Client
from copista.clients.formats.document import Document
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import opened, suffix_for
from copista.clients.formats.model import Format
from copista.clients.formats.volume import PAGE_VERSION, Folio
from copista.clients.formats.writing import Output, write_page
from copista.clients.inputs.folders import folded
from copista.clients.workflows.outputs import Written
from copista.clients.workflows.transcripts import given_file, lines_of, present_page
from copista.learner.imaging.files import orientation
from copista.proto import messages, replies
from copista.proto.errors import Refused

STEM_BYTES = 200
"""So that a name still fits a file system."""


@dataclass(frozen=True)
class StoredPage:
    layout: replies.Layout
    image: bytes
    stem: str

    @classmethod
    def fetch(cls, client: Client, document: str, stem: str = "") -> "StoredPage":
        try:
            read_unread(client, document)
            layout = client.layout(document, current=True)
            return cls(layout, scan_of(client, document), stem or _stem(layout.source))
        except Refused as refusal:
            raise BadFile(f"{stem or document}: {refusal}") from None

    @property
    def name(self) -> str:
        return self.layout.source or self.layout.document

    @property
    def image_name(self) -> str:
        with opened(io.BytesIO(self.image), self.name) as image:
            return self.stem + suffix_for(image, PurePosixPath(self.name).suffix)

    def document(self, written: Container[str]) -> Document | None:
        with opened(io.BytesIO(self.image), self.name) as image:
            turn = orientation(image)
        return given_file(self.layout, written, turn)

    def write(self, format: Format, written: Written, version: str = "") -> Output:
        """The page as a file, whose unconfirmed lines go on the record."""
        given = self.document(written)
        page = present_page(self.layout, given)
        confirmed = {line for line in page.lines if line.standing == "confirmed"}
        confirmed.difference_update(given.page.lines if given else ())
        output = write_page(
            self, page, format, replace=True, written=written, confirmed=confirmed, version=version
        )
        written.add(output.fingerprints)
        return output

    def folio(self, written: Written) -> Folio:
        output = self.write("page", written, PAGE_VERSION)
        pairs = zip(output.page.lines, lines_of(self.layout), strict=True)
        authors = {line.id: region.author for line, region in pairs}
        return Folio(self.stem, self.image_name, self.image, output.page, output.data, authors)


def stored_pages(client: Client, patterns: Iterable[str] = ()) -> dict[str, replies.Summary]:
    """A hand's pages, each by a name of its own: all, or those that match one of `patterns`."""
    pages, taken = {}, set[str]()
    for page in client.documents():
        stem = _stem(page.source)
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if folded(name) not in taken)
        pages[name] = page
        taken.add(folded(name))
    chosen = set().union(*(_matching(pages, pattern) for pattern in patterns))
    return {name: page for name, page in pages.items() if name in chosen} or pages


def _matching(pages: dict[str, replies.Summary], pattern: str) -> set[str]:
    """A page's own name means that page alone."""
    if pattern in pages:
        return {pattern}
    if found := {
        name
        for name, page in pages.items()
        for alias in (
            name,
            page.document,
            page.source or name,
            PurePosixPath(page.source or name).name,
        )
        if alias == pattern or fnmatchcase(alias, pattern)
    }:
        return found
    raise Refused("not_found", f"no page matches {pattern!r}; `copista pages list` names them")


def _stem(source: str | None) -> str:
    """A file name without its suffix. The page `book.pdf#3` is `book_0003`."""
    path = PurePosixPath((source or "").replace("\0", ""))
    stem = path.stem.lstrip(".").encode()[:STEM_BYTES].decode(errors="ignore") or "page"
    number = re.search(r"#(\d{1,9})$", path.suffix)
    return f"{stem}_{int(number[1]):04}" if number else stem


def scan_of(client: Client, document: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        client.scan(document, file := Path(scratch, "scan"))
        return file.read_bytes()


def read_unread(client: Client, document: str) -> None:
    """Read the lines that have no words yet, as a line that was taught whole has none."""
    unread = [line for line in lines_of(client.layout(document)) if line.legible and not line.words]
    # A line that cannot be read keeps its label, and holds up no other.
    list(client.read_many(messages.Read(target=line.id, **client.head()) for line in unread))
