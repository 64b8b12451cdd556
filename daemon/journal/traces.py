"""What is kept of each read and region, so that it can be searched and read again."""

from sqlite3 import Connection

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal.targets import Target
from copista.learner.text import GAP
from copista.proto.messages import Read
from copista.proto.replies import Transcription

UNCONFIRMED = f"""ifnull((
    SELECT text = '' OR instr(text, '{GAP}') FROM labels
    WHERE hand = traces.hand AND image = traces.image AND rank NOT NULL ORDER BY rank DESC LIMIT 1
), 1)"""
"""The rows whose image has no label, or only a partial one."""


def note(
    db: Connection, read: Read, target: Target, result: Transcription, trace: bytes | None
) -> None:
    """Keep a read. With no `trace` it was led by a label, so a free reading is still owed."""
    options = replace(read, image=None if read.target else b"", after=None)
    id = target.region.id if target.region else read.id
    listed = not target.region or target.unit == "line"
    db.execute(
        "INSERT OR REPLACE INTO traces SELECT ?, ?, digest, ?, ?, ?, ?, NULL, ?, ? FROM images"
        " WHERE digest = ?",
        (
            *(read.hand, id, bool(target.region), listed),
            *(-1 if trace is None else result.learned, result.confidence),
            *(encode(options), trace or b"", target.image),
        ),
    )


def is_aside(db: Connection, read: Read, target: Target) -> bool:
    """Whether a read asks in another way than its page is read, and so must not change the page."""
    if read.expect is not None:
        return True
    if read.keep or not target.region:
        return False
    query = "SELECT options FROM traces WHERE hand = ? AND id = ? AND options NOT NULL"
    row = db.execute(query, (read.hand, target.region.id)).fetchone()
    usual = _manner(decode(row[0], type=Read)) if row else (None, False, None)
    return _manner(read) != usual


def _manner(read: Read) -> tuple[str | None, bool, str | None]:
    return read.lexicon, read.closed, read.language


def show(db: Connection, hand: str, id: str) -> None:
    """Note that a reply gives the present text of a read or region."""
    query = "UPDATE traces SET answered = NULL WHERE hand = ? AND id = ? AND answered NOT NULL"
    db.execute(query, (hand, id))


def answered(db: Connection, hand: str, id: str) -> str | None:
    """What a reply last gave for a read, region or word, if that may differ from its text."""
    row = db.execute(
        "SELECT answered FROM traces WHERE hand = :hand AND id IN"
        " (:id, (SELECT target FROM reads WHERE hand = :hand AND id = :id))"
        " UNION ALL SELECT answered FROM words WHERE hand = :hand AND id = :id",
        {"hand": hand, "id": id},
    ).fetchone()
    return row[0] if row else None
