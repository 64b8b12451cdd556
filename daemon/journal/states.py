"""A hand's settings, lexicons and texts, and checkpoints of its whole state."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from sqlite3 import Connection
from typing import Any

import msgspec
from msgspec.msgpack import decode, encode

from copista.daemon.journal import checksums, labels, regions
from copista.daemon.journal.entries import Become, Manifest, Save, SetLexicon, SetText, Step
from copista.learner.settings import Settings
from copista.learner.text import normalise
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.replies import Checkpoint

PREVIOUS = "previous"
"""Another name for the checkpoint that the latest restore made."""


def settings(db: Connection, hand: str) -> dict[str, Any]:
    checksums.verify(db, "hands", "name = ?", hand)
    row = db.execute("SELECT settings FROM hands WHERE name = ?", (hand,)).fetchone()
    return decode(row[0], type=dict[str, Any])


def all_settings(db: Connection, hand: str) -> dict[str, Any]:
    """Those that were set, and the learner's defaults for the rest."""
    return msgspec.structs.asdict(check_settings(settings(db, hand)))


def check_settings(chosen: dict[str, Any]) -> Settings:
    try:
        return msgspec.convert(chosen, Settings)
    except msgspec.ValidationError as error:
        known = ", ".join(Settings.__struct_fields__)
        raise Refused("invalid", f"bad settings: {error!s:.200}; there are {known}") from None


def configure(db: Connection, hand: str, changes: dict[str, Any]) -> list[Step]:
    old = settings(db, hand)
    new = old | changes
    changed = check_settings(new) != check_settings(old)
    db.execute("UPDATE hands SET settings = ? WHERE name = ?", (encode(new), hand))
    return [Become(_present(db, hand, model=None))] if changed else []


def lexicons(db: Connection, hand: str) -> dict[str, int]:
    row = db.execute("SELECT lexicons FROM hands WHERE name = ?", (hand,)).fetchone()
    return decode(row[0], type=dict[str, int]) if row else {}


def store_words(db: Connection, hand: str, words: Iterable[str]) -> int:
    """The key of a list of words. A hand's equal lists share one row."""
    packed = encode([word for word in map(normalise, words) if word])
    digest = hashlib.sha256(packed).digest()
    db.execute(
        "INSERT OR IGNORE INTO lexicons VALUES (NULL, ?, ?, ?, NULL)", (hand, digest, packed)
    )
    query = "SELECT key FROM lexicons WHERE hand = ? AND digest = ?"
    return int(db.execute(query, (hand, digest)).fetchone()[0])


def load_words(db: Connection, key: int) -> list[str]:
    checksums.verify(db, "lexicons", "key = ?", key)
    (packed,) = db.execute("SELECT words FROM lexicons WHERE key = ?", (key,)).fetchone()
    return decode(packed, type=list[str])


def store_lists(db: Connection, hand: str, lists: Mapping[str, list[str]]) -> dict[str, int]:
    return {name: store_words(db, hand, words) for name, words in lists.items()}


def load_lists(db: Connection, keys: Mapping[str, int]) -> dict[str, list[str]]:
    return {name: load_words(db, key) for name, key in keys.items()}


def set_lexicon(db: Connection, hand: str, seq: int, name: str, words: list[str]) -> list[Step]:
    old, key = lexicons(db, hand), store_words(db, hand, words)
    if old.get(name) == key:
        return []
    _put_lexicons(db, hand, seq, old | {name: key})
    return [SetLexicon(name, key)]


def delete_lexicon(db: Connection, hand: str, seq: int, name: str) -> None:
    """Its words stay, for the checkpoints that hold it."""
    others = lexicons(db, hand)
    if others.pop(name, None) is None:
        raise Refused("not_found", f"hand {hand!r} has no lexicon {name!r} to delete")
    _put_lexicons(db, hand, seq, others)


def texts(db: Connection, hand: str) -> dict[str, int]:
    row = db.execute("SELECT texts FROM hands WHERE name = ?", (hand,)).fetchone()
    return decode(row[0], type=dict[str, int])


def sizes(db: Connection, keys: Mapping[str, int]) -> dict[str, int]:
    """How many words each of some lexicons or texts has."""
    return {name: _size(words) for name, words in load_lists(db, keys).items()}


def check_texts(lists: Iterable[list[str]]) -> None:
    if (total := sum(map(_size, lists))) > limits.TEXT_WORDS:
        raise Refused(
            "too_large",
            f"the hand's texts would have {total:,} words; the limit is {limits.TEXT_WORDS:,}, "
            "so shorten or remove one",
        )


def set_text(db: Connection, hand: str, name: str, words: list[str]) -> list[Step]:
    others = texts(db, hand)
    old = others.pop(name, None)
    if not any(map(str.strip, words)):
        if old is None:
            raise Refused("not_found", f"hand {hand!r} has no text {name!r} to remove")
        _put_texts(db, hand, others)
        return [SetText(name, None)]
    check_texts([words, *load_lists(db, others).values()])
    if (key := store_words(db, hand, words)) == old:
        return []
    _put_texts(db, hand, others | {name: key})
    return [SetText(name, key)]


