"""A write becomes an entry: its effect on the labels in force, and steps for the model."""

import time
from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.msgpack import encode
from msgspec.structs import replace

from copista.daemon.journal import hands, ids, images, labelling, labels, states, targets
from copista.daemon.journal.steps import Step
from copista.learner.errors import Unsupported
from copista.learner.language.codes import language_code
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Receipt


class Effect(NamedTuple):
    steps: list[Step]
    image: bytes | None = None
    text: str | None = None
    name: str | None = None
    previous: str | None = None
    undone: int | None = None


class Entry(NamedTuple):
    receipt: Receipt
    labels: int | None
    """How many of the hand's labels are now in force, or None if the write was a repeat."""


def record(
    db: Connection,
    write: messages.Write,
    policy: hands.Policy,
    act: Callable[[Connection, int], Effect] | None = None,
) -> Entry:
    """Append a write, unless it repeats one. `act` gives an effect that the message alone lacks."""
    content = ids.fingerprint(write)
    if receipt := ids.first_receipt(db, write, content):
        return Entry(receipt, None)
    seq = hands.next_seq(db)
    creation = hands.create(db, write, policy)
    effect = act(db, seq) if act else _act(db, seq, write)
    receipt = Receipt(write.id, seq, effect.name, effect.previous, effect.undone)
    head = (seq, write.hand, write.id, write.type, time.time(), content)
    db.execute(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
        (*head, encode(receipt), encode(creation + effect.steps), effect.image, effect.text),
    )
    return Entry(receipt, labels.count(db, write.hand))


def begin_copy(db: Connection, copy: messages.Copy, policy: hands.Policy) -> Entry:
    """The first of a copy's two entries has the old hand save its model."""

    def save(db: Connection, seq: int) -> Effect:
        name = states.copy_name(seq)
        return Effect([states.checkpoint(db, copy.hand, seq, name)], name=name)

    if not ids.is_repeat(db, copy, ids.fingerprint(copy)):
        hands.check_copy(db, copy, policy)
    return record(db, copy, policy, save)


def finish_copy(db: Connection, copy: messages.Copy, policy: hands.Policy, first: int) -> Entry:
    """The second starts the new hand from the checkpoint that the entry `first` made."""

    def fill(db: Connection, seq: int) -> Effect:
        _, manifest = states.find_checkpoint(db, copy.hand, states.copy_name(first))
        hands.copy_documents(db, copy.hand, copy.to)
        return Effect(hands.fill_copy(db, copy.to, seq, manifest))

    arrival = replace(copy, hand=copy.to)
    if not ids.is_repeat(db, arrival, ids.fingerprint(arrival)):
        hands.check_copy(db, copy, policy)
    return record(db, arrival, policy, fill)


def _act(db: Connection, seq: int, write: messages.Write) -> Effect:
    match write:
        case messages.Teach() | messages.Correct():
            return _label(db, seq, write)
        case messages.Undo():
            return Effect(_undo(db, seq, write))
        case messages.Retract():
            keys = labels.chosen(db, write)
            undone = sum(bool(labels.load(db, key).text) for key in keys)
            return Effect(labels.withdraw(db, write.hand, seq, keys), undone=undone)
        case messages.Configure():
            if language := states.check_settings(write.settings).language:
                try:
                    language_code(language)
                except Unsupported as error:
                    raise Refused("unsupported", str(error)) from None
            return Effect(states.configure(db, write.hand, write.settings))
        case messages.Lexicon():
            return Effect(states.set_lexicon(db, write.hand, seq, write.name, write.words))
        case messages.Text():
            return Effect(states.set_text(db, write.hand, write.name, write.words))
        case messages.Checkpoint():
            name = write.name or f"checkpoint-{seq}"
            return Effect([states.checkpoint(db, write.hand, seq, name)], name=name)
        case messages.Restore():
            previous = f"before-restore-{seq}"
            steps = states.restore(db, write.hand, seq, write.name, previous)
            return Effect(steps, previous=previous)
    raise TypeError(f"a {write.type} needs an `act`")


def _label(db: Connection, seq: int, write: messages.Teach | messages.Correct) -> Effect:
    text = labels.clean(write.text)
    target = targets.in_line(db, write.hand, _target(db, write))
    if isinstance(write, messages.Correct):
        if write.image is not None and images.identify(write.image) != target.image:
            raise Refused("conflict", f"`image` is not the one that was read as {write.target!r}")
        changed = labels.last_change(db, write.hand, target.image)
        if write.if_seq is not None and changed > write.if_seq:
            raise Refused(
                "conflict", f"the label changed at seq {changed}; `get` it and look again"
            )
    elif write.source:
        row = (write.hand, target.image, write.source)
        db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", row)
    images.store(db, target.image, write.image or images.load(db, target.image), keep=True)
    return Effect(labelling.label(db, seq, write, target, text), target.image, text)


def _target(db: Connection, write: messages.Teach | messages.Correct) -> targets.Target:
    if write.target is None:
        assert isinstance(write, messages.Teach) and write.image is not None
        return targets.Target(images.identify(write.image), write.unit)
    where = (db, write.hand, write.target)
    if target := targets.find(*where) or targets.find_label(*where):
        return target
    raise ids.unknown(write, "read, word, region or label", write.target)


def _undo(db: Connection, seq: int, undo: messages.Undo) -> list[Step]:
    where = (undo.hand, undo.target)
    # A label that came in a checkpoint file may share its id with one made here, which goes first.
    entry = db.execute(
        "SELECT seq FROM entries WHERE hand = ? AND id = ? AND image NOT NULL", where
    ).fetchone()
    found = db.execute(
        "SELECT key, seq, time FROM labels WHERE hand = ? AND id = ? ORDER BY rank DESC", where
    ).fetchall()
    if not entry and not found:
        raise ids.unknown(undo, "teach or correction", undo.target)
    own = [(key, when) for key, made, when in found if not entry or made == entry[0]]
    # A label and the blanks that it laid over others have one time.
    return labels.withdraw(db, undo.hand, seq, [key for key, when in own if when == own[0][1]])
