"""A hand's stored pages, with their corrections, as files."""

import io
import re
import tempfile
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from copista.clients.batch.records import Written
from copista.clients.client import Client
from copista.clients.files.images import opened, suffix_for
from copista.clients.formats.document import Document
from copista.clients.formats.model import Format
from copista.clients.formats.writing import Output, write_page
from copista.clients.workflows.transcripts import given_file, lines_of, present_page
from copista.learner.imaging.files import orientation
from copista.proto import messages, replies

STEM_BYTES = 200
"""So that a name still fits a file system."""


@dataclass(frozen=True)
class StoredPage:
    layout: replies.Layout
    image: bytes
    stem: str

    @classmethod
    def fetch(cls, client: Client, document: str) -> "StoredPage":
        read_unread(client, document)
        layout = client.layout(document)
        return cls(layout, scan_of(client, document), stem_of(layout.source))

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

    def write(self, format: Format, written: Written) -> Output:
        """The page as a file, whose unconfirmed lines go on the record."""
        given = self.document(written)
        page = present_page(self.layout, given)
        confirmed = {line for line in page.lines if line.standing == "confirmed"}
        confirmed.difference_update(given.page.lines if given else ())
        output = write_page(self, page, format, replace=True, written=written, confirmed=confirmed)
        written.add(output.fingerprints)
        return output


def stem_of(source: str | None) -> str:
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
