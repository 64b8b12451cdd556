"""A hand's settings, and checkpoints of its whole state."""

import secrets
from sqlite3 import Connection
from typing import Any

import msgspec
from msgspec.msgpack import decode, encode

from copista.daemon.journal.hands import starts, volume, word_lists
from copista.daemon.journal.storage import checksums
from copista.daemon.journal.storage.entries import Become, Manifest, Save, Step
from copista.daemon.journal.text import labels, page_versions, removals
from copista.learner.settings import Settings
from copista.proto.errors import Refused
from copista.proto.replies import Checkpoint, Facts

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


def begin_with(db: Connection, hand: str, facts: Facts, file: bytes) -> list[Step]:
    """Make an imported hand the start of this one, which then learns its own labels anew."""
    if (key := starts.store(db, hand, facts, file)) == starts.in_use(db, hand):
        return []
    starts.use(db, hand, key)
    return [Become(_present(db, hand, model=None))]


def new_model_name() -> str:
    return secrets.token_hex(16)


def copy_name(seq: int) -> str:
    """The name of the checkpoint that a copy leaves in each of its two hands."""
    return f"copy-{seq}"


def checkpoint(db: Connection, hand: str, seq: int, *names: str) -> Save:
    model = new_model_name()
    manifest = with_pages(db, hand, _present(db, hand, model))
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
        newest = ", ".join(each.name for each in listed(db, hand)[:10])
        raise Refused(
            "not_found", f"hand {hand!r} has no checkpoint {name!r}; it has {newest or 'none'}"
        )
    return row[0], decode(row[1], type=Manifest)


def listed(db: Connection, hand: str) -> list[Checkpoint]:
    """Newest first."""
    rows = db.execute(
        "SELECT name, max(seq), time FROM checkpoints JOIN entries USING (hand, seq)"
        " WHERE hand = ? GROUP BY name ORDER BY 2 DESC, name",
        (hand,),
    )
    return [Checkpoint(*row) for row in rows]


def seqs(db: Connection, hand: str) -> dict[str, int]:
    """The entry that made each checkpoint, by its name."""
    query = "SELECT name, max(seq) FROM checkpoints WHERE hand = ? GROUP BY name"
    return dict(db.execute(query, (hand,)))


def delete_checkpoint(db: Connection, hand: str, name: str) -> None:
    find_checkpoint(db, hand, name)
    db.execute("DELETE FROM checkpoints WHERE hand = ? AND name = ?", (hand, name))
    rows = db.execute("SELECT manifest FROM checkpoints WHERE hand = ?", (hand,))
    pages = (decode(packed, type=Manifest).pages or {} for (packed,) in rows)
    page_versions.sweep(db, hand, {version for each in pages for version in each.items()})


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
    if manifest.pages is None:
        removals.restore_lines(db, hand, seq, manifest, then)
    else:
        page_versions.restore(db, hand, seq, manifest.pages)
        volume.restore(db, hand, manifest.places)
    return [save, Become(msgspec.structs.replace(manifest, pages=None, places=[]))]


def with_pages(db: Connection, hand: str, manifest: Manifest) -> Manifest:
    """A manifest that also names the hand's pages, as they now are."""
    pages, places = page_versions.current(db, hand), volume.places(db, hand)
    return msgspec.structs.replace(manifest, pages=pages, places=places)


def put_in_force(db: Connection, hand: str, seq: int, manifest: Manifest) -> None:
    db.execute("UPDATE hands SET settings = ? WHERE name = ?", (encode(manifest.settings), hand))
    word_lists.put_lexicons(db, hand, seq, manifest.lexicons)
    word_lists.put_texts(db, hand, manifest.texts)
    starts.use(db, hand, manifest.start)
    labels.rerank(db, hand, seq, manifest.labels)


def _present(db: Connection, hand: str, model: str | None) -> Manifest:
    lists = word_lists.lexicons(db, hand), word_lists.texts(db, hand)
    return Manifest(
        settings(db, hand), *lists, labels.ranked(db, hand), model, start=starts.in_use(db, hand)
    )
