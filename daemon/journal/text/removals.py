"""Keeps the lines that were removed from their pages, so that an undo can bring them back.

The `cause` of a removal is the id of the write that made it. It is None if the line was not removed
by a person, but was missing from a new layout.
"""

from sqlite3 import Connection

from msgspec.msgpack import decode, encode

from copista.daemon.journal.storage import checksums
from copista.daemon.journal.storage.entries import Manifest
from copista.daemon.journal.text import page_versions, regions
from copista.daemon.journal.text.regions import Cutout, StoredRegion


def keep_line(
    db: Connection, hand: str, line: StoredRegion, cause: str | None
) -> list[StoredRegion]:
    """Save a copy of a line that is about to be removed, and return it with its parts."""
    whole = regions.family(db, hand, line)
    later = regions.follower(db, hand, line)
    cutouts = [regions.cutout_of(db, each) for each in whole]
    row = (hand, line.id, line.document, cause, later, line.drawn, encode(cutouts))
    db.execute("INSERT OR REPLACE INTO removals VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", row)
    return whole


def remove_line(
    db: Connection, hand: str, seq: int, line: StoredRegion, cause: str | None
) -> list[StoredRegion]:
    """Take a line and its parts off their page, and return them. Their labels stay as they are."""
    page_versions.begin_change(db, hand, line.document, seq)
    gone = keep_line(db, hand, line, cause)
    regions.drop(db, hand, [region.id for region in gone])
    return gone


def removed_lines(db: Connection, hand: str) -> dict[str, str | None]:
    """Map the id of each removed line to the cause of its removal."""
    return dict(db.execute("SELECT line, cause FROM removals WHERE hand = ?", (hand,)))


def discarded(db: Connection, hand: str, document: str) -> set[str]:
    """Return the ids of the lines that people removed from a page."""
    query = "SELECT line FROM removals WHERE hand = ? AND document = ? AND cause NOT NULL"
    return {line for (line,) in db.execute(query, (hand, document))}


def redrawn(db: Connection, hand: str) -> list[str]:
    """Return the ids of all the lines that were ever drawn in place of others."""
    return [line for (line,) in db.execute("SELECT line FROM redrawn WHERE hand = ?", (hand,))]


def note_redrawn(db: Connection, hand: str, seq: int, document: str, line: str) -> int:
    """Record that a line was drawn in place of others, and return the entry that drew it.

    That is `seq`, unless a removed line had the same shape. The line then keeps its older entry.
    """
    query = "SELECT drawn FROM removals WHERE hand = ? AND line = ?"
    for (drawn,) in db.execute(query, (hand, line)):
        return int(drawn)
    db.execute("INSERT OR IGNORE INTO redrawn VALUES (?, ?, ?)", (hand, line, document))
    return seq


def restore_lines(db: Connection, hand: str, seq: int, state: Manifest, then: int) -> None:
    """Restore the lines of a checkpoint that was made in journal format 1 or 2.

    Such a checkpoint has no page versions, and lists only the lines that were removed at the time.
    Every other line that existed at the entry `then` comes back. A line that has replaced others
    since is removed, or its ink would be on the page twice.
    """
    removed = dict.fromkeys({*redrawn(db, hand)} - {*state.redrawn}) | state.removed
    query = "SELECT line FROM removals WHERE hand = ? AND drawn <= ? ORDER BY rowid DESC"
    for (line,) in db.execute(query, (hand, then)).fetchall():
        if line not in removed:
            bring_back(db, hand, seq, line)
    for id, cause in removed.items():
        if (present := regions.find(db, hand, id)) and present.unit == "line":
            remove_line(db, hand, seq, present, cause)
        db.execute("UPDATE removals SET cause = ? WHERE hand = ? AND line = ?", (cause, hand, id))


def bring_back(db: Connection, hand: str, seq: int, line: str) -> None:
    """Put a removed line back, in front of the first of its old followers that remains."""
    where = "hand = ? AND line = ?"
    checksums.verify(db, "removals", where, hand, line)
    query = f"SELECT document, follower, drawn, cutouts FROM removals WHERE {where}"
    document, follower, drawn, packed = db.execute(query, (hand, line)).fetchone()
    passed = {line}
    while follower not in passed and (row := db.execute(query, (hand, follower)).fetchone()):
        passed.add(follower)
        follower = row[1]
    cutouts = decode(packed, type=list[Cutout])
    page_versions.begin_change(db, hand, document, seq)
    regions.insert_line(db, hand, document, cutouts, follower, drawn)
