"""What an entry is: one action under an id of its own, and the steps that it asks of the model.

The journal decides on those steps, and a worker only follows them.
"""

import hashlib
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from copista.daemon.journal.storage import checksums
from copista.proto.errors import Refused
from copista.proto.messages import Block, Caption, Id, Message, Read, Region
from copista.proto.replies import Kept, Receipt

_ADDED = {
    "teach": ("merge", "seen"),
    "correct": ("seen", "known", "through"),
    "checkpoint": ("new",),
    "document": ("merge", "name"),
    "draw": ("fit",),
}
"""Fields that the first release lacked. Unused, they must not change a stored fingerprint."""


class VolumePlace(Struct, frozen=True, array_like=True):
    """Where a document stands in the volume, and what it is called there."""

    id: Id
    document: Id
    source: Caption | None
    name: Caption | None
    given: Caption | None


class Manifest(Struct, frozen=True):
    """A hand's whole state, as keys of rows that never change."""

    settings: dict[str, Any]
    lexicons: dict[str, int]
    texts: dict[str, int]
    labels: list[int]
    """Lowest rank first, so the last label of each image is the one in force."""
    model: str | None = None
    """The name of a saved model of this state, which may be missing or stale."""
    removed: dict[str, str | None] = {}
    """The lines that were off their pages, each with the id of any `discard` that removed it."""
    redrawn: list[str] = []
    """The lines that had been drawn in place of others."""
    pages: dict[str, int] | None = None
    """Each document's version, or 0 if it was removed. Journals 1 and 2 have the two above."""
    places: list[VolumePlace] = []
    start: int | None = None


class Learn(Struct, tag=True):
    """Learn a label in place of any that its image had."""

    label: int
    scored: bool = False
    correction: bool = False
    published: str | None = None
    """The reading that the label corrects, unless the correction overtook it."""
    word: str | None = None
    """The one word of a line that was corrected, which alone is scored."""


class Forget(Struct, tag=True):
    images: list[bytes]


class SetLexicon(Struct, tag=True):
    name: str
    key: int


class SetText(Struct, tag=True):
    name: str
    key: int | None
    """None removes the text."""


class Save(Struct, tag=True):
    model: str


class Become(Struct, tag=True):
    manifest: Manifest


Step = Learn | Forget | SetLexicon | SetText | Save | Become


class Effect(NamedTuple):
    """What a write came to: steps for the model, and what its entry and its receipt say."""

    steps: list[Step]
    image: bytes | None = None
    text: str | None = None
    name: str | None = None
    previous: str | None = None
    undone: int | None = None
    changed: bool | None = None
    kept: Sequence[Kept] = ()
    lines: Sequence[str] = ()
    replaced: Sequence[str] = ()


def fingerprint(message: Message) -> bytes:
    if isinstance(message, Read):
        # `after` says when to read, not what.
        message = msgspec.structs.replace(message, after=None)
    fields = {"type": message.type, **msgspec.structs.asdict(message)}
    for name in fields.keys() & {"blocks", "line", "lines"}:
        fields[name] = msgspec.Raw(msgspec.msgpack.encode(_as_released(fields[name])))
    try:
        packed = {
            name: msgspec.Raw(msgspec.msgpack.encode(value, order="deterministic"))
            for name, value in fields.items()
            if name not in _ADDED.get(message.type, ()) or value not in (None, False)
        }
        return hashlib.sha256(msgspec.msgpack.encode(packed)).digest()
    except TypeError:
        raise Refused("invalid", "the keys of every map must be strings") from None


def _as_released(shapes: Any) -> Any:
    """Blocks and regions as maps, without the unused fields that the first release lacked."""
    if isinstance(shapes, Block | Region):
        fields = msgspec.structs.asdict(shapes).items()
        return {k: _as_released(v) for k, v in fields if v or k not in ("cell", "notes", "text")}
    return list(map(_as_released, shapes)) if isinstance(shapes, list) else shapes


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
