"""Entries that store a page, change its lines, or remove it."""

from sqlite3 import Connection

from msgspec.structs import replace

from copista.daemon.journal import ids, images, labelling, regions
from copista.daemon.journal.entries import Effect
from copista.daemon.survey import Survey
from copista.proto import limits, messages
from copista.proto.errors import Refused


def names(db: Connection, hand: str) -> set[str]:
    return {id for (id,) in db.execute("SELECT id FROM documents WHERE hand = ?", (hand,))}


def store(
    page: messages.Document,
    found: Survey,
    kept: bool,
    file: bytes,
    scan: bytes,
    db: Connection,
    seq: int,
) -> Effect:
    """Store a page whose image file is `scan`, with the digest `file`. Its layout may be `kept`."""
    hand, document = page.hand, found.document
    query = "UPDATE documents SET source = ifnull(?, source), xml = ifnull(?, xml)"
    row = (page.source, page.xml, hand, document)
    if not db.execute(f"{query} WHERE hand = ? AND id = ?", row).rowcount:
        if kept:
            raise Refused("busy", "the page was removed as it came in; send it again")
        db.execute("INSERT OR IGNORE INTO scans VALUES (?, ?)", (file, scan))
        db.execute(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (hand, document, seq, seq, page.source, found.width, found.height, file, page.xml),
        )
    if not kept:
        gone = {region.id for region in regions.within(db, hand, document)}
        for position, plot in enumerate(found.plots):
            regions.put(db, hand, document, plot, position)
            gone.discard(plot.id)
        regions.drop(db, hand, sorted(gone))
        _touch(db, hand, document, seq)
        # An older file would describe another layout.
        db.execute("UPDATE documents SET xml = ? WHERE hand = ? AND id = ?", row[1:])
    present = {region.image for region in regions.within(db, hand, document)}
    former = [image for image in labelling.on_page(db, hand, document) if image not in present]
    return Effect(labelling.clear(db, seq, page, former) if page.replace else [], name=document)


def surroundings(db: Connection, draw: messages.Draw) -> tuple[bytes, list[messages.Region]]:
    """The image file and the lines of the page that is drawn on."""
    document, _ = _destination(db, draw)
    (scan,) = db.execute(
        "SELECT data FROM scans JOIN documents ON digest = scan WHERE hand = ? AND id = ?",
        (draw.hand, document),
    ).fetchone()
    shapes = [each.shape for each in regions.within(db, draw.hand, document) if each.unit == "line"]
    return scan, [messages.Region(shape.polygon, shape.baseline) for shape in shapes]


def draw(draw: messages.Draw, found: Survey, db: Connection, seq: int) -> Effect:
    """Add the line that is alone in the survey's last block."""
    hand, (document, block) = draw.hand, _destination(db, draw)
    last = max(number for number, plot in enumerate(found.plots) if plot.unit is None)
    spare, line, *parts = found.plots[last:]
    held = regions.within(db, hand, document)
    if not line.cutting:
        raise Refused("invalid", "the line holds nothing of the page; check its points")
    if len(held) + len(parts) >= limits.REGIONS:
        raise Refused("too_large", f"a page may have {limits.REGIONS:,} regions")
    if any(regions.find(db, hand, plot.id) for plot in (line, *parts)):
        raise Refused("conflict", "the page has a region of that very shape already")
    if block is None:
        regions.put(db, hand, document, spare, 0)
        block = spare.id
    order = [each.id for each in regions.children(db, hand, block)]
    if draw.before and draw.before not in order:
        raise ids.unknown(draw, f"line in {block!r} with the id", draw.before)
    order.insert(order.index(draw.before) if draw.before else len(order), line.id)
    for position, plot in enumerate([replace(line, parent=block), *parts]):
        regions.put(db, hand, document, plot, position)
    query = "UPDATE regions SET position = ? WHERE hand = ? AND id = ?"
    db.executemany(query, [(position, hand, id) for position, id in enumerate(order)])
    _touch(db, hand, document, seq)
    return Effect([], name=line.id)


def discard(discard: messages.Discard, db: Connection, seq: int) -> Effect:
    hand, target = where = discard.hand, discard.target
    if db.execute("DELETE FROM documents WHERE hand = ? AND id = ?", where).rowcount:
        regions.drop(db, hand, [region.id for region in regions.within(db, hand, target)])
        images.sweep_scans(db)
        return Effect([])
    line = regions.find(db, hand, target)
    if not line or line.unit != "line":
        raise ids.unknown(discard, "document or line", target)
    gone = [line, *regions.descendants(db, hand, target)]
    regions.drop(db, hand, [region.id for region in gone])
    _touch(db, hand, line.document, seq)
    present = {region.image for region in regions.within(db, hand, line.document)}
    former = dict.fromkeys(each.image for each in gone if each.image and each.image not in present)
    return Effect(labelling.clear(db, seq, discard, former))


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


def _touch(db: Connection, hand: str, document: str, seq: int) -> None:
    db.execute("UPDATE documents SET changed = ? WHERE hand = ? AND id = ?", (seq, hand, document))
