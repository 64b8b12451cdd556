"""The latest reading of each read and region, and how it reads with its labels in place.

A reading's trace is kept too, so that it can be searched, and so are its options, so that it can be
made again.
"""

import hashlib
import math
from sqlite3 import Connection

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal import labels, spans, targets
from copista.daemon.journal.spans import Edit, Span
from copista.daemon.journal.targets import Target
from copista.learner.scores import expected_errors
from copista.learner.text import GAP
from copista.proto.messages import Read
from copista.proto.replies import Alternative, Box, Transcription, Word

UNCONFIRMED = f"""NOT EXISTS (
    SELECT 1 FROM in_force WHERE hand = traces.hand AND image = traces.image
    AND NOT instr(text, '{GAP}')
)"""
"""The traces whose image has no label, or only a partial one."""


_LATER = "age = CASE WHEN age NOT NULL THEN max(age, excluded.age) END"
"""A row lasts as long as the last read that showed it. With no age it lasts for good."""
_WORD_UPDATE = (
    "answered = ifnull(excluded.answered, answered), edit = excluded.edit,"
    " published = ifnull(excluded.published, published),"
)

UNREAD = Transcription(id="", text="", confidence=0.0, alternatives=[], characters=[], learned=0)


def note(
    db: Connection, hand: str, target: Target, result: Transcription, age: int | None, *, free: bool
) -> None:
    """Keep a reading. Only a `free` one, which was not led by a label, can be scored."""
    errors = sum(expected_errors(word.text, word.confidence) for word in result.words)
    db.execute(
        "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " learned = excluded.learned, result = excluded.result,"
        " characters = excluded.characters, errors = excluded.errors,"
        f" published = excluded.published, {_LATER}",
        (
            *(hand, target.subject, target.image, age),
            *(result.learned, encode(result), result.text if free else None),
            *(len(result.text), errors),
        ),
    )


def latest(db: Connection, hand: str, target: Target) -> Transcription:
    query = "SELECT result FROM readings WHERE hand = ? AND subject = ?"
    row = db.execute(query, (hand, target.subject)).fetchone()
    return decode(row[0], type=Transcription) if row else UNREAD


def present(db: Connection, hand: str, target: Target) -> Transcription:
    return labelled(db, hand, target, latest(db, hand, target))


def text(db: Connection, hand: str, target: Target) -> str:
    """The target's label, or else its latest reading with any labelled words in place."""
    if (label := targets.label(db, hand, target)) is not None:
        return label
    if target.word:
        return target.published or target.word.words[target.word.index].text
    read = present(db, hand, target)
    partly = any(word.confirmed for word in read.words)
    if shown := read.text if partly else target.published or read.text:
        return shown
    standing = labels.in_force(db, hand, targets.in_line(db, hand, target).image)
    return " ".join(word for word in standing.text.split() if GAP not in word) if standing else ""


def lifetime(db: Connection, read: Read, target: Target) -> int | None:
    """The age with which a read's reading and words are dropped, if ever."""
    if target.region or read.keep:
        return None
    query = "SELECT age FROM reads WHERE hand = ? AND id = ?"
    return int(db.execute(query, (read.hand, read.id)).fetchone()[0])


def labelled(db: Connection, hand: str, target: Target, result: Transcription) -> Transcription:
    """A reading with what people have said in its place."""
    words = result.words
    if target.unit == "line" and not target.word:
        read = [Span(word.text, word.box) for word in words]
        words = _merged(words, targets.line_spans(db, hand, target, read))
    label = targets.label(db, hand, target)
    if label is None and not any(word.confirmed for word in words):
        return result
    text = label or " ".join(word.text for word in words)
    confidence = 1.0 if label else math.prod(word.confidence for word in words)
    return replace(
        result,
        text=text,
        confidence=confidence,
        confirmed=label is not None,
        alternatives=[Alternative(text, confidence)],
        characters=result.characters if result.text == text else [],
        words=[word for word in words if word.confirmed or not label],
    )


