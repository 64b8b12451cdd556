"""Storing a page in a hand."""

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Line, Page
from copista.clients.inputs.files import MAX_TEXT_BYTES
from copista.clients.inputs.source import Source
from copista.proto import messages, replies
from copista.proto.errors import Refused


def store(
    client: Client,
    source: Source,
    page: Page | None,
    *,
    replace: bool = False,
    merge: bool = True,
    leaf: bool = True,
    with_text: bool = False,
) -> replies.Layout:
    """Store a page with its layout. If it has no lines, the daemon finds them.

    With `merge`, the lines that people drew, removed or corrected since stay as they are. A scan
    that the hand has under another name is a further `leaf` of the volume, or else that same page.
    `with_text`, the page shows what people typed in its file, though the hand is not taught that.
    """
    name = page.stored_as if page else None
    if name is None and (leaf or source.folder):
        name = source.within(source.scan.stem).encode(errors="replace").decode()
    xml = source.xml.read(MAX_TEXT_BYTES) if source.xml else None
    try:
        return client.document(
            source.image(),
            _blocks(page, with_text=with_text),
            source=source.name.encode(errors="replace").decode(),
            name=name or None,
            xml=xml,
            replace=replace,
            merge=merge,
        )
    except Refused as refusal:
        raise BadFile(f"{source.name}: {refusal}") from None


def _blocks(page: Page | None, *, with_text: bool = False) -> list[messages.Block] | None:
    """None for a page whose lines are yet to be found."""
    if not (page and any(page.lines)):
        return None
    return [
        messages.Block(
            [_region(line, with_text) for line in b.lines],
            list(b.polygon),
            b.kind,
            b.id or None,
            b.cell,
            list(b.notes),
        )
        for b in page.blocks
    ]


def _region(line: Line, with_text: bool) -> messages.Region:
    words = [
        messages.Region(
            list(word.polygon),
            key=word.id or None,
            parts=[messages.Region(list(g.polygon), key=g.id or None) for g in word.glyphs],
        )
        for word in line.words
    ]
    text = line.typed if with_text and line.standing != "unconfirmed" else ""
    return messages.Region(
        list(line.polygon), list(line.baseline), line.id or None, words, text or None
    )
