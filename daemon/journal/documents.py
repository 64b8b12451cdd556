"""Storing a page, changing its lines, removing it, and fetching it."""

from sqlite3 import Connection
from typing import Any

from msgspec.structs import replace

from copista.daemon.journal import (
    checksums,
    hands,
    ids,
    images,
    labelling,
    labels,
    precedence,
    readings,
    regions,
    removals,
    targets,
)
from copista.daemon.journal.entries import Effect
from copista.daemon.journal.regions import Cutout, CutPage
from copista.proto import limits, messages, replies, wire
from copista.proto.errors import Refused
from copista.proto.replies import Kept


def names(db: Connection, hand: str) -> dict[str, bytes]:
    """A hand's documents, each with the digest of its image file."""
    return dict(db.execute("SELECT id, scan FROM documents WHERE hand = ?", (hand,)))


def store(
    page: messages.Document,
    found: CutPage,
    kept: bool,
    file: bytes,
    scan: bytes | None,
    sender: str | None,
    db: Connection,
    seq: int,
) -> Effect:
    """Store a page whose image file is `scan`, with the digest `file`. Its layout may be `kept`.

    There is no `scan` if the page is known to have a sound one.
    """
    hand, document = page.hand, found.document
    query = "UPDATE documents SET source = ifnull(?, source), xml = ifnull(?, xml)"
    row = (page.source, page.xml, hand, document)
    if not db.execute(f"{query} WHERE hand = ? AND id = ?", row).rowcount:
        if kept or not scan:
            raise Refused("busy", "the page was removed as it came in; send it again")
        db.execute(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (hand, document, seq, seq, page.source, found.width, found.height, file, page.xml),
        )
        db.execute("DELETE FROM discarded WHERE hand = ? AND document = ?", (hand, document))
    if scan:
        images.store_scan(db, file, scan)
        db.execute(
            "UPDATE documents SET scan = ? WHERE hand = ? AND id = ?", (file, hand, document)
        )
        images.sweep_scans(db)
    yielded: list[Kept] = []
    if not kept:
        cutouts, yielded = precedence.merge_layout(db, page, document, found.cutouts, sender)
        _lay_out(db, hand, document, cutouts)
        regions.touch(db, hand, document, seq)
        # An older file would describe another layout.
        db.execute("UPDATE documents SET xml = ? WHERE hand = ? AND id = ?", row[1:])
    present = {region.image for region in regions.within(db, hand, document)}
    is_guarded = precedence.guard(db, page, sender)
    labelled = labelling.on_page(db, hand, document) if page.replace else {}
    former = [
        image
        for image in labelled
        if image not in present and labels.in_force(db, hand, image) and not is_guarded(image)
    ]
    return Effect(labelling.clear(db, seq, page, former, sender), name=document, kept=yielded)


def surroundings(db: Connection, draw: messages.Draw) -> tuple[str, bytes, list[messages.Region]]:
    """The page that is drawn on, its image file, and its lines."""
    document, _ = _destination(db, draw)
    shapes = [each.shape for each in regions.within(db, draw.hand, document) if each.unit == "line"]
    lines = [messages.Region(shape.polygon, shape.baseline) for shape in shapes]
    return document, images.load_scan(db, draw.hand, document), lines


def draw(draw: messages.Draw, found: CutPage, db: Connection, seq: int) -> Effect:
    """Add the line that is alone in the last block that was cut."""
    hand, (document, block) = draw.hand, _destination(db, draw)
    last = max(number for number, cutout in enumerate(found.cutouts) if cutout.unit is None)
    spare, line, *parts = found.cutouts[last:]
    held = regions.within(db, hand, document)
    if not line.crop:
        raise Refused("invalid", "the line holds nothing of the page; check its points")
    if len(held) + len(parts) >= limits.REGIONS:
        raise Refused("too_large", f"a page may have {limits.REGIONS:,} regions")
    if any(regions.find(db, hand, cutout.id) for cutout in (line, *parts)):
        raise Refused("conflict", "the page has a region of that very shape already")
    if draw.before and draw.before not in {each.id for each in held if each.parent == block}:
        raise ids.unknown(draw, f"line in {block or document!r} with the id", draw.before)
    cutouts = [replace(line, parent=block or spare.id), *parts]
    regions.insert_line(db, hand, document, cutouts, draw.before, drawn=seq)
    regions.touch(db, hand, document, seq)
    return Effect([], name=line.id)


def discard(discard: messages.Discard, db: Connection, seq: int) -> Effect:
    hand, target = where = discard.hand, discard.target
    if db.execute("DELETE FROM documents WHERE hand = ? AND id = ?", where).rowcount:
        regions.drop(db, hand, [region.id for region in regions.within(db, hand, target)])
        db.execute("DELETE FROM removals WHERE hand = ? AND document = ?", where)
        db.execute("INSERT INTO discarded VALUES (?, ?)", where)
        images.sweep_scans(db)
        return Effect([])
    line = regions.find(db, hand, target)
    if not line or line.unit != "line":
        raise ids.unknown(discard, "document or line", target)
    gone = removals.remove(db, hand, seq, line, discard.id)
    present = {region.image for region in regions.within(db, hand, line.document)}
    former = dict.fromkeys(each.image for each in gone if each.image and each.image not in present)
    return Effect(labelling.clear(db, seq, discard, former))


def listed(db: Connection, asked: messages.Documents) -> replies.DocumentPage:
    hands.require(db, asked.hand)
    rows = db.execute(
        "SELECT added, id, source, width, height, (SELECT count(*) FROM regions"
        "  WHERE hand = :hand AND document = documents.id AND unit = 'line')"
        " FROM documents WHERE hand = :hand AND added > :after ORDER BY added",
        {"hand": asked.hand, "after": asked.after},
    )
    summaries, size = [], 0
    for added, *row in rows:
        summaries.append(replies.Summary(*row))
        if (size := size + len(wire.encode(summaries[-1]))) >= limits.PAGE_BYTES:
            return replies.DocumentPage(summaries, added)
    return replies.DocumentPage(summaries, None)


def layout(db: Connection, asked: messages.Layout) -> replies.Layout:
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
            readings.note_answered(db, hand, region.id)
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


def _destination(db: Connection, draw: messages.Draw) -> tuple[str, str | None]:
    """The document that a line goes to, and its block unless the page has none."""
    if (block := regions.find(db, draw.hand, draw.target)) and block.unit is None:
        return block.document, block.id
    if draw.target not in names(db, draw.hand):
        raise ids.unknown(draw, "document or block", draw.target)
    follower = regions.find(db, draw.hand, draw.before) if draw.before else None
    if follower and (follower.document, follower.unit) == (draw.target, "line"):
        return draw.target, follower.parent
    blocks = regions.children(db, draw.hand, draw.target)
    return draw.target, blocks[-1].id if blocks else None


def _lay_out(db: Connection, hand: str, document: str, cutouts: list[Cutout]) -> None:
    """A labelled line that nothing takes the place of can come back with a restore."""
    ids = {cutout.id for cutout in cutouts}
    gone = [region for region in regions.within(db, hand, document) if region.id not in ids]
    for line in gone:
        labelled = line.unit == "line" and line.image and labels.in_force(db, hand, line.image)
        if labelled and not precedence.is_replaced(line, cutouts):
            removals.keep(db, hand, line, cause=None)
    for position, cutout in enumerate(cutouts):
        regions.put(db, hand, document, cutout, position)
    regions.drop(db, hand, [region.id for region in gone])
