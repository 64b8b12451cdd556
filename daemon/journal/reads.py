"""Reads are stored, so that they can be corrected and looked up."""

from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal import (
    hands,
    ids,
    images,
    labelling,
    labels,
    readings,
    regions,
    states,
    targets,
)
from copista.daemon.journal.targets import Target
from copista.proto import limits, replies, wire
from copista.proto.errors import Refused
from copista.proto.messages import Get, History, Read, Shown, Transcriptions
from copista.proto.replies import Added, Box, TranscriptionPage


class Admission(NamedTuple):
    read: Read
    """With the image and the unit of any target."""
    box: Box | None
    """The part of that image to read, for a word of a line."""
    after: int
    """The entry that the read must wait for."""
    label: str | None = None
    """A line's confirmed text, to which its words are fitted."""


def admit(db: Connection, read: Read, image: bytes | None, policy: hands.Policy) -> Admission:
    """Store a read. `image` is the digest of any image that it came with."""
    hands.check_use(db, read, policy)
    content = ids.fingerprint(read)
    repeat = ids.is_repeat(db, read, content)
    after = _awaited(db, read)
    if named := read.target:
        target = _require(read, named, targets.find_place(db, read.hand, named))
        read = _pictured(db, read, target)
    else:
        assert image and read.image
        target = Target(image, read.unit)
        images.store(db, image, read.image, keep=read.keep)
        images.evict(db, policy.unlabelled_bytes)
    if not repeat:
        row = (read.hand, read.id, content, target.image, read.unit, read.keep, named)
        query = "INSERT INTO reads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL)"
        last = (db.execute(query, row).lastrowid, limits.READS)
        db.execute("DELETE FROM reads WHERE NOT keep AND age <= ? - ?", last)
        for table in ("readings", "words"):
            db.execute(f"DELETE FROM {table} WHERE age <= ? - ?", last)
    fitted = read.unit == "line" and read.expect is None
    label = targets.label(db, read.hand, target) if fitted else None
    return Admission(read, target.box, after, label)


def admit_completion(db: Connection, read: Read, policy: hands.Policy) -> Admission:
    """A read with a `prefix` leaves nothing in the journal, not even its id."""
    hands.check_use(db, read, policy)
    if not read.target:
        return Admission(read, None, _awaited(db, read))
    target = _require(read, read.target, targets.find(db, read.hand, read.target))
    return Admission(_pictured(db, read, target), target.box, _awaited(db, read))


def finish(
    db: Connection, read: Read, result: replies.Transcription, free: bool, trace: bytes = b""
) -> tuple[replies.Transcription, dict[str, Any] | None]:
    """Keep what the model read. Returns it as the sender gets it, and any event to publish."""
    target = _require(read, read.id, targets.find(db, read.hand, read.id))
    age = readings.lifetime(db, read, target)
    aside = readings.is_aside(db, read, target)
    if read.expect is None:
        if not (target.word or aside):
            readings.note_trace(db, read, target, result, trace if free else None)
        # A reading that a label led is the same however it was asked for.
        if not (target.word or (aside and free)) and (target.region or target.unit == "line"):
            readings.note(db, read.hand, target, result, age, free=free)
        result = readings.labelled(db, read.hand, target, result)
    result = readings.placed(db, read.hand, target, result, age, free=free, aside=aside)
    if read.expect is not None:
        return result, None
    event = {"source": read.source, "meta": read.meta, **wire.fields(result)}
    return result, {"serial": note_transcription(db, read, event), **event}


def look_up(db: Connection, get: Get, sender: str | None) -> tuple[replies.Record, Box | None]:
    """For a word of a line, the record has the line's image, and comes with the word's box."""
    target = targets.find(db, get.hand, get.target) or _labelled(db, get)
    text = readings.text(db, get.hand, target)
    confirmed = targets.label(db, get.hand, target) is not None
    image = targets.in_line(db, get.hand, target).image
    standing = labels.in_force(db, get.hand, image)
    if standing and (damage := labels.load(db, standing.key).damage):
        raise Refused.of(damage)
    untouched = not confirmed and (target.word or not standing)
    answered = readings.answered(db, get.hand, get.target) if untouched else None
    record = replies.Record(
        image=images.load(db, target.image),
        text=text,
        confirmed=confirmed,
        answered=answered or text,
        shown=_last_shown(db, get, sender),
        changed=targets.last_change(db, get.hand, target),
        labels=labels.ever(db, get.hand, [image]),
    )
    return record, target.box


