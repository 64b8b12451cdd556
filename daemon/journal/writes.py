"""A write becomes an entry: its effect on the labels in force, and steps for the model."""

import time
from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal.hands import checkpoints, hands, owners, word_lists
from copista.daemon.journal.pages import drawing
from copista.daemon.journal.storage import entries, images
from copista.daemon.journal.storage.entries import Effect
from copista.daemon.journal.text import labels, lookup, precedence
from copista.learner.errors import Unsupported
from copista.learner.language.codes import language_code
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Facts, Receipt

Act = Callable[[Connection, int], Effect]
"""Makes the changes of the entry with that seq."""


class Appended(NamedTuple):
    receipt: Receipt
    labels: int | None
    """How many of the hand's labels are now in force, or None if the write was a repeat."""


def record(
    db: Connection,
    write: messages.Write,
    policy: hands.Policy,
    act: Act | None = None,
) -> Appended:
    """Append a write, unless it repeats one. `act` gives an effect that the message alone lacks."""
    content = entries.fingerprint(write)
    if receipt := entries.first_receipt(db, write, content):
        return Appended(receipt, None)
    seq = hands.next_seq(db)
    creation = hands.create(db, write, policy)
    effect = act(db, seq) if act else _act(db, seq, write)
    receipt = Receipt(
        write.id,
        seq,
        effect.name,
        effect.previous,
        effect.undone,
        effect.changed,
        list(effect.kept),
        list(effect.lines),
        list(effect.replaced),
    )
    head = (seq, write.hand, write.id, write.type, time.time(), content)
    db.execute(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)",
        (*head, encode(receipt), encode(creation + effect.steps), effect.image, effect.text),
    )
    return Appended(receipt, labels.count(db, write.hand))


def begin_copy(db: Connection, copy: messages.Copy, policy: hands.Policy) -> Appended:
    """The first of a copy's two entries has the old hand save its model."""

    def save(db: Connection, seq: int) -> Effect:
        name = checkpoints.copy_name(seq)
        return Effect([checkpoints.checkpoint(db, copy.hand, seq, name)], name=name)

    if not entries.is_repeat(db, copy, entries.fingerprint(copy)):
        hands.check_copy(db, copy, policy)
    return record(db, copy, policy, save)


def finish_copy(db: Connection, copy: messages.Copy, policy: hands.Policy, first: int) -> Appended:
    """The second starts the new hand from the checkpoint that the entry `first` made."""

    def fill(db: Connection, seq: int) -> Effect:
        _, manifest = checkpoints.find_checkpoint(db, copy.hand, checkpoints.copy_name(first))
        hands.copy_documents(db, copy.hand, copy.to)
        return Effect(hands.fill_copy(db, copy.to, seq, manifest))

    arrival = replace(copy, hand=copy.to)
    if not entries.is_repeat(db, arrival, entries.fingerprint(arrival)):
        hands.check_copy(db, copy, policy)
    return record(db, arrival, policy, fill)


def begin_with(write: messages.Import, facts: Facts, db: Connection, seq: int) -> Effect:
    previous = f"before-import-{seq}" if labels.count(db, write.hand) else None
    saving = [checkpoints.checkpoint(db, write.hand, seq, previous)] if previous else []
    steps = checkpoints.begin_with(db, write.hand, facts, write.data)
    return Effect([*saving, *steps], previous=previous)


def label(
    write: messages.Teach | messages.Correct,
    image: bytes | None,
    sender: str | None,
    db: Connection,
    seq: int,
) -> Effect:
    """`image` is the digest of any image that it came with."""
    hand, text, named = write.hand, labels.clean(write.text), _target(db, write, image)
    target, kept = lookup.in_line(db, hand, named), None
    if isinstance(write, messages.Correct):
        if image not in (None, target.image):
            raise Refused("conflict", f"`image` is not the one that was read as {write.target!r}")
        precedence.check_correction(db, write, target, text)
    else:
        kept = precedence.merge_label(db, write, named, text, sender) if write.merge else None
        if write.source:
            row = (hand, target.image, write.source)
            if_held = "IGNORE" if sender else "REPLACE"
            db.execute(f"INSERT OR {if_held} INTO sources VALUES (?, ?, ?)", row)
    data = write.image or lookup.picture(db, target, needed=False)
    images.store(db, target.image, data, keep=True)
    if not (target.region or labels.last_change(db, hand, target.image)):
        images.require(db, target.image)
    if kept:
        return Effect(
            labels.retry(db, hand, target.image), target.image, changed=False, kept=[kept]
        )
    precedence.check_overwriting(db, hand, target, text, sender)
    steps = precedence.put_label(db, seq, write, target, text, sender)
    return Effect(steps, target.image, text, changed=lookup.last_change(db, hand, target) == seq)


def replace_named(
    write: messages.Lexicon | messages.Text | messages.Checkpoint,
    sender: str | None,
    db: Connection,
    seq: int,
) -> Effect:
    """Set a lexicon, text or checkpoint, whose name may be in use only by the sender's own."""
    old, effect = _named(db, write), _act(db, seq, write)
    if (new := _named(db, write)) != old:
        if old:
            owners.check(db, old, sender)
        if new:
            owners.note(db, new, sender)
    return effect


