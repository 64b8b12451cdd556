"""The latest `transcription` events, for subscribers that missed some."""

from sqlite3 import Connection
from typing import Any

from msgspec.msgpack import decode, encode

from copista.proto import limits
from copista.proto.messages import Read, Transcriptions
from copista.proto.replies import TranscriptionPage


def note(db: Connection, read: Read, event: dict[str, Any]) -> int:
    """Store what is about to be published, and return its serial number."""
    query = "UPDATE reads SET published = ? WHERE hand = ? AND id = ?"
    db.execute(query, (event["text"], read.hand, read.id))
    query = "INSERT INTO transcriptions (hand, event) VALUES (?, ?)"
    serial = db.execute(query, (read.hand, encode(event))).lastrowid
    assert serial
    db.execute("DELETE FROM transcriptions WHERE serial <= ?", (serial - limits.TRANSCRIPTIONS,))
    return serial


def page(db: Connection, asked: Transcriptions) -> TranscriptionPage:
    query = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'transcriptions'"
    complete = asked.after >= db.execute(query).fetchone()[0] - limits.TRANSCRIPTIONS
    query = "SELECT serial, event FROM transcriptions WHERE hand = ? AND serial > ? ORDER BY serial"
    events, size = [], 0
    for serial, event in db.execute(query, (asked.hand, asked.after)):
        events.append({"serial": serial, **decode(event)})
        if (size := size + len(event)) >= limits.PAGE_BYTES:
            return TranscriptionPage(events, serial, complete)
    return TranscriptionPage(events, None, complete)
