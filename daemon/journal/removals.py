"""A removed line is kept, with its place on the page, so that it can come back."""

from sqlite3 import Connection

from msgspec.msgpack import decode, encode

from copista.daemon.journal import checksums, images, regions
from copista.daemon.journal.regions import Crop, Cutout, Region
from copista.daemon.journal.steps import Manifest


def keep(db: Connection, hand: str, line: Region, cause: str | None) -> list[Region]:
    """Store a line that is about to go, and return it with its parts."""
    whole = regions.family(db, hand, line)
    follower = regions.follower(db, hand, line)
    cutouts = [
        Cutout(each.id, each.parent, each.unit, each.shape, _crop(db, each)) for each in whole
    ]
    row = (hand, line.id, line.document, cause, follower, line.drawn, encode(cutouts))
    db.execute("INSERT OR REPLACE INTO removals VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", row)
    return whole


def remove(db: Connection, hand: str, seq: int, line: Region, cause: str | None) -> list[Region]:
    """Take a line and its parts off their page, and return them. Their labels stay as they are."""
    gone = keep(db, hand, line, cause)
    regions.drop(db, hand, [region.id for region in gone])
    regions.touch(db, hand, line.document, seq)
    return gone


def lines(db: Connection, hand: str) -> dict[str, str | None]:
    """Each line that is away, and its cause."""
    return dict(db.execute("SELECT line, cause FROM removals WHERE hand = ?", (hand,)))


def discarded(db: Connection, hand: str, document: str) -> set[str]:
    """The lines that people removed from a page, as against those that a new layout lacked."""
    query = "SELECT line FROM removals WHERE hand = ? AND document = ? AND cause NOT NULL"
    return {line for (line,) in db.execute(query, (hand, document))}


def redrawn(db: Connection, hand: str) -> list[str]:
    """The lines that were ever drawn in place of others."""
    return [line for (line,) in db.execute("SELECT line FROM redrawn WHERE hand = ?", (hand,))]


def note_redrawn(db: Connection, hand: str, seq: int, document: str, line: str) -> int:
    """Returns the entry that drew the line, which is an older one if it had this shape before."""
    query = "SELECT drawn FROM removals WHERE hand = ? AND line = ?"
    for (drawn,) in db.execute(query, (hand, line)):
        return int(drawn)
    db.execute("INSERT OR IGNORE INTO redrawn VALUES (?, ?, ?)", (hand, line, document))
    return seq


def restore(db: Connection, hand: str, seq: int, state: Manifest, then: int) -> None:
    """Have those lines away that were away at the entry `then`, and the others back.

    A line that has since replaced others goes, or its ink would be on the page twice.
    """
    removed = dict.fromkeys({*redrawn(db, hand)} - {*state.redrawn}) | state.removed
    query = "SELECT line FROM removals WHERE hand = ? AND drawn <= ? ORDER BY rowid DESC"
    for (line,) in db.execute(query, (hand, then)).fetchall():
        if line not in removed:
            bring_back(db, hand, seq, line)
    for id, cause in removed.items():
        if (present := regions.find(db, hand, id)) and present.unit == "line":
            remove(db, hand, seq, present, cause)
        db.execute("UPDATE removals SET cause = ? WHERE hand = ? AND line = ?", (cause, hand, id))


def bring_back(db: Connection, hand: str, seq: int, line: str) -> None:
    where = "hand = ? AND line = ?"
    checksums.verify(db, "removals", where, hand, line)
    query = f"SELECT document, follower, drawn, cutouts FROM removals WHERE {where}"
    document, follower, drawn, packed = db.execute(query, (hand, line)).fetchone()
    passed = {line}
    while follower not in passed and (row := db.execute(query, (hand, follower)).fetchone()):
        passed.add(follower)
        follower = row[1]
    cutouts = decode(packed, type=list[Cutout])
    regions.insert_line(db, hand, document, cutouts, follower, drawn)
    regions.touch(db, hand, document, seq)


def _crop(db: Connection, region: Region) -> Crop | None:
    if not (region.image and region.placement):
        return None
    return Crop(region.image, images.salvage(db, region.image), region.placement)
