"""What came of each entry, kept so that a restart neither loses nor repeats a score."""

from collections.abc import Iterator
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import DecodeError, Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal.storage import checksums
from copista.daemon.journal.text import labels, recent
from copista.learner.style import Style
from copista.learner.version import VERSION
from copista.proto.errors import Error
from copista.proto.messages import Unit
from copista.proto.replies import SetAside

CORRECTIONS = 500
"""How many are looked through for the latest words and lone characters."""


class Score(Struct, frozen=True, array_like=True):
    """How well a word or a lone character was read, by its correction."""

    unit: Unit
    edits: int
    length: int


class FirstSight(Struct, frozen=True):
    """How the hand read an image just before it learned its first label."""

    image: bytes
    unit: Unit
    guesses: list[recent.Guess]


class Outcome(Struct):
    seq: int
    id: str
    action: str
    text: str | None
    scores: list[Score] = []
    error: Error | None = None
    sight: FirstSight | None = None


class ModelStatus(Struct, frozen=True):
    learned: int = 0
    classes: int = 0
    support_vectors: int = 0
    settled: bool = True
    scribes: list[Style] = []
    stalled: bool = False
    """Whether it is `settled` only because it may not try the refit that it owes."""


class Work(Struct, frozen=True):
    """A piece of the learner's work, small enough to set aside."""

    seq: int
    step: int
    label: int = 0
    """The key of the label being learned, or 0 for the rest of the step."""

    def covers(self, other: "Work") -> bool:
        """A label that is set aside stays so in later rebuilds, but earlier entries stand."""
        return self.label == other.label and self.seq <= other.seq if self.label else self == other


class History(NamedTuple):
    """Where a hand stood when the daemon last ran."""

    labels: int = 0
    reached: int = 0
    saved: ModelStatus = ModelStatus()
    seqs: tuple[int, ...] = ()
    damaged: tuple[str, ...] = ()
    """Its damaged labels, in words."""
    upgraded: bool = False
    """Whether another version of the learner last saved its model, and so made its readings."""
    refit_failed: bool = False


def histories(db: Connection) -> dict[str, History]:
    """A model that another version saved counts for nothing."""
    columns = "name, labels, reached, refit_failed, learner, scribes, saved, classes"
    query = f"SELECT {columns}, support_vectors, settled AND NOT refit_failed FROM hands"
    found = {}
    for name, count, reached, failed, learner, scribes, *saved in db.execute(query):
        model = ModelStatus()
        if learner == str(VERSION):
            with suppress(DecodeError, TypeError):  # It is a cache, which has no checksum.
                model = replace(ModelStatus(*saved), scribes=decode(scribes, type=list[Style]))
        rows = db.execute("SELECT seq FROM entries WHERE hand = ? ORDER BY seq", (name,))
        seqs, upgraded = tuple(seq for (seq,) in rows), learner != str(VERSION)
        damaged = tuple(checksums.damaged(db, "labels", "hand = ?", name))
        found[name] = History(count, reached, model, seqs, damaged, upgraded, bool(failed))
    return found


def corrections(db: Connection, hand: str) -> Iterator[Score]:
    """The scores of the latest corrections that have not been taken back, newest first."""
    rows = db.execute(
        "SELECT score FROM entries AS entry INDEXED BY corrections"
        " WHERE hand = ?1 AND action = 'correct' AND score NOT NULL AND EXISTS ("
        "  SELECT 1 FROM labels INDEXED BY labels_by_id"
        "  WHERE hand = ?1 AND id = entry.id AND seq = entry.seq AND rank NOT NULL"
        ") ORDER BY seq DESC LIMIT ?2",
        (hand, CORRECTIONS),
    )
    return (each for (packed,) in rows for each in reversed(decode(packed, type=list[Score])))


def note_outcomes(db: Connection, hand: str, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        score, error = (encode(part) if part else None for part in (outcome.scores, outcome.error))
        db.execute(
            "UPDATE entries SET score = ?, error = ifnull(?, error) WHERE seq = ?",
            (score, error, outcome.seq),
        )
        db.execute("UPDATE hands SET reached = max(reached, ?) WHERE name = ?", (outcome.seq, hand))
        if sight := outcome.sight:
            recent.note_taught(db, hand, sight.image, sight.unit, sight.guesses)


def note_refit(db: Connection, hand: str, failed: bool) -> None:
    db.execute("UPDATE hands SET refit_failed = ? WHERE name = ?", (failed, hand))


def note_unlearned(db: Connection, hand: str, errors: dict[bytes, Error | None]) -> None:
    """An error may land on a label that the model has yet to meet, which then has its own."""
    for image, error in errors.items():
        if standing := labels.in_force(db, hand, image):
            row = (error and encode(error), standing.key)
            db.execute("UPDATE labels SET error = ? WHERE key = ?", row)


def unlearned(db: Connection, hand: str) -> dict[bytes, Error]:
    """The images whose label in force is not learned so far, and why."""
    query = "SELECT image, key FROM in_force WHERE hand = ? AND error NOT NULL"
    rows = db.execute(query, (hand,))
    return {image: why for image, key in rows if (why := labels.load(db, key).set_aside)}


def note_fault(db: Connection, hand: str, place: Work, error: Error) -> Outcome:
    """Set aside work that breaks the learner, so that every replay skips it."""
    row = (hand, place.seq, place.step, place.label, encode(error))
    db.execute("INSERT INTO faults VALUES (?, ?, ?, ?, ?)", row)
    db.execute("UPDATE entries SET error = ? WHERE seq = ?", (encode(error), place.seq))
    return recall(db, place.seq)


def faults(db: Connection, hand: str) -> list[tuple[Work, Error]]:
    rows = db.execute("SELECT seq, step, label, error FROM faults WHERE hand = ?", (hand,))
    return [(Work(*place), decode(error, type=Error)) for *place, error in rows]


def note_saved(db: Connection, hand: str, model: ModelStatus) -> None:
    sizes = model.learned, model.classes, model.support_vectors
    db.execute(
        "UPDATE hands SET saved = ?, classes = ?, support_vectors = ?, settled = ?, learner = ?,"
        " scribes = ? WHERE name = ?",
        (*sizes, model.settled and not model.stalled, VERSION, encode(model.scribes), hand),
    )


def recall(db: Connection, seq: int) -> Outcome:
    query = "SELECT id, action, text, error FROM entries WHERE seq = ?"
    id, action, text, error = db.execute(query, (seq,)).fetchone()
    return Outcome(seq, id, action, text, error=error and decode(error, type=Error))


def set_aside(db: Connection, hand: str, first: int, last: int) -> list[SetAside]:
    """An entry whose label is in force follows that label, which a refit may learn or unlearn."""
    rows = db.execute(
        """
        SELECT entry.id, entry.seq, iif(key NOT NULL, label.error, entry.error) AS why
        FROM entries AS entry LEFT JOIN in_force AS label
        ON label.hand = entry.hand AND label.image = entry.image
        AND (label.seq = entry.seq OR label.text = entry.text)
        WHERE entry.hand = ? AND entry.seq BETWEEN ? AND ? AND why NOT NULL ORDER BY entry.seq
        """,
        (hand, first, last),
    )
    return [SetAside(id, seq, decode(error, type=Error)) for id, seq, error in rows]
