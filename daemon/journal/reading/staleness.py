"""Which readings are out of date, and what becomes of a new one."""

import zlib
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.structs import replace

from copista.daemon.journal.hands import surveys, word_lists
from copista.daemon.journal.reading import event_log, requests
from copista.daemon.journal.storage import cached, images
from copista.daemon.journal.text import labels, lookup, machine_text
from copista.learner.results import Survey
from copista.proto import wire
from copista.proto.messages import VERSION, Read
from copista.proto.replies import Transcription

BATCH = 64
"""How many readings are chosen at a time, since choosing looks at them all."""
SURE_DOUBT = 0.05
"""Added to every doubt, so that a sure reading has its turn once it is old enough."""
GROWTH = 10
"""A page that is not in use waits until the hand has grown by one label for each so many labels,
or for each so many pages if those are more. That bounds the work that one label causes."""
RECENT_READS = 200
"""How many of the daemon's latest reads are in use."""
ALIKE = 0.1
"""A reading of the same text says nothing new unless a word's confidence moves this much."""
_DETAILS = ("alternatives", "characters", "words")
"""What is not stored of a revision on a page, since every line has one, and `layout` its words."""
_ONE_LABEL = ("teach", "correct", "undo", "redo", "discard", "redraw")
_STALE = f"hand = :hand AND (refits, learned) < (:refits, :before) AND {requests.UNCONFIRMED}"


class Due(NamedTuple):
    """The entries before which a reading is out of date."""

    strictly: int
    """The last that could change how the hand reads."""
    loosely: int
    """The one since which the hand has changed enough to matter."""


def due(db: Connection, hand: str, learned: int) -> Due:
    query = (
        "SELECT seq, action FROM entries WHERE hand = ? AND seq <= ? AND steps != x'90'"
        " AND action != 'checkpoint' ORDER BY seq DESC LIMIT ?"
    )
    (pages,) = db.execute("SELECT count(*) FROM documents WHERE hand = ?", (hand,)).fetchone()
    most = 1 + max(labels.count(db, hand), pages) // GROWTH if learned else 1
    lessons = [*db.execute(query, (hand, learned, most)), (0, "")][:most]
    sweeping = (seq for seq, action in lessons if action not in _ONE_LABEL)
    return Due(lessons[0][0], next(sweeping, lessons[-1][0]))


def in_use(db: Connection, hand: str, documents: Iterable[str], before: int) -> list[str]:
    """The stale readings of these pages, of the page last labelled, and of the latest reads."""
    query = (
        "SELECT document FROM labels WHERE hand = ? AND rank NOT NULL ORDER BY rank DESC LIMIT 1"
    )
    pages = dict.fromkeys([*documents, *(db.execute(query, (hand,)).fetchone() or ())])
    ids = [id for page in pages if page for id in on_page(db, hand, page, before)]
    latest = f"SELECT id FROM reads WHERE age > (SELECT max(age) FROM reads) - {RECENT_READS}"
    return ids + _stale(db, hand, before, f"NOT regional AND id IN ({latest})")


def on_page(db: Connection, hand: str, document: str, before: int) -> list[str]:
    regions = "SELECT id FROM regions WHERE hand = :hand AND document = :document"
    return _stale(db, hand, before, f"id IN ({regions})", document=document)


def anywhere(db: Connection, hand: str, before: int) -> list[str]:
    """The stale readings of one page, since its lines are cut together, or else of other images."""
    query = (
        "SELECT (SELECT document FROM regions WHERE hand = :hand AND id = traces.id) FROM traces"
        f" INDEXED BY traces_by_age WHERE regional = 1 AND {_STALE} LIMIT 1"
    )
    for (document,) in db.execute(query, _moment(db, hand, before)):
        return on_page(db, hand, document, before)
    return _stale(db, hand, before, "regional = 0")


def unread(db: Connection, hand: str, before: int) -> list[str]:
    return _stale(db, hand, before, "length(trace) = 0")


def outdate(db: Connection, hand: str) -> None:
    """Have everything read again, since a refit has changed the model with no entry."""
    db.execute("UPDATE hands SET refits = refits + 1 WHERE name = ?", (hand,))


