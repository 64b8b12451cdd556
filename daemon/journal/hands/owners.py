"""Which key made each lexicon, text, checkpoint and page, if that key may only teach.

Such a key may replace only what it made. A label has its sender in its own row.
"""

from sqlite3 import Connection
from typing import NamedTuple

from copista.proto.errors import Refused


class Thing(NamedTuple):
    hand: str
    kind: str
    name: str
    version: int
    """It changes when the name comes to mean something else."""


def note(db: Connection, thing: Thing, sender: str | None) -> None:
    """Note who has just made something. With no `sender`, that is someone who may administer."""
    db.execute("DELETE FROM owners WHERE (hand, kind, name, version) = (?, ?, ?, ?)", thing)
    if sender:
        db.execute("INSERT INTO owners VALUES (?, ?, ?, ?, ?)", (*thing, sender))


def may_replace(db: Connection, thing: Thing, sender: str | None) -> bool:
    query = "SELECT 1 FROM owners WHERE (hand, kind, name, version, sender) = (?, ?, ?, ?, ?)"
    return not sender or bool(db.execute(query, (*thing, sender)).fetchone())


def check(db: Connection, thing: Thing, sender: str | None) -> None:
    if not may_replace(db, thing, sender):
        raise Refused(
            "forbidden",
            f"the {thing.kind} {thing.name!r} is someone else's, and this key may change only "
            "its own; choose another name, or use a key that may administer",
        )