def placed(
    db: Connection,
    hand: str,
    target: Target,
    result: Transcription,
    age: int | None,
    *,
    free: bool,
    answering: bool = True,
    aside: bool = False,
) -> Transcription:
    """A reading with ids for its words, which are stored, and with its boxes on the page.

    One that was made `aside` changes none of the words that are stored already.
    """
    update = "" if aside else _WORD_UPDATE
    context = [Span(word.text, word.box) for word in result.words]
    words = []
    for index, word in enumerate(result.words):
        place = encode((target.subject, target.image, word.box))
        words.append(replace(word, id=f"word-{hashlib.sha256(place).hexdigest()[:20]}"))
        published = word.text if free and not word.confirmed else None
        db.execute(
            "INSERT INTO words VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            f" ON CONFLICT DO UPDATE SET {update} {_LATER}",
            (
                *(hand, words[-1].id, target.subject, target.image, age),
                *(encode(Edit(context, index)), published, word.text if answering else None),
            ),
        )
    if not (target.region and (placement := target.region.placement)):
        return replace(result, words=words)
    x, y, _, _ = target.box or (0, 0, 0, 0)

    def on_page(box: Box) -> Box:
        return placement.page_box((box[0] + x, box[1] + y, box[2] + x, box[3] + y))

    return replace(
        result,
        words=[replace(word, page_box=on_page(word.box)) for word in words],
        characters=[replace(each, page_box=on_page(each.box)) for each in result.characters],
    )


def _merged(words: list[Word], said: list[Span]) -> list[Word]:
    known = [span for span in said if span.is_known]
    unlabelled = [w for w in words if not any(spans.overlaps(w.box, p.box) for p in known)]
    confirmed = [
        Word(
            id="",
            text=span.text,
            confidence=1.0,
            confirmed=True,
            box=span.box,
            alternatives=[Alternative(span.text, 1.0)],
        )
        for span in known
        if span.box[2] > span.box[0]
    ]
    return spans.in_reading_order(unlabelled + confirmed, words)


def note_trace(
    db: Connection, read: Read, target: Target, result: Transcription, trace: bytes | None
) -> None:
    """Keep a read. With no `trace` it was led by a label, so a free reading is still owed."""
    options = replace(read, image=None if read.target else b"", after=None)
    id = target.region.id if target.region else read.id
    listed = not target.region or target.unit == "line"
    db.execute(
        "INSERT OR REPLACE INTO traces SELECT ?, ?, digest, ?, ?, ?, ?, NULL, ?, ? FROM images"
        " WHERE digest = ?",
        (
            *(read.hand, id, bool(target.region), listed),
            *(-1 if trace is None else result.learned, result.confidence),
            *(encode(options), trace or b"", target.image),
        ),
    )


def is_aside(db: Connection, read: Read, target: Target) -> bool:
    """Whether a read asks in another way than its page is read, and so must not change the page."""
    if read.expect is not None:
        return True
    if read.keep or not target.region:
        return False
    query = "SELECT options FROM traces WHERE hand = ? AND id = ? AND options NOT NULL"
    row = db.execute(query, (read.hand, target.region.id)).fetchone()
    usual = _manner(decode(row[0], type=Read)) if row else (None, False, None)
    return _manner(read) != usual


def _manner(read: Read) -> tuple[str | None, bool, str | None]:
    return read.lexicon, read.closed, read.language


def note_answered(db: Connection, hand: str, id: str) -> None:
    """Note that a reply gives the present text of a read or region."""
    query = "UPDATE traces SET answered = NULL WHERE hand = ? AND id = ? AND answered NOT NULL"
    db.execute(query, (hand, id))


def answered(db: Connection, hand: str, id: str) -> str | None:
    """What a reply last gave for a read, region or word, if that may differ from its text."""
    row = db.execute(
        "SELECT answered FROM traces WHERE hand = :hand AND id IN"
        " (:id, (SELECT target FROM reads WHERE hand = :hand AND id = :id))"
        " UNION ALL SELECT answered FROM words WHERE hand = :hand AND id = :id",
        {"hand": hand, "id": id},
    ).fetchone()
    return row[0] if row else None
