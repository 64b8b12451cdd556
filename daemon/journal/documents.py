"""Entries that store a page, change its lines, or remove it."""

from sqlite3 import Connection

from msgspec.structs import replace

from copista.daemon.journal import ids, labelling, labels, precedence, regions, removals, scans
from copista.daemon.journal.entries import Effect
from copista.daemon.survey import Plot, Survey
from copista.proto import limits, messages
from copista.proto.errors import Refused
from copista.proto.replies import Kept


def names(db: Connection, hand: str) -> dict[str, bytes]:
    """A hand's documents, each with the digest of its image file."""
    return dict(db.execute("SELECT id, scan FROM documents WHERE hand = ?", (hand,)))


def store(
    page: messages.Document,
    found: Survey,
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
    if scan:
        scans.store(db, file, scan)
        db.execute(
            "UPDATE documents SET scan = ? WHERE hand = ? AND id = ?", (file, hand, document)
        )
        scans.sweep(db)
    yielded: list[Kept] = []
    if not kept:
        plots, yielded = precedence.merge_layout(db, page, document, found.plots, sender)
        _lay_out(db, hand, document, plots)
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
    return document, scans.load(db, draw.hand, document), lines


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
    if draw.before and draw.before not in {each.id for each in held if each.parent == block}:
        raise ids.unknown(draw, f"line in {block or document!r} with the id", draw.before)
    plots = [replace(line, parent=block or spare.id), *parts]
    regions.insert_line(db, hand, document, plots, draw.before, drawn=seq)
    regions.touch(db, hand, document, seq)
    return Effect([], name=line.id)


def discard(discard: messages.Discard, db: Connection, seq: int) -> Effect:
    hand, target = where = discard.hand, discard.target
    if db.execute("DELETE FROM documents WHERE hand = ? AND id = ?", where).rowcount:
        regions.drop(db, hand, [region.id for region in regions.within(db, hand, target)])
        db.execute("DELETE FROM removals WHERE hand = ? AND document = ?", where)
        scans.sweep(db)
        return Effect([])
    line = regions.find(db, hand, target)
    if not line or line.unit != "line":
        raise ids.unknown(discard, "document or line", target)
    gone = removals.remove(db, hand, seq, line, discard.id)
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


def _lay_out(db: Connection, hand: str, document: str, plots: list[Plot]) -> None:
    """A labelled line that nothing takes the place of can come back with a restore."""
    ids = {plot.id for plot in plots}
    gone = [region for region in regions.within(db, hand, document) if region.id not in ids]
    for line in gone:
        labelled = line.unit == "line" and line.image and labels.in_force(db, hand, line.image)
        if labelled and not precedence.is_replaced(line, plots):
            removals.keep(db, hand, line, cause=None)
    for position, plot in enumerate(plots):
        regions.put(db, hand, document, plot, position)
    regions.drop(db, hand, [region.id for region in gone])
