"""Storing a page in a hand."""

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Line, Page
from copista.clients.inputs.files import MAX_TEXT_BYTES
from copista.clients.inputs.source import Source
from copista.proto import messages, replies
from copista.proto.errors import Refused


def store(
    client: Client, source: Source, page: Page | None, *, replace: bool = False, merge: bool = True
) -> replies.Layout:
    """Store a page with its layout. If it has no lines, the daemon finds them.

    With `merge`, the lines that people drew, removed or corrected since stay as they are.
    """
    blocks = None
    if page and any(page.lines):
        blocks = [
            messages.Block(list(map(_region, b.lines)), list(b.polygon), b.kind, b.id or None)
            for b in page.blocks
        ]
    name = source.name.encode(errors="replace").decode()
    xml = source.xml.read(MAX_TEXT_BYTES) if source.xml else None
    try:
        return client.document(
            source.image(), blocks, source=name, xml=xml, replace=replace, merge=merge
        )
    except Refused as refusal:
        raise BadFile(f"{source.name}: {refusal}") from None


def _region(line: Line) -> messages.Region:
    words = [
        messages.Region(
            list(word.polygon),
            key=word.id or None,
            parts=[messages.Region(list(g.polygon), key=g.id or None) for g in word.glyphs],
        )
        for word in line.words
    ]
    return messages.Region(list(line.polygon), list(line.baseline), line.id or None, words)
