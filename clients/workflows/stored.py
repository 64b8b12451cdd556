"""A hand's stored pages, with their corrections, as files."""

import io
import re
import tempfile
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import msgspec

from copista.clients.client import Client
from copista.clients.formats.document import Document
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import opened, suffix_for
from copista.clients.formats.marks import LACUNA, retyped
from copista.clients.formats.model import Block, Line, Page, Word, rectangle
from copista.clients.formats.provenance import mark
from copista.clients.formats.reading import read_xml
from copista.clients.inputs.files import file_name, folded
from copista.clients.inputs.naming import unused
from copista.clients.workflows.written import Written
from copista.learner.imaging.files import orientation
from copista.learner.text import GAP
from copista.proto import messages, replies
from copista.proto.errors import Refused


@dataclass(frozen=True)
class StoredPage:
    layout: replies.Layout
    image: bytes
    stem: str
    written: Container[str] = ()
    called: str = ""
    """What a file calls its image, if that is not named after the stem."""

    @classmethod
    def fetch(
        cls, client: Client, written: Written, document: str, stem: str, name: str | None = None
    ) -> "StoredPage":
        """`name` is that of one of the document's places; by default the first's."""
        try:
            read_unread(client, document)
            layout = client.layout(document, current=True)
            layout = msgspec.structs.replace(layout, name=name or layout.name)
            return cls(layout, scan_of(client, document), stem, written.of(lambda: document))
        except Refused as refusal:
            raise BadFile(f"{stem}: {refusal}") from None

    @property
    def name(self) -> str:
        return self.layout.source or self.layout.document

    @property
    def image_name(self) -> str:
        with opened(io.BytesIO(self.image), self.name) as image:
            return self.called or PurePosixPath(self.stem).name + suffix_for(
                image, PurePosixPath(self.name).suffix
            )

    def document(self) -> Document | None:
        if not self.layout.xml:
            return None
        with opened(io.BytesIO(self.image), self.name) as image:
            turn = orientation(image)
        size = self.layout.width, self.layout.height
        return read_xml(self.layout.xml, size, self.written, turn)

    def page(self) -> Page:
        return present_page(self.layout, self.document())

    def damage(self) -> list[str]:
        """A sentence for each line whose label is damaged, and is written as a gap."""
        return [
            f"{self.stem}, line {number}: written as a gap, since {line.set_aside.message}"
            for number, line in enumerate(lines_of(self.layout), 1)
            if line.text == GAP and line.set_aside
        ]


def stored_pages(client: Client, patterns: Iterable[str] = ()) -> dict[str, replies.Summary]:
    """A hand's pages, each by a name of its own: all, or those that match one of `patterns`."""
    pages, taken = {}, set[str]()
    for page in client.documents():
        name = unused(_stem(page), taken)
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
            PurePosixPath(name).name,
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
    return "/".join(filter(None, map(file_name, (page.name or stem).split("/")))) or "page"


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


def present_page(layout: replies.Layout, given: Document | None) -> Page:
    """A page as the daemon has it. The `given` XML adds only ids, spans, tags and given words."""
    before = {line.id: line for line in given.page.lines} if given else {}
    regions = {block.id: block for block in given.page.blocks} if given else {}
    blocks = tuple(
        Block(
            id=block.key or "",
            kind=block.kind,
            cell=block.cell or regions.get(block.key or "", Block()).cell,
            span=regions.get(block.key or "", Block()).span,
            notes=tuple(block.notes),
            polygon=tuple(block.polygon),
            lines=tuple(_line(each, before.pop(each.key or "", Line())) for each in block.lines),
        )
        for block in layout.blocks
    )
    return Page((layout.width, layout.height), blocks, layout.name or "", layout.turn)


def _line(region: replies.Region, old: Line) -> Line:
    """`old` is the line that the page's XML has, if any."""
    line = replace(old, polygon=tuple(region.polygon), baseline=tuple(region.baseline))
    line = replace(line, author=region.author)
    is_typed = bool(old.text) and old.standing != "unconfirmed"
    # The daemon has no text for a line that it cannot cut, or that a program sent without its own.
    is_untouched = not (region.changed or region.imported) and line == old
    is_unheld = is_untouched or not region.legible
    if is_typed and (is_unheld or region.text == old.typed):
        return line
    line = retyped(line, " ".join(region.text.replace(GAP, LACUNA).split()))
    guessed = not (region.confirmed or region.imported)
    words = [(word, word.page_box) for word in region.words for _ in word.text.split()]
    if region.text == region.label and not words:  # It has gaps, and no reading fits it.
        guessed = region.text == GAP
    return replace(
        line,
        words=tuple(
            Word(
                polygon=rectangle(*box) if box else (),
                text=text,
                confidence=word.confidence if guessed and not word.confirmed else None,
                checked=word.confirmed,
            )
            for (word, box), text in zip(words, line.text.split(), strict=False)
        ),
        confidence=region.confidence if guessed and region.words else None,
        standing="unconfirmed"
        if guessed
        else "changed"
        if region.imported and not region.confirmed
        else "confirmed",
        basis=mark(region.label) if region.label else "",
    )
