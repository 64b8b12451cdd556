"""Stores labels, and keeps track of which one is in force for each image.

The labels of an image form a stack, ordered by the column `rank`. The top one is in force. An undo
sets a label's rank to NULL, which puts the one below it back in force. A label with empty text is a
blank: it hides the labels below it, for example while their line is removed from its page.

A function that changes what is in force returns the steps that the model must take to follow.
"""

import unicodedata
from collections.abc import Container, Iterable, Iterator
from sqlite3 import Connection
from typing import Literal, NamedTuple

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal.storage import checksums
from copista.daemon.journal.storage.entries import Forget, Learn, Step
from copista.daemon.journal.text import word_edits
from copista.learner.text import GAP, as_written, normalise
from copista.proto import replies, wire
from copista.proto.errors import Error, Refused
from copista.proto.messages import Labels, Retract, Unit

CHOSEN = """hand = :hand AND (:since IS NULL OR time >= :since) AND (
    :author IS NULL OR author = :author OR sender NOT NULL AND (
        instr(author, :author || ' (') = 1
        OR substr(author, -length(:author) - 3) = ' (' || :author || ')'
    )
)"""
"""An SQL condition for the labels that match a message's `hand`, `author` and `since`.

A label whose author is "NAME (KEY)" matches either name.
"""

Origin = Literal["file", "teach", "correct"]
"""How a label arrived, which decides whether a file may replace it.

`file` is a `teach` with `merge`, and `teach` is any other. `correct` is a correction that no file
is known to contain yet.
"""


class Label(NamedTuple):
    """One row of the table `labels`."""

    id: str
    image: bytes
    text: str
    """The text as it was typed. It is empty in a blank."""
    unit: Unit
    author: str | None
    time: float
    error: bytes | None = None
    """Why the model has not learned it so far, as a packed `Error`."""
    document: str | None = None
    outline: bytes | None = None
    """The image's polygon on that page, packed."""
    edit: bytes | None = None
    """For the correction of one word, the packed `Edit` that gave the whole line `text`."""
    origin: Origin = "file"
    sender: str | None = None

    def shown(self, seq: int, *, in_force: bool, undone: bool = False) -> replies.Label:
        """Return the label in the form that replies have."""
        return replies.Label(
            *(self.id, seq, self.text, self.unit, self.author, self.time, in_force),
            set_aside=self.set_aside,
            partial=GAP in as_written(self.text),
            damage=self.damage,
            word=None if isinstance(layer := self.layer, str) else layer.text,
            undone=undone,
        )

    @property
    def set_aside(self) -> Error | None:
        return decode(self.error, type=Error) if self.error else None

    @property
    def damage(self) -> Error | None:
        """The error, if this label is a placeholder for a row that failed its checksum."""
        return self.set_aside if self.text == GAP else None

    @property
    def layer(self) -> str | word_edits.Edit:
        """The label as `word_edits.fold` takes it: the edit of one word, or a whole text."""
        return decode(self.edit, type=word_edits.Edit) if self.edit else self.text


COLUMNS = ", ".join(Label._fields)
MARKS = ", ".join("?" * len(Label._fields))


class Standing(NamedTuple):
    """The label in force for an image."""

    key: int
    text: str
    unit: Unit
    author: str | None
    origin: Origin


class Known(NamedTuple):
    """The labels that a client has seen: all up to the entry `seq`, and those with `ids`."""

    seq: int
    ids: Container[str]


def clean(text: str) -> str:
    """Normalise a text for storing, and refuse one that is empty or has a control code."""
    text = normalise(text)
    if not text:
        raise Refused("invalid", "`text` is empty; to take a label back, send `undo`")
    for sign in text:
        if unicodedata.category(sign) == "Cc":
            raise Refused(
                "invalid", f"the text holds the control code U+{ord(sign):04X}; remove it"
            )
    return text


def load(db: Connection, key: int) -> Label:
    """Return the label with this key.

    If the row fails its checksum, the result is a placeholder whose text is one gap. The page can
    then still be shown, and a person can label the image again.
    """
    query = f"SELECT {checksums.is_sound('labels')}, {COLUMNS} FROM labels WHERE key = ?"
    is_sound, *row = db.execute(query, (key,)).fetchone()
    if is_sound:
        return Label(*row)
    id, image = str(row[0]), row[1]
    damage = checksums.Damaged(f"the label {id!r}", "give its text again")
    return Label(id, image, GAP, "line", None, 0.0, encode(damage.error))


def insert(db: Connection, hand: str, seq: int, label: Label) -> int:
    """Store a label without putting it in force, and return its key."""
    cursor = db.execute(
        f"INSERT INTO labels (hand, seq, {COLUMNS}) VALUES (?, ?, {MARKS})",
        (hand, seq, *label),
    )
    assert cursor.lastrowid
    return cursor.lastrowid


