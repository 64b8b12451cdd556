"""A document, with its corrections, as a PAGE, ALTO or text file."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath

from copista.clients.batch.records import Written
from copista.clients.cli.documents import lines_of
from copista.clients.client import Client
from copista.clients.files.images import opened
from copista.clients.formats.member import Member
from copista.clients.formats.model import Block, Format, Line, Page, Word, rectangle
from copista.clients.formats.scans import Scan, is_scan
from copista.clients.formats.source import Source
from copista.clients.formats.writing import SUFFIXES, write_page
from copista.proto import replies

STEM_CHARACTERS = 60
"""So that a name of four-byte characters still fits a file system."""


def download(client: Client, document: str, format: Format) -> tuple[str, bytes]:
    """The file's name and content."""
    layout, written = client.layout(document), Written(client.folder.path)
    with tempfile.TemporaryDirectory() as scratch:
        source = _source(client, layout, Path(scratch))
        given = source.page(written)
        before = {line.id: line for line in given.lines} if given else {}
        lines = {each.id: _line(each, before.get(each.key or "")) for each in lines_of(layout)}
        blocks = tuple(
            Block(
                id=block.key or "",
                kind=block.kind,
                polygon=tuple(block.polygon),
                lines=tuple(lines[each.id] for each in block.lines),
            )
            for block in layout.blocks
        )
        page = Page((layout.width, layout.height), blocks)
        confirmed = {lines[each.id] for each in lines_of(layout) if each.confirmed}
        output, text = (
            write_page(source, page, each, replace=True, written=written, confirmed=confirmed)
            for each in (format, "txt")
        )
    written.add(output.fingerprints | text.fingerprints)
    return source.stem + SUFFIXES[format], output.data


def _source(client: Client, layout: replies.Layout, folder: Path) -> Source:
    client.scan(layout.document, scan := folder / "scan")
    name = PurePosixPath((layout.source or "").replace("\0", ""))
    stem = name.stem.lstrip(".")[:STEM_CHARACTERS] or "page"
    if number := re.search(r"#(\d{1,9})$", name.suffix):
        stem += f"_{int(number[1]):04}"
    with opened(scan, name) as image:
        suffix = name.suffix if is_scan(Member(Path(name))) else f".{image.format}".lower()
    if layout.xml:
        (folder / "source.xml").write_bytes(layout.xml)
    xml = Member(folder / "source.xml") if layout.xml else None
    return Source(stem, Scan(Member(scan.rename(folder / (stem + suffix)))), xml)


def _line(region: replies.Region, old: Line | None) -> Line:
    if old and not _supersedes(region, old):
        return old
    words = tuple(
        Word(
            polygon=rectangle(*word.page_box),
            text=word.text,
            confidence=None if word.confirmed else word.confidence,
        )
        for word in region.words
        if word.page_box
    )
    line = old or Line(polygon=tuple(region.polygon), baseline=tuple(region.baseline))
    return replace(
        line,
        text=region.text,
        confidence=None if region.confirmed or not region.text else region.confidence,
        words=words if " ".join(word.text for word in words) == region.text else (),
    )


def _supersedes(region: replies.Region, old: Line) -> bool:
    """A person's text, with its editorial marks, gives way only to a correction of it."""
    if not old.text or old.standing == "unconfirmed":
        return bool(region.text)
    if region.confirmed:
        return region.text != old.label
    known = {part for word in region.words if word.confirmed for part in word.text.split()}
    return not known <= set(old.label.split())
