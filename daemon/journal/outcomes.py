"""What came of each entry, kept so that a restart neither loses nor repeats a score."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.msgpack import decode, encode

from copista.daemon.rolling import Score
from copista.daemon.worker.link import Model, Outcome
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
        scores = tuple(decode(score, type=Score) for _, score in rows if score)
        yield name, History(labels, reached, Model(*saved), tuple(seq for seq, _ in rows), scores)


def note_outcome(db: Connection, hand: str, outcome: Outcome) -> None:
    score, error = (part and encode(part) for part in (outcome.score, outcome.error))
    db.execute("UPDATE entries SET score = ?, error = ? WHERE seq = ?", (score, error, outcome.seq))
    db.execute("UPDATE hands SET reached = ? WHERE name = ?", (outcome.seq, hand))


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
