"""Documents as a sender fetches them."""

from sqlite3 import Connection
from typing import Any

from msgspec.structs import replace

from copista.daemon.journal import hands, ids, readings, regions, targets, traces
from copista.proto import limits, messages, replies, wire


def page(db: Connection, asked: messages.Documents) -> replies.DocumentPage:
    hands.require(db, asked.hand)
    rows = db.execute(
        "SELECT added, id, source, width, height, (SELECT count(*) FROM regions"
        "  WHERE hand = :hand AND document = documents.id AND unit = 'line')"
        " FROM documents WHERE hand = :hand AND added > :after ORDER BY added",
        {"hand": asked.hand, "after": asked.after},
    )
    listed, size = [], 0
    for added, *row in rows:
        listed.append(replies.Summary(*row))
        if (size := size + len(wire.encode(listed[-1]))) >= limits.PAGE_BYTES:
            return replies.DocumentPage(listed, added)
    return replies.DocumentPage(listed, None)


def fetch(db: Connection, asked: messages.Layout) -> replies.Layout:
    changed, xml = _look_up(db, asked, "changed, xml")
    return replace(describe(db, asked.hand, asked.target, changed), xml=xml)


def scan(db: Connection, asked: messages.Scan) -> replies.Chunk:
    (row,) = _look_up(db, asked, "(SELECT rowid FROM scans WHERE digest = scan)")
    with db.blobopen("scans", "data", row, readonly=True) as blob:
        blob.seek(min(asked.offset, len(blob)))
        return replies.Chunk(blob.read(limits.CHUNK_BYTES), len(blob))


def describe(db: Connection, hand: str, document: str, seq: int) -> replies.Layout:
    asked = messages.Layout(document, v=messages.VERSION, id=document, hand=hand)
    source, width, height = _look_up(db, asked, "source, width, height")
    blocks = [
        replies.Block(
            block.id,
            block.shape.key,
            block.shape.kind,
            block.shape.polygon,
            _regions(db, hand, block.id),
        )
        for block in regions.children(db, hand, document)
    ]
    return replies.Layout(
        document=document, seq=seq, source=source, width=width, height=height, blocks=blocks
    )


def _regions(db: Connection, hand: str, parent: str) -> list[replies.Region]:
    described = []
    for region in regions.children(db, hand, parent):
        result = readings.UNREAD
        if target := targets.of_region(region):
            result = readings.present(db, hand, target)
            traces.show(db, hand, region.id)
            result = readings.placed(db, hand, target, result, None, free=False)
        described.append(
            replies.Region(
                id=region.id,
                key=region.shape.key,
                polygon=region.shape.polygon,
                baseline=region.shape.baseline,
                legible=target is not None,
                text=result.text,
                confidence=result.confidence,
                confirmed=result.confirmed,
                words=result.words,
                parts=_regions(db, hand, region.id),
            )
        )
    return described


def _look_up(db: Connection, asked: messages.Layout | messages.Scan, columns: str) -> Any:
    query = f"SELECT {columns} FROM documents WHERE hand = ? AND id = ?"
    if row := db.execute(query, (asked.hand, asked.target)).fetchone():
        return row
    raise ids.unknown(asked, "document", asked.target)
