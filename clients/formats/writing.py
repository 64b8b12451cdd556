"""A transcribed page as the bytes of a PAGE, ALTO or text file."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from lxml import etree

from copista.clients.formats import tree
from copista.clients.formats.alto_writer import AltoWriter, blank_alto
from copista.clients.formats.document import Document
from copista.clients.formats.marks import untagged
from copista.clients.formats.model import Block, Format, Line, Page, Table, bounds
from copista.clients.formats.page_reader import PageDocument
from copista.clients.formats.page_writer import PageWriter, blank_page
from copista.clients.formats.provenance import (
    cell_fingerprint,
    fingerprints,
    id_for,
    text_fingerprint,
)
from copista.clients.formats.reading import reader_of
from copista.clients.formats.xml_writer import Writer
from copista.learner.text import normalise

SUFFIXES: dict[Format, str] = {"page": ".xml", "alto": ".xml", "txt": ".txt"}


class Origin(Protocol):
    """Where a page came from: files, or a hand's document."""

    @property
    def name(self) -> str: ...

    @property
    def image_name(self) -> str: ...

    def document(self) -> Document | None: ...


@dataclass(frozen=True)
class Output:
    data: bytes
    page: Page
    """As it was written: each line has its id and its standing."""
    fingerprints: frozenset[str]
    """Of the lines that Copista wrote, for the record of what it wrote."""


def write_page(source: Origin, page: Page, format: Format, *, version: str = "") -> Output:
    """A page as a file. Its lines, with their order, outlines and text, are those of `page`.

    If the source has XML of that format, all else in it is kept. A schema `version` is asked
    for by a file that goes to other tools, so XML that they would misread is then written anew.
    """
    given = source.document()
    before = {line.id: line for line in given.page.lines} if given else {}
    rows = {block.id: block for block in given.page.blocks if block.text} if given else {}
    ids = tree.Ids(given.root if given else None)
    is_merged = given and tree.kind(given.root) == format and _has_same_blocks(page, given.page)
    is_merged = given and is_merged and (not version or _travels(given, version))

    def named(line: Line) -> Line:
        """So that a line has one id in every format."""
        return line if line.id else dataclasses.replace(line, id=ids.new(id_for(line, "line")))

    def spelt(line: Line) -> Line:
        """Only PAGE has tags. A line that stays in its own file stays as it is."""
        if line != before.get(line.id):
            line = dataclasses.replace(line, text=normalise(tree.legal(line.text)))
        stays = is_merged and _says_the_same(line, before.get(line.id))
        line = line if stays or format == "page" else untagged(line)
        return line if line.text or stays else dataclasses.replace(line, standing="given")

    blocks = [
        dataclasses.replace(
            block,
            lines=tuple(named(spelt(line)) for line in block.lines),
            text=rows.pop(block.id, Block()).text,
        )
        for block in page.blocks
    ]
    blocks += [dataclasses.replace(block, lines=()) for block in rows.values()]
    ours = [line for block in blocks for line in block.lines if line.standing == "unconfirmed"]
    # Another tool can turn our XML into plain text, which must be known as ours too.
    record = {text_fingerprint(line.text) for line in ours}
    record |= {cell_fingerprint(b.cell, b.spelt) for b in blocks if b.cell and b.is_guessed}
    page = dataclasses.replace(page, blocks=tuple(blocks))
    if format == "txt":  # XML keeps its own order, and marks its margins.
        paragraphs = [list(_rows(part)) for part in page.body_first]
        # A row of short cells is known only as a whole.
        record.update(text_fingerprint(row) for rows in paragraphs for row, our in rows if our)
        texts = ("".join(f"{row}\n" for row, _ in rows if row) for rows in paragraphs)
        return Output("\n".join(filter(None, texts)).encode(), page, frozenset(record))

    if given and is_merged:
        root, turn = given.root, given.frame.turn or 1
        _merge(_writer(given), blocks, before)
    else:
        root, turn = _new(source, page, format, version), 1
    if page.stored_as is not None:
        tree.mark_stored(root, page.stored_as)
    # A person's text stays theirs in their own file, even if Copista reads the same.
    theirs = {(old.id, old.text) for old in before.values() if old.standing != "unconfirmed"}
    result = _document(root, source, page, turn)
    for line in (*result.page.lines, *ours):
        if line.standing == "unconfirmed" and (line.id, line.text) not in theirs:
            record |= fingerprints(line, line.text)
    return Output(tree.serialise(root), page, frozenset(record))