def in_force(db: Connection, hand: str, image: bytes) -> Standing | None:
    for (key,) in db.execute(
        "SELECT key FROM in_force WHERE hand = ? AND image = ?", (hand, image)
    ):
        label = load(db, key)
        return Standing(key, label.text, label.unit, label.author, label.origin)
    return None


def listed(db: Connection, asked: Labels) -> Iterator[tuple[int, Label, int]]:
    """Yield (rank, label, seq) for each label in force that matches, oldest first."""
    query = f"SELECT rank, key, seq FROM in_force WHERE {CHOSEN} AND rank > :after"
    rows = db.execute(f"{query} ORDER BY rank", wire.fields(asked))
    return ((rank, load(db, key), seq) for rank, key, seq in rows)


def history(db: Connection, hand: str, images: Iterable[bytes]) -> list[Label]:
    """Return the images' labels that have not been undone, oldest first, without blanks."""
    ranks = sorted((rank, key) for image in images for key, _, rank in _stack(db, hand, image))
    return [label for _, key in ranks if (label := load(db, key)).text]


def ever(db: Connection, hand: str, images: Iterable[bytes]) -> list[replies.Label]:
    """Return every label that the images were ever given, undone or not, oldest first."""
    query = (
        "SELECT key, seq, rank IS NULL, key IN (SELECT key FROM in_force WHERE key = labels.key)"
        " FROM labels WHERE hand = ? AND image = ? AND text != '' ORDER BY rank NOT NULL, key"
    )
    given = {
        (image, label.id, label.time): label.shown(seq, in_force=bool(top), undone=bool(undone))
        for image in images
        for key, seq, undone, top in db.execute(query, (hand, image))
        if (label := load(db, key))
    }
    return sorted(given.values(), key=lambda label: (label.seq, label.time))


def share(db: Connection, hand: str, image: bytes) -> None:
    """Record that a file now contains an image's correction, so a later file may replace it."""
    if (standing := in_force(db, hand, image)) and standing.origin == "correct":
        db.execute("UPDATE labels SET origin = 'teach' WHERE key = ?", (standing.key,))


def is_in_force(db: Connection, hand: str, label: Label) -> bool:
    """Tell whether the image's label in force already has this text and unit."""
    old = in_force(db, hand, label.image)
    return old is not None and (old.text, old.unit) == (label.text, label.unit)


def layers(
    db: Connection, hand: str, image: bytes, known: Known | None = None
) -> list[str | word_edits.Edit]:
    """Return an image's stack of labels, oldest first, as `word_edits.fold` takes it.

    With `known`, return only those that a client has seen.
    """
    found: list[str | word_edits.Edit] = []
    follows_damage = False
    for key, seq, _ in _stack(db, hand, image):
        label = load(db, key)
        if not known or seq <= known.seq or label.id in known.ids:
            # An edit cannot be applied to a damaged label, so use the whole text stored with it.
            found.append(label.text if follows_damage else label.layer)
        follows_damage = bool(label.damage)
    return found


def count(db: Connection, hand: str) -> int:
    """Return the number of the hand's labels that are in force."""
    return int(db.execute("SELECT total(labels) FROM hands WHERE name = ?", (hand,)).fetchone()[0])


def last_change(db: Connection, hand: str, image: bytes) -> int:
    """Return the entry that last changed an image's label, or 0 if it never had one."""
    query = "SELECT max(seq) FROM changes WHERE hand = ? AND image = ?"
    return db.execute(query, (hand, image)).fetchone()[0] or 0


def add(db: Connection, hand: str, seq: int, label: Label, lesson: Learn) -> list[Step]:
    """Put a label in force. `lesson` is the step to return, which gets the new label's key."""
    if is_in_force(db, hand, label):
        return retry(db, hand, label.image)
    return [replace(lesson, label=_push(db, hand, seq, label))]


def retry(db: Connection, hand: str, image: bytes) -> list[Step]:
    """Have the model try a label again if it was set aside, since its image may be mended."""
    standing = in_force(db, hand, image)
    return [Learn(standing.key)] if standing and load(db, standing.key).error else []


def cover(db: Connection, hand: str, seq: int, cause: Label, images: list[bytes]) -> list[Step]:
    """Hide the images' labels under blanks. Undoing the write `cause` removes the blanks."""
    bare = [image for image in images if in_force(db, hand, image)]
    for image in images:
        blank = Label(cause.id, image, "", cause.unit, cause.author, cause.time)
        _push(db, hand, seq, blank._replace(sender=cause.sender))
    return [Forget(bare)] if bare else []


def chosen(db: Connection, retract: Retract) -> list[int]:
    """Return the keys of the labels that a `retract` takes back.

    These include labels that were replaced, since a later undo would otherwise revive them.
    """
    if retract.author is None and retract.since is None:
        raise Refused("invalid", "give `author`, `since` or both")
    query = f"SELECT key FROM labels WHERE {CHOSEN} AND rank NOT NULL ORDER BY rank"
    return [key for (key,) in db.execute(query, wire.fields(retract))]


