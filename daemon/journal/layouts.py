"""Documents as a sender fetches them."""

from sqlite3 import Connection
from typing import Any

from msgspec.structs import replace

from copista.daemon.journal import checksums, hands, ids, labels, readings, regions, targets, traces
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


def _regions(
    db: Connection, hand: str, parent: str, changed: int | None = None
) -> list[replies.Region]:
    """`changed` is that of the line, for its parts."""
    described = []
    for region in regions.children(db, hand, parent):
        result, standing, since = readings.UNREAD, None, changed
        if target := targets.of_region(region):
            standing = labels.in_force(db, hand, target.image)
            since = targets.last_change(db, hand, target) if changed is None else changed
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
                parts=_regions(db, hand, region.id, since),
                label=standing and standing.text,
                author=standing and standing.author,
                set_aside=standing and labels.load(db, standing.key).set_aside,
                changed=since or 0,
            )
        )
    return described


def _look_up(db: Connection, asked: messages.Layout | messages.Scan, columns: str) -> Any:
    checksums.verify(db, "documents", "hand = ? AND id = ?", asked.hand, asked.target)
    query = f"SELECT {columns} FROM documents WHERE hand = ? AND id = ?"
    if row := db.execute(query, (asked.hand, asked.target)).fetchone():
        return row
    raise ids.unknown(asked, "document", asked.target)
