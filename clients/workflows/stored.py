"""A hand's stored pages, with their corrections, as files."""

import io
import re
import tempfile
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import count, groupby
from pathlib import Path, PurePosixPath

import msgspec

from copista.clients.client import Client
from copista.clients.formats import tree
from copista.clients.formats.amending import amended, marks_in
from copista.clients.formats.document import Document
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import opened, suffix_for
from copista.clients.formats.marks import LACUNA, untagged
from copista.clients.formats.model import Block, Format, Line, Page, Size, Word, rectangle
from copista.clients.formats.provenance import mark
from copista.clients.formats.reading import reader_of
from copista.clients.formats.volume import PAGE_VERSION, VolumePage
from copista.clients.formats.writing import Output, write_page
from copista.clients.inputs.files import file_name, folded
from copista.clients.workflows.outputs import Written
from copista.learner.imaging.files import orientation
from copista.learner.text import GAP
from copista.proto import messages, replies
from copista.proto.errors import Refused


@dataclass(frozen=True)
class StoredPage:
    layout: replies.Layout
    image: bytes
    stem: str

    @classmethod
    def fetch(
        cls, client: Client, document: str, stem: str = "", name: str | None = None
    ) -> "StoredPage":
        """`name` is that of one of the document's places; by default the first's."""
        try:
            read_unread(client, document)
            layout = client.layout(document, current=True)
            layout = msgspec.structs.replace(layout, name=name or layout.name)
            return cls(layout, scan_of(client, document), stem or _stem(layout))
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

    def in_volume(self, written: Written) -> VolumePage:
        output = self.write("page", written, PAGE_VERSION)
        pairs = zip(output.page.lines, lines_of(self.layout), strict=True)
        authors = {line.id: region.author for line, region in pairs}
        return VolumePage(
            self.stem,
            self.image_name,
            self.image,
            output.page,
            output.data,
            authors,
            self.layout.turn,
        )


def stored_pages(client: Client, patterns: Iterable[str] = ()) -> dict[str, replies.Summary]:
    """A hand's pages, each by a name of its own: all, or those that match one of `patterns`."""
    pages, taken = {}, set[str]()
    for page in client.documents():
        stem = _stem(page)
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
            page.name or name,
            page.source or name,
            PurePosixPath(page.source or name).name,
        )
        if alias == pattern or fnmatchcase(alias, pattern)
    }:
        return found
    raise Refused("not_found", f"no page matches {pattern!r}; `copista pages list` names them")


def _stem(page: replies.Layout | replies.Summary) -> str:
    """A page's name, or else its file's without the suffix: `book.pdf#3` is `book_0003`."""
    path = PurePosixPath(page.source or "")
    number = re.search(r"#(\d{1,9})$", path.suffix)
    stem = f"{path.stem}_{int(number[1]):04}" if number else path.stem
    return file_name(page.name or stem) or "page"


def scan_of(client: Client, document: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        client.scan(document, file := Path(scratch, "scan"))
        return file.read_bytes()


def read_unread(client: Client, document: str) -> None:
    """Read the lines that have no words yet, as a line that was taught whole has none."""
    unread = [line for line in lines_of(client.layout(document)) if line.legible and not line.words]
    # A line that cannot be read keeps its label, and holds up no other.
    list(client.read_many(messages.Read(target=line.id, **client.head()) for line in unread))


def lines_of(layout: replies.Layout) -> Iterator[replies.Region]:
    return (line for block in layout.blocks for line in block.lines)


def given_file(layout: replies.Layout, written: Container[str], turn: int) -> Document | None:
    """`turn` is the EXIF orientation of the page's scan."""
    return _parsed(layout.xml, (layout.width, layout.height), written, turn) if layout.xml else None


def present_page(layout: replies.Layout, given: Document | None) -> Page:
    before = {line.id: line for line in given.page.lines} if given else {}
    regions = {block.id: block for block in given.page.blocks} if given else {}
    blocks = tuple(
        Block(
            id=block.key or "",
            kind=block.kind,
            cell=block.cell or regions.get(block.key or "", Block()).cell,
            span=regions.get(block.key or "", Block()).span,
            polygon=tuple(block.polygon),
            lines=tuple(_present_line(each, before.get(each.key or "")) for each in block.lines),
        )
        for block in layout.blocks
    )
    return Page((layout.width, layout.height), blocks, layout.name or "")


def marked_lines(layout: replies.Layout) -> dict[str, dict[str, object]]:
    """By id, each line whose file has editorial marks: its text, and what is taught for them."""
    given = _marked(layout.xml, (layout.width, layout.height)) if layout.xml else {}
    return {
        region.id: {"text": untagged(_present_line(region, old)).text, "marks": marks_in(old)}
        for region in lines_of(layout)
        if (old := given.get(region.key or ""))
    }


def _present_line(region: replies.Region, old: Line | None) -> Line:
    """A line as it now stands: `old` itself, or else confirmed unless it holds a guess."""
    words = tuple(_words(region))
    checked = any(word.checked for word in words)
    if old and not checked and (_is_typed(old) or old.label or not region.text):
        return old
    if old and _is_typed(old):
        if (line := amended(old, words)) is old:
            return old
        line = replace(line, standing="confirmed")
    else:
        text = " ".join(word.text for word in words) or region.text
        guessed = not words or any(not word.checked and word.text != GAP for word in words)
        line = replace(
            old or Line(polygon=tuple(region.polygon), baseline=tuple(region.baseline)),
            text=text.replace(GAP, LACUNA),
            confidence=region.confidence if guessed and text else None,
            words=words if all(word.polygon for word in words) else (),
            standing="unconfirmed" if guessed else "confirmed",
        )
    return replace(line, basis=mark(region.label) if region.label else "")


def _parsed(xml: bytes, size: Size, written: Container[str] = (), turn: int = 1) -> Document:
    root = tree.parse(xml, name := "the page's XML")
    return reader_of(root)(root, name, size, written, orientation=turn)


@lru_cache(4)  # An open page asks after every change.
def _marked(xml: bytes, size: Size) -> dict[str, Line]:
    lines = _parsed(xml, size).page.lines
    return {line.id: line for line in lines if _is_typed(line) and marks_in(line)}


def _is_typed(line: Line) -> bool:
    """Whether a file has a person's text for a line, which no reading may replace."""
    return bool(line.text) and line.standing != "unconfirmed"


def _words(region: replies.Region) -> Iterator[Word]:
    """Every word of a line's label, with the hand's guesses in its gaps."""
    read = [
        Word(
            polygon=rectangle(*word.page_box) if word.page_box else (),
            text=text,
            confidence=None if word.confirmed else word.confidence,
            checked=word.confirmed,
        )
        for word in region.words
        for text in word.text.split()
    ]
    outline = [
        text
        for checked, run in groupby(read, lambda word: word.checked)
        for text in ([word.text for word in run] if checked else [GAP])
    ]
    if region.label is None or outline == region.label.split():
        yield from read
    else:  # The reading has no place for some of the label, which is what counts.
        yield from (Word(text=text, checked=text != GAP) for text in region.label.split())