def prepare(db: Connection, hand: str, id: str) -> tuple[Read, Survey | None] | None:
    """The read to make again, with its image and its page's survey, unless it is gone."""
    if not (found := _find(db, hand, id)):
        return None
    read, target = found
    if read.lexicon and read.lexicon not in word_lists.lexicons(db, hand):
        return None
    if not (image := images.at_hand(db, target.image)):
        return None
    read = replace(read, image=image, unit=target.unit, target=None)
    return read, surveys.of(db, hand, target.region)


def pass_over(db: Connection, hand: str, id: str, learned: int) -> None:
    """Leave a reading as it is until the hand learns more."""
    query = "UPDATE traces SET learned = max(learned, ?), refits = ? WHERE hand = ? AND id = ?"
    db.execute(query, (learned, requests.refits(db, hand), hand, id))


def revise(
    db: Connection, hand: str, id: str, result: Transcription, trace: bytes, enough: int | None
) -> dict[str, Any] | None:
    """Keep a new reading. Returns the event to publish, if the text has changed.

    One that nobody waits for is dropped if it says nothing new. The older one then counts as made
    at the entry that is `enough`, so that it is still read again for whoever needs the latest.
    """
    query = f"SELECT length(trace) FROM traces WHERE id = :id AND {_STALE}"
    stale = db.execute(query, _moment(db, hand, result.learned) | {"id": id}).fetchone()
    found = _find(db, hand, id) if stale else None
    if not found or lookup.label(db, hand, found[1]) is not None:
        pass_over(db, hand, id, result.learned)
        return None
    read, target = found
    subject = target.subject(hand)
    if enough is not None and stale[0] and _is_alike(machine_text.latest(db, subject), result):
        pass_over(db, hand, id, enough)
        return None
    pass_over(db, hand, id, result.learned)
    previous = lookup.labelled(db, hand, target, machine_text.latest(db, subject)).text
    confidence = result.confidence
    if not target.region:
        previous = target.published or ""
    age = requests.lifetime(db, read, target)
    if target.region or target.unit == "line":
        machine_text.note(db, subject, result, age, free=True)
    result = lookup.labelled(db, hand, target, replace(result, id=id))
    result = requests.placed(db, hand, target, result, age, free=True)
    db.execute(
        "UPDATE traces SET confidence = ?, trace = ? WHERE hand = ? AND id = ?",
        (confidence, zlib.compress(trace), hand, id),
    )
    query = "UPDATE reads SET published = ? WHERE hand = ? AND id = ?"
    db.execute(query, (result.text, hand, read.id))
    if result.text == previous:
        return None
    place = {"document": target.region and target.region.document, "source": read.source}
    event = {**place, "meta": read.meta, "previous": previous, **wire.fields(result)}
    left_out = _DETAILS if target.region else ()
    stored = {name: value for name, value in event.items() if name not in left_out}
    return {"serial": event_log.note_event(db, hand, "revised", stored), **event}


def _is_alike(old: Transcription, new: Transcription) -> bool:
    changes = (abs(a.confidence - b.confidence) for a, b in zip(old.words, new.words, strict=False))
    return bool(old.words) and old.text == new.text and max(changes, default=0) < ALIKE


def _moment(db: Connection, hand: str, before: int) -> dict[str, object]:
    return {"hand": hand, "refits": requests.refits(db, hand), "before": before}


def _stale(db: Connection, hand: str, before: int, where: str, **values: str) -> list[str]:
    """Some unconfirmed readings from before an entry, likeliest to change first."""
    query = (
        f"SELECT id FROM traces WHERE {where} AND {_STALE} ORDER BY regional DESC,"
        f" (1 + {SURE_DOUBT} - confidence) * (:before - learned) DESC, rowid LIMIT {BATCH}"
    )
    return [id for (id,) in db.execute(query, _moment(db, hand, before) | values)]


def _find(db: Connection, hand: str, id: str) -> tuple[Read, lookup.Target] | None:
    query = "SELECT options FROM traces WHERE hand = ? AND id = ?"
    row = db.execute(query, (hand, id)).fetchone()
    if not (row and (target := lookup.find(db, hand, id))):
        return None
    read = cached.unpack(row[0], Read) or Read(target=id, v=VERSION, id=id)
    return replace(read, hand=hand), target
