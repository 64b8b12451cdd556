"""Keeps pages as they were at each checkpoint, so that a restore gives exactly that state.

A page's version is the number of the entry that last changed it. A checkpoint records only these
numbers. The page itself is copied later, just before it next changes (copy on write), so a
checkpoint of a large volume costs little.
"""

import zlib
from collections.abc import Container
from sqlite3 import Connection

from msgspec import Struct
from msgspec.msgpack import decode, encode

from copista.daemon.journal.storage import checksums, images
from copista.daemon.journal.text import regions
from copista.daemon.journal.text.regions import Cutout
from copista.proto.messages import Degrees

REMOVED = 0
"""The version of a page that was removed."""

_PAGE = "hand = ? AND id = ?"
_OF_PAGE = "hand = ? AND document = ?"


class Removal(Struct, frozen=True):
    """A row of the table `removals`."""

    line: str
    cause: str | None
    follower: str | None
    drawn: int
    cutouts: list[Cutout]


class Version(Struct, frozen=True):
    """A copy of everything about a page, except its scan and its labels."""

    source: str | None
    width: int
    height: int
    turn: Degrees | None
    ink: float | None
    xml: bytes | None
    """The page's XML file, compressed."""
    cutouts: list[Cutout]
    drawn: dict[str, int]
    """For each region that a person drew, the entry in which it was drawn."""
    removals: list[Removal]


def current(db: Connection, hand: str) -> dict[str, int]:
    """Return the present version of each page that the hand has, or has removed."""
    query = (
        f"SELECT document, {REMOVED} FROM discarded WHERE hand = ?1"
        " UNION ALL SELECT id, changed FROM documents WHERE hand = ?1"
    )
    return dict(db.execute(query, (hand,)))


def begin_change(db: Connection, hand: str, document: str, seq: int) -> None:
    """Call this before the entry `seq` changes a page.

    It copies the page if a checkpoint was made since its last change, and gives it a new version.
    """
    where = hand, document
    query = (
        f"SELECT changed, scan FROM documents WHERE {_PAGE}"
        " AND changed < (SELECT max(seq) FROM checkpoints WHERE hand = documents.hand)"
    )
    for changed, scan in db.execute(query, where).fetchall():
        keep(db, hand, document, changed, _present(db, *where), scan)
    db.execute(f"UPDATE documents SET changed = ? WHERE {_PAGE}", (seq, *where))
    db.execute(f"DELETE FROM surveys WHERE {_OF_PAGE} AND NOT thorough", where)


def keep(
    db: Connection, hand: str, document: str, changed: int, version: Version, scan: bytes | None
) -> None:
    row = (hand, document, changed, scan, zlib.compress(encode(version), 1))
    db.execute("INSERT OR IGNORE INTO page_versions VALUES (?, ?, ?, ?, ?, NULL)", row)


def load(db: Connection, hand: str, document: str, changed: int) -> Version:
    """Return a version of a page. One that was never copied is still the present one."""
    where = f"{_OF_PAGE} AND changed = ?", hand, document, changed
    checksums.verify(db, "page_versions", *where)
    for (packed,) in db.execute(f"SELECT version FROM page_versions WHERE {where[0]}", where[1:]):
        return decode(zlib.decompress(packed), type=Version)
    return _present(db, hand, document)


def remove(db: Connection, hand: str, document: str, seq: int) -> None:
    """Remove a page. Its scan is kept for as long as a checkpoint has a version of the page."""
    where = hand, document
    begin_change(db, *where, seq)
    db.execute(f"DELETE FROM documents WHERE {_PAGE}", where)
    regions.drop(db, hand, [region.id for region in regions.within(db, *where)])
    for table in ("removals", "redrawn", "surveys", "places"):
        db.execute(f"DELETE FROM {table} WHERE {_OF_PAGE}", where)
    db.execute("INSERT OR IGNORE INTO discarded VALUES (?, ?)", where)


def restore(db: Connection, hand: str, seq: int, versions: dict[str, int]) -> None:
    """Put pages back to these versions. A page whose scan the hand lacks is skipped."""
    now = current(db, hand)
    for document, changed in versions.items():
        if now.get(document, changed) == changed:
            continue
        if changed == REMOVED:
            remove(db, hand, document, seq)
        else:
            _put(db, hand, document, seq, load(db, hand, document, changed))


def sweep(db: Connection, hand: str, needed: Container[tuple[str, int]]) -> None:
    """Delete the versions that are not `needed` by a checkpoint, and their unused scans."""
    query = "SELECT document, changed FROM page_versions WHERE hand = ?"
    spare = [(hand, *row) for row in db.execute(query, (hand,)) if row not in needed]
    db.executemany(f"DELETE FROM page_versions WHERE {_OF_PAGE} AND changed = ?", spare)
    images.sweep_scans(db)


def _present(db: Connection, hand: str, document: str) -> Version:
    where = hand, document
    checksums.verify(db, "documents", _PAGE, *where)
    checksums.verify(db, "removals", _OF_PAGE, *where)
    query = f"SELECT source, width, height, turn, ink, xml FROM documents WHERE {_PAGE}"
    source, width, height, turn, ink, xml = db.execute(query, where).fetchone()
    held = regions.within(db, *where)
    cutouts = [regions.cutout_of(db, region) for region in held]
    drawn = {region.id: region.drawn for region in held if region.drawn}
    query = f"SELECT line, cause, follower, drawn, cutouts FROM removals WHERE {_OF_PAGE}"
    removals = [
        Removal(line, cause, follower, seq, decode(packed, type=list[Cutout]))
        for line, cause, follower, seq, packed in db.execute(query, where)
    ]
    return Version(source, width, height, turn, ink, xml, cutouts, drawn, removals)


def _put(db: Connection, hand: str, document: str, seq: int, version: Version) -> None:
    where = hand, document
    begin_change(db, *where, seq)
    db.execute(
        "INSERT OR IGNORE INTO documents (hand, id, added, changed, source, width, height, scan)"
        " SELECT hand, document, ?, ?, ?, ?, ?, scan FROM page_versions"
        f" WHERE {_OF_PAGE} AND scan NOT NULL ORDER BY changed DESC LIMIT 1",
        (seq, seq, version.source, version.width, version.height, *where),
    )
    row = db.execute(f"SELECT turn FROM documents WHERE {_PAGE}", where).fetchone()
    if not row:
        return
    query = f"UPDATE documents SET turn = ?, ink = ?, xml = ? WHERE {_PAGE}"
    db.execute(query, (version.turn, version.ink, version.xml, *where))
    for table in ("discarded", "removals", *["surveys"] * (row[0] != version.turn)):
        db.execute(f"DELETE FROM {table} WHERE {_OF_PAGE}", where)
    inks = {(cutout.id, cutout.crop and cutout.crop.image) for cutout in version.cutouts}
    held = regions.within(db, *where)
    regions.drop(db, hand, [each.id for each in held if (each.id, each.image) not in inks])
    for position, cutout in enumerate(version.cutouts):
        regions.put(db, *where, cutout, position)
        drawn = version.drawn.get(cutout.id, 0)
        db.execute(f"UPDATE regions SET drawn = ? WHERE {_PAGE}", (drawn, hand, cutout.id))
    for each in version.removals:
        row = (
            hand,
            each.line,
            document,
            each.cause,
            each.follower,
            each.drawn,
            encode(each.cutouts),
        )
        db.execute("INSERT INTO removals VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", row)
