"""A document's text: the file that it came with, and what the hand has learned and read since."""

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from copista.clients.formats import tree
from copista.clients.formats.amending import amended, marks_in
from copista.clients.formats.document import Document
from copista.clients.formats.marks import GAP, LACUNA, untagged
from copista.clients.formats.model import Block, Line, Page, Size, Word, rectangle
from copista.clients.formats.provenance import mark
from copista.clients.formats.reading import reader_of
from copista.proto import replies


def lines_of(layout: replies.Layout) -> Iterator[replies.Region]:
    return (line for block in layout.blocks for line in block.lines)


def given_file(layout: replies.Layout, written: Container[str], turn: int) -> Document | None:
    """`turn` is the EXIF orientation of the page's scan."""
    return _read(layout.xml, (layout.width, layout.height), written, turn) if layout.xml else None


def present_page(layout: replies.Layout, given: Document | None) -> Page:
    before = {line.id: line for line in given.page.lines} if given else {}
    cells = {block.id: block.cell for block in given.page.blocks} if given else {}
    blocks = tuple(
        Block(
            id=block.key or "",
            kind=block.kind,
            cell=cells.get(block.key or ""),
            polygon=tuple(block.polygon),
            lines=tuple(_present_line(each, before.get(each.key or "")) for each in block.lines),
        )
        for block in layout.blocks
    )
    return Page((layout.width, layout.height), blocks)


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


def _read(xml: bytes, size: Size, written: Container[str] = (), turn: int = 1) -> Document:
    root = tree.parse(xml, name := "the page's XML")
    return reader_of(root)(root, name, size, written, orientation=turn)


@lru_cache(4)  # An open page asks after every change.
def _marked(xml: bytes, size: Size) -> dict[str, Line]:
    lines = _read(xml, size).page.lines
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
