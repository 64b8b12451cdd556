"""Keeps the latest `transcription` and `revised` events, for a subscriber that missed some."""

import zlib
from sqlite3 import Connection
from typing import Any

from msgspec.msgpack import encode

from copista.daemon.journal.storage import cached
from copista.proto import limits, wire
from copista.proto.messages import Transcriptions
from copista.proto.replies import TranscriptionPage


def note_event(db: Connection, hand: str, type: str, event: dict[str, Any]) -> int:
    """Store an event, and return its serial number.

    Each type has its own limit, so that many revisions cannot push out a transcription.
    """
    ordinal = _last_ordinal(db, type) + 1
    row = (hand, zlib.compress(encode(event)), type, ordinal)
    serial = db.execute("INSERT INTO transcriptions VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    query = "DELETE FROM transcriptions WHERE type = ? AND ordinal <= ?"
    db.execute(query, (type, ordinal - limits.TRANSCRIPTIONS))
    assert serial
    return serial


def transcriptions(db: Connection, asked: Transcriptions) -> TranscriptionPage:
    """Return one page of a hand's events after the serial number that was asked for."""
    types = ("transcription", "revised")[: 1 + asked.revisions]
    complete = all(asked.after >= _last_dropped(db, each) for each in types)
    rows = db.execute(
        "SELECT serial, type, event FROM transcriptions WHERE hand = :hand AND serial > :after"
        " AND (:revisions OR type = 'transcription') ORDER BY serial",
        wire.fields(asked),
    )
    events, size = [], 0
    for serial, type, stored in rows:
        if not (event := cached.unpack(stored, dict[str, Any], compressed=True)):
            complete = False
            continue
        events.append({"serial": serial, **event} | ({"type": type} if asked.revisions else {}))
        if (size := size + len(encode(event))) >= limits.PAGE_BYTES:
            return TranscriptionPage(events, serial, complete)
    return TranscriptionPage(events, None, complete)


def _last_ordinal(db: Connection, type: str) -> int:
    query = "SELECT max(ordinal) FROM transcriptions WHERE type = ?"
    return db.execute(query, (type,)).fetchone()[0] or 0


def _last_dropped(db: Connection, type: str) -> int:
    """Return an upper bound on the serials of the dropped events of this type, or 0."""
    if _last_ordinal(db, type) <= limits.TRANSCRIPTIONS:
        return 0
    query = "SELECT serial - 1 FROM transcriptions WHERE type = ? ORDER BY ordinal"
    return int(db.execute(query, (type,)).fetchone()[0])
