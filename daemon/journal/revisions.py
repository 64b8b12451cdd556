"""Which readings are out of date, and what becomes of a new one."""

from contextlib import closing
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from msgspec.msgpack import decode
from msgspec.structs import replace

from copista.daemon.journal import images, readings, states, targets
from copista.daemon.journal.opening import read_journal
from copista.proto import wire
from copista.proto.messages import VERSION, Read
from copista.proto.replies import Transcription

BATCH = 64
"""How many readings are chosen at a time, since choosing looks at them all."""
SURE_DOUBT = 0.05
"""Added to every doubt, so that a sure reading has its turn once it is old enough."""


def last_lesson(db: Connection, hand: str, learned: int) -> int:
    """The last entry up to `learned` that could change how the hand reads."""
    row = db.execute(
        "SELECT seq FROM entries WHERE hand = ? AND seq <= ? AND steps != x'90'"
        " AND action != 'checkpoint' ORDER BY seq DESC LIMIT 1",
        (hand, learned),
    ).fetchone()
    return int(row[0]) if row else 0


def stale(folder: Path, hand: str, lesson: int, *, untraced: bool) -> list[str]:
    """Unconfirmed readings from before the entry `lesson`, likeliest to change first."""
    only = "AND length(trace) = 0" if untraced else ""
    query = (
        "SELECT id FROM traces WHERE hand = :hand AND learned < :lesson"
        f" {only} AND {readings.UNCONFIRMED} ORDER BY regional DESC,"
        f" (1 + {SURE_DOUBT} - confidence) * (:lesson - learned) DESC, rowid LIMIT {BATCH}"
    )
    with closing(read_journal(folder)) as db:
        rows = db.execute(query, {"hand": hand, "lesson": lesson})
        return [id for (id,) in rows]


def prepare(db: Connection, hand: str, id: str) -> Read | None:
    """The read to make again, with its image, unless it is gone or damaged."""
    if not (found := _find(db, hand, id)):
        return None
    read, target = found
    if read.lexicon and read.lexicon not in states.lexicons(db, hand):
        return None
    image = images.salvage(db, target.image)
    return replace(read, image=image, unit=target.unit, target=None) if image else None


def outdate(db: Connection, hand: str, learned: int) -> None:
    """Have everything read again, since a refit has changed the model with no entry."""
    before = last_lesson(db, hand, learned) - 1
    db.execute(
        "UPDATE traces SET learned = ? WHERE hand = ? AND learned > ?", (before, hand, before)
    )


def pass_over(db: Connection, hand: str, id: str, learned: int) -> None:
    """Leave a reading as it is until the hand learns more."""
    query = "UPDATE traces SET learned = max(learned, ?) WHERE hand = ? AND id = ?"
    db.execute(query, (learned, hand, id))


def revise(
    db: Connection, hand: str, id: str, result: Transcription, trace: bytes
) -> dict[str, Any] | None:
    """Keep a new reading. Returns the event to publish, if the text has changed."""
    query = "SELECT 1 FROM traces WHERE hand = ? AND id = ? AND learned < ?"
    overtaken = not db.execute(query, (hand, id, result.learned)).fetchone()
    pass_over(db, hand, id, result.learned)
    if overtaken or not (found := _find(db, hand, id)):
        return None
    read, target = found
    if targets.label(db, hand, target) is not None:
        return None
    previous, confidence = readings.present(db, hand, target).text, result.confidence
    if not target.region:
        previous = target.published or ""
    age = readings.lifetime(db, read, target)
    if target.region or target.unit == "line":
        readings.note(db, hand, target, result, age, free=True)
    result = readings.labelled(db, hand, target, replace(result, id=id))
    result = readings.placed(db, hand, target, result, age, free=True, answering=False)
    db.execute(
        "UPDATE traces SET confidence = ?, trace = ?, answered = ifnull(answered, nullif(?, ''))"
        " WHERE hand = ? AND id = ?",
        (confidence, trace, previous, hand, id),
    )
    query = "UPDATE reads SET published = ? WHERE hand = ? AND id = ?"
    db.execute(query, (result.text, hand, read.id))
    if result.text == previous:
        return None
    place = {"document": target.region and target.region.document, "source": read.source}
    return {**place, "meta": read.meta, "previous": previous, **wire.fields(result)}


def _find(db: Connection, hand: str, id: str) -> tuple[Read, targets.Target] | None:
    query = "SELECT options FROM traces WHERE hand = ? AND id = ?"
    row = db.execute(query, (hand, id)).fetchone()
    if not (row and (target := targets.find(db, hand, id))):
        return None
    read = decode(row[0], type=Read) if row[0] else Read(target=id, v=VERSION, id=id)
    return replace(read, hand=hand), target
