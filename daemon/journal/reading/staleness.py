"""Chooses the readings for background re-reading, and stores the results.

A reading is stale if it is unconfirmed, and was made before the last refit or before the entry
`before`. Pages in use are read again after every label, and others only now and then.
"""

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
"""How many readings are chosen at a time. Each choice has to sort all the candidates."""
SURE_DOUBT = 0.05
"""Gives even a sure reading its turn once it is old enough. Readings are ordered by:

    priority = (1 - confidence + SURE_DOUBT) * (entries since the reading)
"""
GROWTH = 10
"""Bounds the work that one label causes. A page that is not in use is read again when:

    labels since its reading > max(the hand's labels, the hand's pages) / GROWTH
"""
RECENT_READS = 200
"""How many of the daemon's latest reads count as being in use."""
ALIKE = 0.1
"""A new reading of the same text is worth storing if a word's confidence moves this much."""
_DETAILS = ("alternatives", "characters", "words")
"""The fields left out of a page's stored revisions, to save room. `layout` has the words."""
_ONE_LABEL = ("teach", "correct", "undo", "redo", "discard", "redraw")
_STALE = f"hand = :hand AND (refits, learned) < (:refits, :before) AND {requests.UNCONFIRMED}"


class Due(NamedTuple):
    """Two values for `before`. A reading that is older than such an entry is stale."""

    strictly: int
    """For pages in use: the last entry that could change how the hand reads."""
    loosely: int
    """For other pages: the entry since which the hand has changed enough to matter."""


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
    """Return stale readings of these pages, of the page last labelled, and of recent reads."""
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
    """Return stale readings of any one page, or if there are none, of other images.

    They come from one page because its lines are cut from the scan together.
    """
    query = (
        "SELECT (SELECT document FROM regions WHERE hand = :hand AND id = traces.id) FROM traces"
        f" INDEXED BY traces_by_age WHERE regional = 1 AND {_STALE} LIMIT 1"
    )
    for (document,) in db.execute(query, _moment(db, hand, before)):
        return on_page(db, hand, document, before)
    return _stale(db, hand, before, "regional = 0")


def unread(db: Connection, hand: str, before: int) -> list[str]:
    """Return lines and images that have not been recognised yet."""
    return _stale(db, hand, before, "length(trace) = 0")


def outdate(db: Connection, hand: str) -> None:
    """Make every reading stale, because a refit has changed the model."""
    db.execute("UPDATE hands SET refits = refits + 1 WHERE name = ?", (hand,))


def prepare(db: Connection, hand: str, id: str) -> tuple[Read, Survey | None] | None:
    """Return the read to repeat, with its image, and its page's survey. None if it is gone."""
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
    """Count a reading as made at the entry `learned`, without changing it."""
    query = "UPDATE traces SET learned = max(learned, ?), refits = ? WHERE hand = ? AND id = ?"
    db.execute(query, (learned, requests.refits(db, hand), hand, id))


def revise(
    db: Connection, hand: str, id: str, result: Transcription, trace: bytes, enough: int | None
) -> dict[str, Any] | None:
    """Store the result of a re-reading. Return the event to publish, if the text changed.

    `enough` is given when nobody waits for the result. One that hardly differs from the stored
    reading is then dropped, and the stored one counts as made at the entry `enough`. So it is still
    read again when someone opens its page.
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
    previous = lookup.present(db, hand, target).text if target.region else target.published or ""
    confidence = result.confidence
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
    """Return a batch of the stale readings that match `where`, likeliest to change first."""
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