def new_model_name() -> str:
    return secrets.token_hex(16)


def copy_name(seq: int) -> str:
    """The name of the checkpoint that a copy leaves in each of its two hands."""
    return f"copy-{seq}"


def checkpoint(db: Connection, hand: str, seq: int, *names: str) -> Save:
    model = new_model_name()
    manifest = _present(db, hand, model)
    for name in names:
        name_checkpoint(db, hand, seq, name, manifest)
    return Save(model)


def name_checkpoint(db: Connection, hand: str, seq: int, name: str, manifest: Manifest) -> None:
    db.execute(
        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, NULL)", (hand, name, seq, encode(manifest))
    )


def vacate(db: Connection, hand: str, name: str, *, new: bool = False) -> str | None:
    """Give a checkpoint whose name is about to be used again a second one, and return that."""
    query = "SELECT 1 FROM checkpoints WHERE hand = ? AND name = ?"
    if not db.execute(query, (hand, name)).fetchone():
        return None
    if new:
        raise Refused("conflict", f"hand {hand!r} has a checkpoint {name!r} already")
    seq, manifest = find_checkpoint(db, hand, name)
    other = f"{name[:40]}-{seq}"
    while db.execute(query, (hand, other)).fetchone():
        other = f"{name[:40]}-{secrets.token_hex(4)}"
    name_checkpoint(db, hand, seq, other, manifest)
    return other


def find_checkpoint(db: Connection, hand: str, name: str) -> tuple[int, Manifest]:
    """The entry that made a checkpoint, and what it holds."""
    checksums.verify(db, "checkpoints", "hand = ? AND name = ?", hand, name)
    row = db.execute(
        "SELECT seq, manifest FROM checkpoints WHERE hand = ? AND name = ? ORDER BY seq DESC",
        (hand, name),
    ).fetchone()
    if row is None:
        newest = ", ".join(each.name for each in checkpoints(db, hand)[:10])
        raise Refused(
            "not_found", f"hand {hand!r} has no checkpoint {name!r}; it has {newest or 'none'}"
        )
    return row[0], decode(row[1], type=Manifest)


def checkpoints(db: Connection, hand: str) -> list[Checkpoint]:
    """Newest first."""
    rows = db.execute(
        "SELECT name, max(seq), time FROM checkpoints JOIN entries USING (hand, seq)"
        " WHERE hand = ? GROUP BY name ORDER BY 2 DESC, name",
        (hand,),
    )
    return [Checkpoint(*row) for row in rows]


def delete_checkpoint(db: Connection, hand: str, name: str) -> None:
    find_checkpoint(db, hand, name)
    db.execute("DELETE FROM checkpoints WHERE hand = ? AND name = ?", (hand, name))


def needed_models(db: Connection) -> set[str]:
    """The saved models that a checkpoint names, or that a replay would restore."""
    named = [
        decode(row, type=Manifest) for (row,) in db.execute("SELECT manifest FROM checkpoints")
    ]
    for (packed,) in db.execute("SELECT steps FROM entries WHERE action IN ('restore', 'copy')"):
        steps = decode(packed, type=list[Step])
        named += [step.manifest for step in steps if isinstance(step, Become)]
    return {manifest.model for manifest in named if manifest.model}


def restore(db: Connection, hand: str, seq: int, name: str, previous: str) -> list[Step]:
    then, manifest = find_checkpoint(db, hand, name)
    save = checkpoint(db, hand, seq, previous, PREVIOUS)
    put_in_force(db, hand, seq, manifest)
    regions.restore_lines(db, hand, seq, manifest, then)
    return [save, Become(manifest)]


def put_in_force(db: Connection, hand: str, seq: int, manifest: Manifest) -> None:
    db.execute("UPDATE hands SET settings = ? WHERE name = ?", (encode(manifest.settings), hand))
    _put_lexicons(db, hand, seq, manifest.lexicons)
    _put_texts(db, hand, manifest.texts)
    labels.rerank(db, hand, seq, manifest.labels)


def _present(db: Connection, hand: str, model: str | None) -> Manifest:
    lists = lexicons(db, hand), texts(db, hand)
    lines = regions.removed_lines(db, hand), regions.redrawn(db, hand)
    return Manifest(settings(db, hand), *lists, labels.ranked(db, hand), model, *lines)


def _put_lexicons(db: Connection, hand: str, seq: int, keys: dict[str, int]) -> None:
    query = "UPDATE hands SET lexicons = ?, lexicons_seq = ? WHERE name = ?"
    db.execute(query, (encode(keys), seq, hand))


def _put_texts(db: Connection, hand: str, keys: dict[str, int]) -> None:
    db.execute("UPDATE hands SET texts = ? WHERE name = ?", (encode(keys), hand))


def _size(words: list[str]) -> int:
    return sum(len(word.split()) for word in words)