def _named(
    db: Connection, write: messages.Lexicon | messages.Text | messages.Checkpoint
) -> owners.Thing | None:
    match write:
        case messages.Lexicon():
            kind, held = "lexicon", word_lists.lexicons(db, write.hand)
        case messages.Text():
            kind, held = "text", word_lists.texts(db, write.hand)
        case messages.Checkpoint():
            kind, held = "checkpoint", checkpoints.seqs(db, write.hand)
    return (
        owners.Thing(write.hand, kind, write.name, held[write.name])
        if write.name and write.name in held
        else None
    )


def _act(db: Connection, seq: int, write: messages.Write) -> Effect:
    match write:
        case messages.Retract():
            keys = labels.chosen(db, write)
            undone = sum(bool(labels.load(db, key).text) for key in keys)
            return Effect(labels.withdraw(db, write.hand, seq, keys), undone=undone)
        case messages.Configure():
            if language := checkpoints.check_settings(write.settings).language:
                try:
                    language_code(language)
                except Unsupported as error:
                    raise Refused("unsupported", str(error)) from None
            return Effect(checkpoints.configure(db, write.hand, write.settings))
        case messages.Lexicon():
            return Effect(word_lists.set_lexicon(db, write.hand, seq, write.name, write.words))
        case messages.Text():
            return Effect(word_lists.set_text(db, write.hand, write.name, write.words))
        case messages.Checkpoint():
            name = write.name or f"checkpoint-{seq}"
            older = checkpoints.vacate(db, write.hand, name, new=write.new)
            return Effect(
                [checkpoints.checkpoint(db, write.hand, seq, name)], name=name, previous=older
            )
        case messages.Delete(checkpoint=str(name)):
            checkpoints.delete_checkpoint(db, write.hand, name)
            return Effect([])
        case messages.Delete(lexicon=str(name)):
            word_lists.delete_lexicon(db, write.hand, seq, name)
            return Effect([])
        case messages.Restore():
            previous = f"before-restore-{seq}"
            steps = checkpoints.restore(db, write.hand, seq, write.name, previous)
            return Effect(steps, previous=previous)
    raise TypeError(f"a {write.type} needs an `act`")


def _target(
    db: Connection, write: messages.Teach | messages.Correct, image: bytes | None
) -> lookup.Target:
    if write.target is None:
        assert isinstance(write, messages.Teach) and image
        return lookup.Target(image, write.unit)
    where = (db, write.hand, write.target)
    if not (target := lookup.find(*where) or lookup.find_label(*where)):
        raise entries.unknown(write, "read, word, region or label", write.target)
    if not (isinstance(write, messages.Correct) and write.through):
        return target
    last = lookup.find(db, write.hand, write.through)
    if not (target.word and last and last.word and last.image == target.image):
        raise Refused("invalid", "`target` and `through` must be words that were found in one line")
    return target._replace(word=target.word.through(last.word.box), published=None)


def reverse(
    write: messages.Undo | messages.Redo, sender: str | None, db: Connection, seq: int
) -> Effect:
    """Take back the write `target`, or bring it back: its labels, and what it did to a page."""
    hand, query = write.hand, "SELECT seq, action, time, receipt FROM entries"
    found = db.execute(f"{query} WHERE hand = ? AND id = ?", (hand, write.target)).fetchone()
    entry, action, when, receipt = found or (None, "", 0.0, b"")
    rows = _given(db, write, entry if action in ("teach", "correct", *drawing.ACTIONS) else None)
    precedence.check_own((labels.load(db, row.key) for row in rows), sender)
    redrew = action in drawing.ACTIONS and drawing.reverse(
        db, seq, write, decode(receipt, type=Receipt), when
    )
    keys = [row.key for row in rows if row.is_ranked]
    if isinstance(write, messages.Undo):
        steps = labels.withdraw(db, hand, seq, keys)
        return Effect(steps, undone=int(redrew or bool(keys)), changed=redrew or bool(steps))
    if keys or (action in ("document", *drawing.ACTIONS) and not redrew):
        return Effect([], changed=redrew)
    newest = {row.image: row.key for row in reversed(rows)}
    steps = labels.reinstate(db, hand, seq, list(newest.values()))
    return Effect(steps, changed=redrew or bool(steps))


class _Given(NamedTuple):
    key: int
    seq: int
    time: float
    image: bytes
    is_ranked: bool


def _given(db: Connection, write: messages.Undo | messages.Redo, entry: int | None) -> list[_Given]:
    """The labels that the write `target` gave, and the blanks that it laid, newest first."""
    where = (write.hand, write.target)
    query = (
        "SELECT key, seq, time, image, rank NOT NULL FROM labels"
        " WHERE hand = ? AND id = ? ORDER BY rank DESC, key DESC"
    )
    found = list(map(_Given._make, db.execute(query, where)))
    if not (entry or found):
        raise entries.unknown(write, "teach, correction or change of lines", write.target)
    # A label that came in a checkpoint file may share its id with one made here, which goes first.
    own = [row for row in found if entry in (None, row.seq)]
    # A label and the blanks that it laid over others have one time.
    return [row for row in own if row.time == own[0].time]
