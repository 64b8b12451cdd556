"""A removed line is kept, with its place on the page, so that it can come back."""

from collections.abc import Mapping
from sqlite3 import Connection

from msgspec.msgpack import decode, encode

from copista.daemon.journal import checksums, images, regions
from copista.daemon.journal.regions import Crop, Cutout, Region


def keep(db: Connection, hand: str, line: Region, cause: str | None) -> list[Region]:
    """Store a line that is about to go, and return it with its parts."""
    whole = regions.family(db, hand, line)
    siblings = [each.id for each in regions.children(db, hand, line.parent)]
    follower = next(iter(siblings[siblings.index(line.id) + 1 :]), None)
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


def undo(db: Connection, hand: str, seq: int, cause: str) -> bool:
    """Bring back the line that the `discard` with this id removed, if it is still away."""
    query = "SELECT line FROM removals WHERE hand = ? AND cause = ?"
    if row := db.execute(query, (hand, cause)).fetchone():
        _bring_back(db, hand, seq, row[0])
    return row is not None


def restore(
    db: Connection, hand: str, seq: int, removed: Mapping[str, str | None], then: int
) -> None:
    """Have those lines away that were `removed` at the entry `then`, and the others back."""
    query = "SELECT line FROM removals WHERE hand = ? AND drawn <= ? ORDER BY rowid DESC"
    for (line,) in db.execute(query, (hand, then)).fetchall():
        if line not in removed:
            _bring_back(db, hand, seq, line)
    for id, cause in removed.items():
        if (present := regions.find(db, hand, id)) and present.unit == "line":
            remove(db, hand, seq, present, cause)
        db.execute("UPDATE removals SET cause = ? WHERE hand = ? AND line = ?", (cause, hand, id))


def _bring_back(db: Connection, hand: str, seq: int, line: str) -> None:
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
