"""Stores the model's latest reading of each line or region, and the ids of the words in it.

A line is read in one of two ways. In recognition the model works from the ink alone; a parameter
`free` is then true. In forced alignment the line has a label, and the model only finds where the
label's words lie. Only recognition says anything about the model's accuracy.

A word's id must stay valid after its line is read again. The id begins with its line's id, so a
word of a page's latest reading can be found from that reading. It gets a row in the table `words`
only once the reading is replaced, which spares most words a row.
"""

import hashlib
import zlib
from collections.abc import Container, Sequence
from contextlib import suppress
from sqlite3 import Connection, OperationalError
from typing import NamedTuple

from msgspec.msgpack import encode
from msgspec.structs import replace

from copista.daemon.journal.storage import cached
from copista.daemon.journal.text.word_edits import Edit, Span
from copista.learner.scores import expected_errors
from copista.proto.replies import Box, Transcription, Word

UNREAD = Transcription(id="", text="", confidence=0.0, alternatives=[], characters=[], learned=0)

_LINE, _WORD, _SHARED_DIGITS = "line-", "word-", 12
_LATER = "age = CASE WHEN age NOT NULL THEN max(age, excluded.age) END"
"""SQL that keeps a row as long as the newest read that used it. A NULL age means for ever."""
_WORD_UPDATE = "edit = excluded.edit, published = ifnull(excluded.published, published),"


class Subject(NamedTuple):
    """The key under which the readings of a region or an image are stored."""

    hand: str
    name: str
    """A region's id, or else the image's digest in hex."""
    image: bytes

    def word_id(self, box: Box) -> str:
        own = hashlib.sha256(encode((self.name, self.image, box))).hexdigest()[:8]
        return _WORD + self.name.removeprefix(_LINE)[:_SHARED_DIGITS] + own


class Found(NamedTuple):
    """A word that was looked up by its id."""

    line: Subject
    edit: Edit
    published: str | None
    """The model's reading of it, or None if it came from a forced alignment."""


def latest(db: Connection, subject: Subject) -> Transcription:
    """Return the latest reading, or `UNREAD`. Characters and whole-line alternatives are empty."""
    query = "SELECT result FROM readings WHERE hand = ? AND subject = ?"
    row = db.execute(query, subject[:2]).fetchone()
    result = row and cached.unpack(row[0], Transcription, compressed=True)
    if row and not result:
        _read_again(db, subject)
    return result or UNREAD


def _read_again(db: Connection, subject: Subject) -> None:
    """Delete a damaged reading, so that background re-reading makes a new one."""
    with suppress(OperationalError):  # On a read-only connection, a later call will do it.
        db.execute("DELETE FROM readings WHERE hand = ? AND subject = ?", subject[:2])
        query = "UPDATE traces SET learned = -1, trace = x'' WHERE hand = ? AND image = ?"
        db.execute(query, (subject.hand, subject.image))


def is_free(db: Connection, subject: Subject) -> bool:
    """Tell whether the subject has a reading that came from recognition, not alignment."""
    query = "SELECT 1 FROM readings WHERE hand = ? AND subject = ? AND published NOT NULL"
    return bool(db.execute(query, subject[:2]).fetchone())


def note(
    db: Connection, subject: Subject, result: Transcription, age: int | None, *, free: bool
) -> None:
    """Store a reading as the latest. It is deleted along with the read of that `age`, if any."""
    _give_rows(db, subject, but=_spans(result.words) if free else ())
    errors = sum(expected_errors(word.text, word.confidence) for word in result.words)
    stored = zlib.compress(encode(replace(result, alternatives=[], characters=[])))
    db.execute(
        "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " learned = excluded.learned, result = excluded.result,"
        " text = excluded.text, errors = excluded.errors,"
        f" published = excluded.published, {_LATER}",
        (*subject, age, result.learned, stored, result.text if free else None, result.text, errors),
    )


def named(
    db: Connection,
    line: Subject,
    words: Sequence[Word],
    age: int | None,
    *,
    free: bool,
    aside: bool,
) -> list[Word]:
    """Give ids to words that are about to go to a client, and make sure that they can be found.

    `aside` marks a reading with other options than its page's. It changes no stored word.
    """
    if not words:
        return []
    context = _spans(words)
    is_latest = line.name.startswith(_LINE) and context == _spans(latest(db, line).words)
    if not is_latest:
        _give_rows(db, line)
    query = "SELECT id FROM words WHERE hand = ? AND subject = ?"
    held = {id for (id,) in db.execute(query, line[:2])}
    words = [replace(word, id=line.word_id(word.box)) for word in words]
    db.executemany(
        "INSERT INTO words VALUES (?, ?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT DO UPDATE SET {'' if aside else _WORD_UPDATE} {_LATER}",
        (
            (
                *(line.hand, word.id, line.name, line.image, age, encode(Edit(context, index))),
                word.text if free and not word.confirmed else None,
            )
            for index, word in enumerate(words)
            if word.id in held or not is_latest
        ),
    )
    return words


def find_word(db: Connection, hand: str, id: str) -> Found | None:
    query = "SELECT subject, image, edit, published FROM words WHERE hand = ? AND id = ?"
    for name, image, packed, published in db.execute(query, (hand, id)):
        if edit := cached.unpack(packed, Edit):
            return Found(Subject(hand, name, image), edit, published)
    start = _LINE + id.removeprefix(_WORD)[:_SHARED_DIGITS]
    if not id.startswith(_WORD) or len(id) < len(_WORD) + _SHARED_DIGITS:
        return None
    query = "SELECT subject, image FROM readings WHERE hand = ? AND subject BETWEEN ? AND ?"
    lines = [Subject(hand, *row) for row in db.execute(query, (hand, start, f"{start}~"))]
    words = (word for line in lines for word in _latest_words(db, line))
    return next((word for word in words if word.line.word_id(word.edit.box) == id), None)


def _latest_words(db: Connection, line: Subject) -> list[Found]:
    context = _spans(latest(db, line).words)
    free = is_free(db, line)
    return [
        Found(line, Edit(context, index), word.text if free else None)
        for index, word in enumerate(context)
    ]


def _give_rows(db: Connection, line: Subject, but: Container[Span] = ()) -> None:
    """Store the words of a page line's latest reading, since a client may hold their ids."""
    for _, edit, published in _latest_words(db, line) if line.name.startswith(_LINE) else ():
        if (word := edit.words[edit.index]) not in but:
            db.execute(
                "INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?, NULL, ?, ?)",
                (line.hand, line.word_id(word.box), *line[1:], encode(edit), published),
            )


def _spans(words: Sequence[Word]) -> list[Span]:
    return [Span(word.text, word.box) for word in words]