def withdraw(db: Connection, hand: str, seq: int, keys: list[int]) -> list[Step]:
    """Undo labels, which puts those below them back in force."""
    old = _standings(db, hand, keys)
    db.executemany("UPDATE labels SET rank = NULL WHERE key = ?", zip(keys))
    return _follow(db, hand, seq, old)


def reinstate(db: Connection, hand: str, seq: int, keys: list[int]) -> list[Step]:
    """Redo labels that were undone. Each goes below any label that was given after it."""
    old = _standings(db, hand, keys)
    for key in keys:
        label = load(db, key)
        stack = [other for other, _, _ in _stack(db, hand, label.image)]
        for each in [key, *(other for other in stack if load(db, other).time > label.time)]:
            _raise(db, hand, each)
    return _follow(db, hand, seq, old)


def ranked(db: Connection, hand: str) -> list[int]:
    """Return the keys of all the hand's labels that have not been undone, lowest rank first."""
    query = "SELECT key FROM labels WHERE hand = ? AND rank NOT NULL ORDER BY rank"
    return [key for (key,) in db.execute(query, (hand,))]


def rerank(db: Connection, hand: str, seq: int, keys: list[int]) -> None:
    """Give ranks to exactly these labels, in this order. A restore does this."""
    query = "SELECT image, key FROM in_force WHERE hand = ?"
    old = dict(db.execute(query, (hand,)))
    db.execute("UPDATE labels SET rank = NULL WHERE hand = ?", (hand,))
    db.executemany("UPDATE labels SET rank = ? WHERE key = ?", enumerate(keys, 1))
    new = dict(db.execute(query, (hand,)))
    for image in old.keys() | new.keys():
        if old.get(image) != new.get(image):
            _note_change(db, hand, seq, image, bool(new.get(image)) - bool(old.get(image)))


def _push(db: Connection, hand: str, seq: int, label: Label) -> int:
    """Store a label on top of its image's stack, and return its key."""
    gained = bool(label.text) - bool(in_force(db, hand, label.image))
    key = insert(db, hand, seq, label)
    _raise(db, hand, key)
    _note_change(db, hand, seq, label.image, gained)
    return key


def _raise(db: Connection, hand: str, key: int) -> None:
    db.execute(
        "UPDATE labels SET rank = 1 + ifnull((SELECT max(rank) FROM labels WHERE hand = ?), 0)"
        " WHERE key = ?",
        (hand, key),
    )


def _standings(db: Connection, hand: str, keys: list[int]) -> dict[bytes, Standing | None]:
    return {image: in_force(db, hand, image) for image in (load(db, key).image for key in keys)}


def _follow(db: Connection, hand: str, seq: int, old: dict[bytes, Standing | None]) -> list[Step]:
    """After ranks have changed, return the steps from the `old` labels in force to the new."""
    for image in old:
        _respell(db, hand, image)
    changed = {image: new for image in old if (new := in_force(db, hand, image)) != old[image]}
    for image, new in changed.items():
        _note_change(db, hand, seq, image, gained=bool(new) - bool(old[image]))
    bare = [image for image, new in changed.items() if not new]
    revived = [Learn(new.key) for new in changed.values() if new]
    return [Forget(bare), *revived] if bare else [*revived]


def _stack(db: Connection, hand: str, image: bytes) -> list[tuple[int, int, int]]:
    """Return (key, seq, rank) for each label in an image's stack, from the bottom up."""
    query = "SELECT key, seq, rank FROM labels WHERE hand = ? AND image = ? AND rank NOT NULL"
    return db.execute(f"{query} ORDER BY rank", (hand, image)).fetchall()


def _respell(db: Connection, hand: str, image: bytes) -> None:
    """Work out the whole line's text again for each word correction, after an undo or redo.

    Checkpoints refer to rows, so a row whose text is out of date is replaced by a new one.
    """
    below: list[str | word_edits.Edit] = []
    for key, seq, rank in _stack(db, hand, image):
        label = load(db, key)
        below.append(label.layer)
        if label.edit and (text := word_edits.spell(word_edits.fold(below))) != label.text:
            new = insert(db, hand, seq, label._replace(text=text, error=None))
            db.executemany("UPDATE labels SET rank = ? WHERE key = ?", [(None, key), (rank, new)])


def _note_change(db: Connection, hand: str, seq: int, image: bytes, gained: int) -> None:
    db.execute("INSERT OR REPLACE INTO changes VALUES (?, ?, ?)", (hand, image, seq))
    db.execute("UPDATE hands SET labels = labels + ? WHERE name = ?", (gained, hand))
