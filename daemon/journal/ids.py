"""An id names one action in one hand."""

import hashlib
from sqlite3 import Connection

import msgspec

from copista.daemon.journal import checksums
from copista.proto.errors import Refused
from copista.proto.messages import Document, Message, Read
from copista.proto.replies import Receipt

_ADDED = {
    *(("teach", name) for name in ("merge", "seen")),
    *(("document", name) for name in ("merge", "name")),
    *(("correct", "seen"), ("checkpoint", "new"), ("draw", "fit")),
}
"""Fields that the first release lacked. Unused, they must not change a stored fingerprint."""


def fingerprint(message: Message) -> bytes:
    if isinstance(message, Read):
        # `after` says when to read, not what.
        message = msgspec.structs.replace(message, after=None)
    fields = {"type": message.type, **msgspec.structs.asdict(message)}
    if isinstance(message, Document) and message.blocks:  # Nor did a block have a `cell`.
        maps = map(msgspec.structs.asdict, message.blocks)
        blocks = [{k: v for k, v in each.items() if v or k != "cell"} for each in maps]
        fields["blocks"] = msgspec.Raw(msgspec.msgpack.encode(blocks))
    try:
        packed = {
            name: msgspec.Raw(msgspec.msgpack.encode(value, order="deterministic"))
            for name, value in fields.items()
            if (message.type, name) not in _ADDED or value not in (None, False)
        }
        return hashlib.sha256(msgspec.msgpack.encode(packed)).digest()
    except TypeError:
        raise Refused("invalid", "the keys of every map must be strings") from None


def is_repeat(db: Connection, message: Message, content: bytes) -> bool:
    """Whether the id was used before, which it may only be for the same fingerprint."""
    row = db.execute(
        "SELECT fingerprint FROM entries WHERE hand = :hand AND id = :id"
        " UNION ALL SELECT fingerprint FROM departures WHERE hand = :hand AND id = :id"
        " UNION ALL SELECT fingerprint FROM reads WHERE hand = :hand AND id = :id",
        {"hand": message.hand, "id": message.id},
    ).fetchone()
    if row and row[0] != content:
        raise Refused("conflict", f"id {message.id!r} was used for something else; use a new one")
    return row is not None


def first_receipt(db: Connection, write: Message, content: bytes) -> Receipt | None:
    if not is_repeat(db, write, content):
        return None
    checksums.verify(db, "entries", "hand = ? AND id = ?", write.hand, write.id)
    (packed,) = db.execute(
        "SELECT receipt FROM entries WHERE hand = :hand AND id = :id"
        " UNION ALL SELECT receipt FROM departures WHERE hand = :hand AND id = :id",
        {"hand": write.hand, "id": write.id},
    ).fetchone()
    return msgspec.msgpack.decode(packed, type=Receipt)


def unknown(message: Message, kind: str, target: str) -> Refused:
    return Refused("not_found", f"hand {message.hand!r} has no {kind} {target!r}")
