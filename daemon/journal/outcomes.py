"""What came of each entry, kept so that a restart neither loses nor repeats a score."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.msgpack import decode, encode

from copista.daemon.rolling import Score
from copista.daemon.worker.link import Model, Outcome, Place
from copista.proto.errors import Error
from copista.proto.replies import SetAside


class History(NamedTuple):
    """Where a hand stood when the daemon last ran."""

    labels: int = 0
    reached: int = 0
    saved: Model = Model()
    seqs: tuple[int, ...] = ()
    scores: tuple[Score, ...] = ()


def histories(db: Connection) -> Iterator[tuple[str, History]]:
    hands = db.execute("SELECT name, labels, reached, saved, classes, support_vectors FROM hands")
    for name, labels, reached, *saved in hands:
        query = "SELECT seq, score FROM entries WHERE hand = ? ORDER BY seq"
        rows = db.execute(query, (name,)).fetchall()
        scores = tuple(each for _, packed in rows if packed for each in _unpack(packed))
        yield name, History(labels, reached, Model(*saved), tuple(seq for seq, _ in rows), scores)


def scores(db: Connection, hand: str, last: int) -> Iterator[Score]:
    query = "SELECT score FROM entries WHERE hand = ? AND seq <= ? AND score NOT NULL ORDER BY seq"
    return (each for (packed,) in db.execute(query, (hand, last)) for each in _unpack(packed))


def _unpack(scores: bytes) -> list[Score]:
    return decode(scores, type=list[Score])


def note_outcomes(db: Connection, hand: str, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        score, error = (encode(part) if part else None for part in (outcome.scores, outcome.error))
        db.execute(
            "UPDATE entries SET score = ?, error = ifnull(?, error) WHERE seq = ?",
            (score, error, outcome.seq),
        )
        db.execute("UPDATE hands SET reached = max(reached, ?) WHERE name = ?", (outcome.seq, hand))


def note_fault(db: Connection, hand: str, place: Place, error: Error) -> Outcome:
    """Set aside work that breaks the learner, so that every replay skips it."""
    row = (hand, place.seq, place.step, place.label, encode(error))
    db.execute("INSERT INTO faults VALUES (?, ?, ?, ?, ?)", row)
    db.execute("UPDATE entries SET error = ? WHERE seq = ?", (encode(error), place.seq))
    return recall(db, place.seq)


def faults(db: Connection, hand: str) -> list[tuple[Place, Error]]:
    rows = db.execute("SELECT seq, step, label, error FROM faults WHERE hand = ?", (hand,))
    return [(Place(*place), decode(error, type=Error)) for *place, error in rows]


def note_saved(db: Connection, hand: str, model: Model) -> None:
    db.execute(
        "UPDATE hands SET saved = ?, classes = ?, support_vectors = ? WHERE name = ?",
        (model.learned, model.classes, model.support_vectors, hand),
    )


def recall(db: Connection, seq: int) -> Outcome:
    query = "SELECT id, action, text, error FROM entries WHERE seq = ?"
    id, action, text, error = db.execute(query, (seq,)).fetchone()
    return Outcome(seq, id, action, text, error=error and decode(error, type=Error))


def set_aside(db: Connection, hand: str, first: int, last: int) -> list[SetAside]:
    rows = db.execute(
        "SELECT id, seq, error FROM entries"
        " WHERE hand = ? AND seq BETWEEN ? AND ? AND error NOT NULL ORDER BY seq",
        (hand, first, last),
    )
    return [SetAside(id, seq, decode(error, type=Error)) for id, seq, error in rows]