def history(db: Connection, asked: History) -> replies.History:
    """The labels of the target's line, of its parts, and of former lines at its place."""
    target = targets.find(db, asked.hand, asked.target) or _labelled(db, asked)
    inks = [target.image]
    if target.region:
        inks += labelling.ever_at(db, asked.hand, regions.line_of(db, asked.hand, target.region))
    return replies.History(labels.ever(db, asked.hand, dict.fromkeys(inks)))


def note_transcription(db: Connection, read: Read, event: dict[str, Any]) -> int:
    """Store what is about to be published, and return its serial number."""
    query = "UPDATE reads SET published = ? WHERE hand = ? AND id = ?"
    db.execute(query, (event["text"], read.hand, read.id))
    query = "INSERT INTO transcriptions (hand, event) VALUES (?, ?)"
    serial = db.execute(query, (read.hand, encode(event))).lastrowid
    assert serial
    db.execute("DELETE FROM transcriptions WHERE serial <= ?", (serial - limits.TRANSCRIPTIONS,))
    return serial


def transcriptions(db: Connection, asked: Transcriptions) -> TranscriptionPage:
    """The latest events, for a subscriber that missed some."""
    query = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'transcriptions'"
    complete = asked.after >= db.execute(query).fetchone()[0] - limits.TRANSCRIPTIONS
    query = "SELECT serial, event FROM transcriptions WHERE hand = ? AND serial > ? ORDER BY serial"
    events, size = [], 0
    for serial, event in db.execute(query, (asked.hand, asked.after)):
        events.append({"serial": serial, **decode(event)})
        if (size := size + len(event)) >= limits.PAGE_BYTES:
            return TranscriptionPage(events, serial, complete)
    return TranscriptionPage(events, None, complete)


def note_shown(db: Connection, shown: Shown, policy: hands.Policy, sender: str | None) -> Added:
    """Keep what a sender put before a person, since that alone is what the person can confirm."""
    hands.check_use(db, shown, policy)
    rows = [(shown.hand, sender or "", id, text) for id, text in shown.texts.items()]
    db.executemany("INSERT OR REPLACE INTO shown VALUES (NULL, ?, ?, ?, ?)", rows)
    db.execute("DELETE FROM shown WHERE age <= (SELECT max(age) FROM shown) - ?", (limits.READS,))
    return Added(len(rows))


def _last_shown(db: Connection, get: Get, sender: str | None) -> str | None:
    query = "SELECT text FROM shown WHERE hand = ? AND sender = ? AND id = ?"
    row = db.execute(query, (get.hand, sender or "", get.target)).fetchone()
    return row[0] if row else None


def _awaited(db: Connection, read: Read) -> int:
    if not read.lexicon:
        return read.after or 0
    if read.lexicon not in states.lexicons(db, read.hand):
        raise ids.unknown(read, "lexicon", read.lexicon)
    query = "SELECT lexicons_seq FROM hands WHERE name = ?"
    return max(read.after or 0, int(db.execute(query, (read.hand,)).fetchone()[0]))


def _pictured(db: Connection, read: Read, target: Target) -> Read:
    unit = "word" if target.word else target.unit
    return replace(read, image=images.load(db, target.image), unit=unit, target=None)


def _labelled(db: Connection, get: Get | History) -> Target:
    """The image that the teach or correction `get.target` labelled."""
    row = db.execute(
        "SELECT image FROM entries WHERE hand = :hand AND id = :id AND text NOT NULL"
        " UNION ALL SELECT image FROM labels WHERE hand = :hand AND id = :id AND text != ''",
        {"hand": get.hand, "id": get.target},
    ).fetchone()
    if row is None:
        raise ids.unknown(get, "read, word, region or label", get.target)
    return Target(row[0], "word")


def _require(read: Read, id: str, target: Target | None) -> Target:
    if target is None:
        raise ids.unknown(read, "word or region", id)
    return target
