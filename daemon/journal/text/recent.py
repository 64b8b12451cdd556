"""Keeps the latest readings, from which the rolling accuracy is estimated.

A row holds only what the model read. `cases` compares that with the label in force each time it is
called, so an undo or a restore takes a label out of the estimate with no further work.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import DecodeError, Struct
from msgspec.msgpack import decode, encode

from copista.daemon.journal.text import labels, machine_text, regions, word_edits
from copista.daemon.journal.text.word_edits import Span
from copista.learner import results
from copista.learner.scores import character_edits, expected_errors
from copista.learner.text import GAP, SPACE, as_written
from copista.proto.messages import Unit
from copista.proto.replies import Box, Transcription

KEPT = 20_000
"""How many words are kept for a hand. Earlier ones are needed when a long batch is undone."""
PASSED_OVER = 30
"""How many unlabelled lines above a corrected one are taken to have been looked at."""

_as_written = lru_cache(maxsize=2_000)(as_written)  # Each estimate goes through the same labels.


class Guess(Struct, frozen=True, array_like=True):
    """A word, or a lone character, as it was read."""

    text: str
    confidence: float
    box: Box = (0, 0, 0, 0)


class Case(NamedTuple):
    """One word or lone character of the estimate."""

    confidence: float
    length: int
    edits: float
    """Its character errors. If it is unchecked, the number expected should it be wrong."""
    checked: bool
    """Whether it has a label."""
    was_read: bool = True
    """False if nobody asked for a reading of it before it was taught."""
    ordinal: int = 0
    after_drift: bool = True
    """Whether it came after the last drift that was announced."""


def guesses(result: Transcription | results.Transcription, unit: Unit) -> list[Guess]:
    if unit == "line":
        return [Guess(word.text, float(word.confidence), word.box) for word in result.words]
    return [Guess(result.text, float(result.confidence))]


def note_read(db: Connection, hand: str, image: bytes, unit: Unit, read: list[Guess]) -> None:
    """Record an image's latest reading. A labelled image is skipped: the model has seen it."""
    if not labels.in_force(db, hand, image):
        _add(db, "REPLACE", hand, image, unit, read, was_read=True)


def note_taught(db: Connection, hand: str, image: bytes, unit: Unit, read: list[Guess]) -> None:
    """Record how an image was read just before it was learned, unless it has a record."""
    _add(db, "IGNORE", hand, image, unit, read, was_read=False)


def note_looked_at(db: Connection, hand: str, line: regions.StoredRegion) -> None:
    """Record the readings of a line that is about to be labelled, and of the lines above it.

    Most pages are read in the background, and nobody has seen those readings. A label shows that a
    person has looked at this line, and has probably passed over the unlabelled lines before it.
    """
    query = (
        "SELECT line.id, line.image FROM regions AS block CROSS JOIN regions AS line"
        " ON line.hand = ?1 AND line.parent = block.id AND line.image NOT NULL"
        " WHERE block.hand = ?1 AND block.parent = ?2 ORDER BY block.position, line.position"
    )
    lines = [machine_text.Subject(hand, *row) for row in db.execute(query, (hand, line.document))]
    upward = lines[[each.name for each in lines].index(line.id) :: -1][: 1 + PASSED_OVER]
    bare = list(takewhile(lambda each: not labels.in_force(db, hand, each.image), upward))
    for each in reversed(bare):
        if machine_text.is_free(db, each):
            note_read(db, hand, each.image, "line", guesses(machine_text.latest(db, each), "line"))


def note_drift(db: Connection, hand: str, lone: bool, ordinal: int) -> None:
    query = "UPDATE recent SET drifted = 1 WHERE hand = ? AND lone = ? AND ordinal = ?"
    db.execute(query, (hand, lone, ordinal))


def cases(db: Connection, hand: str, *, lone: bool) -> Iterator[Case]:
    """Yield the hand's latest words, or with `lone` its lone characters, newest first."""
    rows = db.execute(
        "SELECT recent.image, recent.unit, guesses, text, was_read, ordinal, drifted FROM recent"
        " LEFT JOIN in_force AS label ON label.hand = recent.hand AND label.image = recent.image"
        " WHERE recent.hand = ? AND lone = ? AND (was_read OR text NOT NULL) ORDER BY ordinal DESC",
        (hand, lone),
    )
    after_drift = True
    for image, unit, packed, label, was_read, ordinal, drifted in rows:
        after_drift = after_drift and not drifted
        try:
            read = decode(packed, type=list[Guess])
        except DecodeError:  # The rows have no checksums, since no label depends on them.
            continue
        if label is None:
            found = [_unchecked(guess) for guess in read]
        elif GAP not in (ink := _as_written(label)):
            found = _labelled(read, ink, unit)
        elif unit == "line":
            said = word_edits.fold(
                labels.layers(db, hand, image), [Span(g.text, g.box) for g in read]
            )
            inked = (Span(_as_written(span.text), span.box) for span in said)
            found = _partly_labelled(read, [span for span in inked if span.is_known])
        else:
            continue
        for *evidence, checked, _, _, _ in reversed(found):
            if was_read or checked:
                yield Case._make((*evidence, checked, bool(was_read), ordinal, after_drift))


def word_errors(reading: str, truth: str) -> list[tuple[int, int]]:
    """Return (edits, length) for each true word. An edit at a space counts for the word before."""
    edits = Counter(truth[:place].count(SPACE) for place in character_edits(truth, reading))
    return [(edits[n], len(word)) for n, word in enumerate(truth.split(SPACE))]


def _add(
    db: Connection,
    if_held: str,
    hand: str,
    image: bytes,
    unit: Unit,
    read: list[Guess],
    *,
    was_read: bool,
) -> None:
    where = hand, unit == "character"
    query = "SELECT ifnull(max(ordinal), 0) FROM recent WHERE hand = ? AND lone = ?"
    ordinal = db.execute(query, where).fetchone()[0] + (len(read) or 1)
    row = (*where, ordinal, image, unit, encode(read), was_read)
    db.execute(f"INSERT OR {if_held} INTO recent VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)
    query = "DELETE FROM recent WHERE hand = ? AND lone = ? AND ordinal < ?"
    db.execute(query, (*where, ordinal - KEPT))


def _unchecked(guess: Guess) -> Case:
    expected = expected_errors(guess.text, guess.confidence) / max(1 - guess.confidence, 1e-6)
    return Case(guess.confidence, len(guess.text) or 1, max(expected, 1), checked=False)


def _labelled(read: Sequence[Guess], label: str, unit: Unit) -> list[Case]:
    """Return a case for each word of a label, with the confidence read at about that place."""
    reading = SPACE.join(guess.text for guess in read)
    whole = [(len(character_edits(label, reading)), len(label))]
    errors = word_errors(reading, label) if unit == "line" else whole
    confidences = [guess.confidence for guess in read] or [0.0]
    return [
        Case(confidences[n * len(confidences) // len(errors)], length, edits, checked=True)
        for n, (edits, length) in enumerate(errors)
    ]


def _partly_labelled(read: list[Guess], known: list[Span]) -> list[Case]:
    found = []
    bare = [
        guess for guess in read if not any(word_edits.overlaps(guess.box, p.box) for p in known)
    ]
    for each in word_edits.in_reading_order([*known, *(Span(g.text, g.box) for g in bare)]):
        if each in known:
            under = [guess for guess in read if word_edits.overlaps(guess.box, each.box)]
            found += _labelled(under, each.text, "line")
        else:
            found.append(_unchecked(next(guess for guess in bare if guess.box == each.box)))
    return found
