"""A checksum in each row that holds people's work, since SQLite notices no flipped bit there."""

import zlib
from collections.abc import Iterator
from functools import cache
from sqlite3 import Connection

from msgspec.msgpack import encode

from copista.daemon.journal.storage import schema
from copista.proto.errors import Refused

NAMING = {
    "journal": "'the count of entries'",
    "hands": "'the settings of hand ' || quote(name)",
    "entries": "'entry ' || seq || ' (' || action || ' ' || quote(id) || ')'",
    "labels": "'the label ' || quote(id)",
    "documents": "'the page ' || quote(ifnull(source, id))",
    "places": "'the page ' || quote(coalesce(name, source, id))",
    "regions": "'the region ' || quote(id)",
    "removals": "'the removed line ' || quote(line)",
    "page_versions": "'a saved version of the page ' || quote(document)",
    "starts": "'an imported hand'",
    "lexicons": "'a lexicon or text'",
    "checkpoints": "'the checkpoint ' || quote(name)",
}
"""The tables that have checksums, each with the SQL that names one of its rows to a person."""
_OF_CACHE = {"saved", "settled", "learner", "classes", "support_vectors", "scribes"}
_OF_CACHE |= {"refit_failed", "uncovered", "measured", "imported"}
_LEFT_OUT = {"checksum", "rank", "start", *_OF_CACHE}
"""A restore rewrites every `rank`, which its indexes vouch for. Journal 2 had no `start`."""


class Damaged(Refused):
    """Something stored is no longer what was written."""

    def __init__(self, what: str, remedy: str = "run `copista check`") -> None:
        super().__init__("damaged", f"{what} is damaged; {remedy}")


def provide(db: Connection) -> None:
    """Let a connection compute checksums, and read a row whose text is no longer UTF-8."""
    db.create_function("crc", -1, lambda *values: zlib.crc32(encode(values)), deterministic=True)
    db.text_factory = lambda text: text.decode(errors="replace")


def maintain(db: Connection) -> None:
    """Keep the checksums of all that this connection writes.

    An update adds its difference, so that a row that was damaged stays known as such.
    """
    for table in NAMING:
        new, old = _checksum(table, "new."), _checksum(table, "old.")
        for name, event, value in (
            ("added", "INSERT", new),
            ("changed", f"UPDATE OF {', '.join(_columns(table))}", f"checksum + {new} - {old}"),
        ):
            db.execute(
                f"CREATE TEMP TRIGGER {table}_{name} AFTER {event} ON {table}"
                f" BEGIN UPDATE {table} SET checksum = {value} WHERE rowid = new.rowid; END"
            )


def fill(db: Connection) -> None:
    """Give a checksum to each row that has none."""
    for table in NAMING.keys() & schema.shape(db).keys():
        db.execute(f"UPDATE {table} SET checksum = {_checksum(table)} WHERE checksum IS NULL")


def update(db: Connection, table: str, row: int, **values: object) -> None:
    """Change a row that is sound, and its checksum, whether or not the connection maintains it."""
    changes = ", ".join(f"{name} = :{name}" for name in values)
    query = f"UPDATE {table} SET {changes} WHERE rowid = :row AND {is_sound(table)}"
    if db.execute(query, values | {"row": row}).rowcount:
        db.execute(f"UPDATE {table} SET checksum = {_checksum(table)} WHERE rowid = ?", (row,))


@cache
def is_sound(table: str) -> str:
    """SQL for whether a row is as it was written."""
    return f"checksum IS {_checksum(table)}"


def damaged(db: Connection, table: str, where: str = "1", *values: object) -> Iterator[str]:
    """The damaged rows among those that `where` picks, in words."""
    hand = " || ' of hand ' || quote(hand)" if "hand" in _columns(table) else ""
    query = f"SELECT {NAMING[table]}{hand} FROM {table} WHERE {where} AND NOT {is_sound(table)}"
    return (name or f"a row of {table}" for (name,) in db.execute(query, values))


def verify(db: Connection, table: str, where: str, *values: object) -> None:
    for name in damaged(db, table, where, *values):
        raise Damaged(name)


@cache
def _columns(table: str) -> list[str]:
    return [name for name in schema.expected()[table] if name not in _LEFT_OUT]


def _checksum(table: str, row: str = "") -> str:
    """Text goes in as bytes, which need not decode, so the types go in too."""
    columns = [row + name for name in _columns(table)]
    types = " || ".join(f"typeof({name})" for name in columns)
    values = (f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})" for name in columns)
    return f"crc({types}, {', '.join(values)})"
