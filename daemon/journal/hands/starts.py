"""The imported hand that a hand begins with, in place of the starting hand."""

from sqlite3 import Connection

from msgspec.msgpack import decode, encode

from copista.daemon.journal.storage import checksums
from copista.proto.replies import Facts


def store(db: Connection, hand: str, facts: Facts, file: bytes) -> int:
    """The key of a hand's file. The same file is stored once."""
    query = f"SELECT key FROM starts WHERE hand = ? AND file = ? AND {checksums.is_sound('starts')}"
    for (key,) in db.execute(query, (hand, file)):
        return int(key)
    row = (hand, encode(facts), file)
    key = db.execute("INSERT INTO starts VALUES (NULL, ?, ?, ?, NULL)", row).lastrowid
    assert key
    return key


def load(db: Connection, key: int) -> bytes:
    checksums.verify(db, "starts", "key = ?", key)
    return bytes(db.execute("SELECT file FROM starts WHERE key = ?", (key,)).fetchone()[0])


def facts(db: Connection, key: int) -> Facts:
    (packed,) = db.execute("SELECT facts FROM starts WHERE key = ?", (key,)).fetchone()
    return decode(packed, type=Facts)


def in_use(db: Connection, hand: str) -> int | None:
    key: int | None = db.execute("SELECT start FROM hands WHERE name = ?", (hand,)).fetchone()[0]
    return key


def use(db: Connection, hand: str, key: int | None) -> None:
    db.execute("UPDATE hands SET start = ? WHERE name = ?", (key, hand))
