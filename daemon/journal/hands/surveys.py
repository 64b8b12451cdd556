"""What the starting hand made of each page as a whole. It is a cache of the scan."""

from sqlite3 import Connection

import msgspec

from copista.daemon.journal.hands import checkpoints
from copista.daemon.journal.storage import cached
from copista.daemon.journal.text import lookup, regions
from copista.learner.language.codes import AUTO, short_code
from copista.learner.results import Survey
from copista.learner.version import VERSION
from copista.proto.messages import Read


def put(db: Connection, hand: str, document: str, survey: Survey) -> None:
    """Keep a page's survey. If that changes it, the page's readings are out of date."""
    if survey == find(db, hand, document):
        return
    drop(db, hand, document)
    db.execute(
        "INSERT INTO surveys SELECT hand, id, ?, ?, ? FROM documents WHERE hand = ? AND id = ?",
        (VERSION, survey.thorough, msgspec.msgpack.encode(survey), hand, document),
    )
    db.execute(
        "UPDATE traces SET refits = -1 WHERE hand = ?1"
        " AND id IN (SELECT id FROM regions WHERE hand = ?1 AND document = ?2)",
        (hand, document),
    )


def drop(db: Connection, hand: str, document: str) -> None:
    db.execute("DELETE FROM surveys WHERE hand = ? AND document = ?", (hand, document))


def find(db: Connection, hand: str, document: str) -> Survey | None:
    """None if it is yet to be made, or if it is another version's or damaged."""
    query = "SELECT survey FROM surveys WHERE hand = ? AND document = ? AND learner = ?"
    return _unpacked(db.execute(query, (hand, document, VERSION)).fetchone())


def in_order(db: Connection, hand: str) -> dict[str, bytes | None]:
    """Each page's survey as it is stored, in the order of the volume."""
    query = (
        "SELECT document, survey FROM places LEFT JOIN"
        " (SELECT document, survey FROM surveys WHERE hand = ?1 AND learner = ?2) USING (document)"
        " WHERE hand = ?1 ORDER BY position"
    )
    return dict(db.execute(query, (hand, VERSION)))


def former(db: Connection, label: int) -> Survey | None:
    """The survey that a label came under, if its page has lost it. A replay then learns alike."""
    query = "SELECT survey FROM former_surveys WHERE label = ? AND learner = ?"
    return _unpacked(db.execute(query, (label, VERSION)).fetchone())


def _unpacked(row: tuple[bytes] | None) -> Survey | None:
    return cached.unpack(row[0], Survey) if row else None


def of(db: Connection, hand: str, region: regions.StoredRegion | None) -> Survey | None:
    """That of the page on which a region lies."""
    return find(db, hand, region.document) if region else None


def lacking(db: Connection, hand: str) -> list[str]:
    """The documents that have none."""
    query = (
        "SELECT id FROM documents WHERE hand = ?1 AND id NOT IN"
        " (SELECT document FROM surveys WHERE hand = ?1 AND learner = ?2)"
    )
    return [id for (id,) in db.execute(query, (hand, VERSION))]


def wanted_language(db: Connection, hand: str, read: Read | None) -> str:
    """The language that a read names, or else the hand's setting."""
    named = (read and read.language) or checkpoints.settings(db, hand).get("language")
    return short_code(named or AUTO)


def language(db: Connection, hand: str, document: str, usual: str) -> str | None:
    """The language in which a page is read, or `none`, if that is known yet.

    `usual` is the one that the hand's setting asks for.
    """
    row = db.execute(
        "SELECT options FROM regions"
        " CROSS JOIN traces INDEXED BY traces_with_options USING (hand, id)"
        " WHERE regions.hand = ? AND document = ? AND regional AND options NOT NULL LIMIT 1",
        (hand, document),
    ).fetchone()
    read = row and cached.unpack(row[0], Read)
    wanted = short_code(read.language) if read and read.language else usual
    if survey := find(db, hand, document):
        return survey.language_under(wanted)
    return None if wanted == AUTO else wanted


def unsurveyed(db: Connection, hand: str, id: str) -> str | None:
    """A target's document, if that has no survey."""
    region = lookup.region_of(db, hand, id)
    return region.document if region and not of(db, hand, region) else None
