"""The latest reading of each line and region, and how it reads with its labels in place."""

import hashlib
import math
from sqlite3 import Connection

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon import pieces
from copista.daemon.journal import labels, targets
from copista.daemon.journal.targets import Target
from copista.daemon.pieces import Edit, Piece
from copista.learner.text import GAP
from copista.proto.messages import Read
from copista.proto.replies import Alternative, Box, Transcription, Word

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
    db.execute(
        "INSERT INTO readings VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " learned = excluded.learned, result = excluded.result,"
        f" published = excluded.published, {_LATER}",
        (
            *(hand, target.subject, target.image, age),
            *(result.learned, encode(result), result.text if free else None),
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
        read = [Piece(word.text, word.box) for word in words]
        words = _merged(words, targets.line_pieces(db, hand, target, read))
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
    context = [Piece(word.text, word.box) for word in result.words]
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
    x, y, _, _ = target.word.box if target.word else (0, 0, 0, 0)

    def on_page(box: Box) -> Box:
        return placement.page_box((box[0] + x, box[1] + y, box[2] + x, box[3] + y))

    return replace(
        result,
        words=[replace(word, page_box=on_page(word.box)) for word in words],
        characters=[replace(each, page_box=on_page(each.box)) for each in result.characters],
    )


def _merged(words: list[Word], said: list[Piece]) -> list[Word]:
    known = [piece for piece in said if piece.is_known]
    unlabelled = [w for w in words if not any(pieces.overlaps(w.box, p.box) for p in known)]
    confirmed = [
        Word(
            id="",
            text=piece.text,
            confidence=1.0,
            confirmed=True,
            box=piece.box,
            alternatives=[Alternative(piece.text, 1.0)],
        )
        for piece in known
        if piece.box[2] > piece.box[0]
    ]
    return sorted(unlabelled + confirmed, key=lambda word: word.box[0] + word.box[2])