def suffixes(formats: Collection[str]) -> dict[Format, str]:
    """Those of the `formats` that give a file for each page. PAGE and ALTO need two names."""
    own = {format: suffix for format, suffix in SUFFIXES.items() if format in formats}
    if "page" in own and "alto" in own:
        own["alto"] = ".alto.xml"
    return own


def with_image(xml: bytes, name: str, number: int | None = None) -> bytes:
    """A PAGE or ALTO file that calls its image by another name, and gives a stored page's place."""
    tree.name_image(root := tree.parse(xml, name), name)
    if number:
        tree.number_stored(root, number)
    return tree.serialise(root)


def _rows(part: Block | Table) -> Iterator[tuple[str, bool]]:
    """Each row of plain text, with tabs between cells, and whether any of it is Copista's."""
    if isinstance(part, Block):
        yield from ((line.text, line.standing == "unconfirmed") for line in part.rows)
        return
    for row in part.rows:
        yield "\t".join(cell.spelt for cell in row).rstrip(), any(cell.is_guessed for cell in row)


def _document(root: tree.Element, source: Origin, page: Page, turn: int = 1) -> Document:
    return reader_of(root)(root, source.name, page.size, orientation=turn)


def _writer(document: Document) -> Writer:
    return PageWriter(document) if isinstance(document, PageDocument) else AltoWriter(document)


def _new(source: Origin, page: Page, format: Format, version: str) -> tree.Element:
    image, size = source.image_name, page.size
    root = blank_page(image, size, version) if format == "page" else blank_alto(image, size)
    _writer(_document(root, source, page)).add_blocks(page.blocks)
    etree.indent(root)
    return root


def _has_same_blocks(page: Page, given: Page) -> bool:
    """If people have regrouped a page's lines, its file's regions and table no longer hold."""
    known = {block.id for block in given.blocks}
    ours, theirs = (
        [(b.id, b.cell) for b in each.blocks if b.id in known or b.cell] for each in (page, given)
    )
    return ours == theirs or not any(given.lines) or not any(cell for _, cell in ours + theirs)


def _travels(given: Document, version: str) -> bool:
    """eScriptorium reads no line in a nested region, and no tool turns XML with its image."""
    nested = given.sheet.xpath("*/*//*[local-name()='TextLine']")
    return version in given.root.tag and not (nested or given.frame.turn)


def _says_the_same(line: Line, old: Line | None) -> bool:
    return old is not None and old == dataclasses.replace(
        line, polygon=old.polygon, baseline=old.baseline
    )


def _merge(writer: Writer, blocks: Sequence[Block], before: dict[str, Line]) -> None:
    """Make the file's lines those of `blocks`."""
    elements, given = writer.document.elements, writer.document.page
    for key in before.keys() - {line.id for block in blocks for line in block.lines}:
        elements[key].getparent().remove(elements[key])
    held: dict[str, list[Line]] = {block.id: [] for block in given.blocks}
    new = []
    for block in blocks:
        # Lines that Copista found go into the regions of a file that has no lines of its own.
        homes = [block if block.id in held or before else _home(x, given) for x in block.lines]
        homeless: list[Line] = []
        for line, home in zip(block.lines, homes, strict=True):
            (held[home.id] if home and home.id in held else homeless).append(line)
        if homeless:
            new.append(dataclasses.replace(block, lines=tuple(homeless), text=""))
    for block in given.blocks:
        writer.put_lines(elements[block.id], held[block.id], [line.id for line in block.lines])
    writer.add_blocks(new)
    for line in (line for block in blocks for line in block.lines if line.id in before):
        old = before[line.id]
        if (line.polygon, line.baseline) != (old.polygon, old.baseline):
            writer.reshape(line)
        if not _says_the_same(line, old):
            writer.rewrite(line)
    writer.finish()


def _home(line: Line, page: Page) -> Block | None:
    """The smallest given block around the middle of a line that Copista found."""
    x0, y0, x1, y1 = bounds(line.polygon or line.baseline)
    around = []
    for block in page.blocks:
        left, top, right, bottom = bounds(block.polygon)
        if left < (x0 + x1) / 2 < right and top < (y0 + y1) / 2 < bottom:
            around.append(((right - left) * (bottom - top), block))
    return min(around, key=lambda pair: pair[0])[1] if around else None
