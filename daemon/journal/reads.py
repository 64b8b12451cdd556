"""Reads are stored, so that they can be corrected and looked up."""

from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.structs import replace

from copista.daemon.journal import (
    hands,
    ids,
    images,
    labels,
    readings,
    shown,
    states,
    targets,
    traces,
    transcriptions,
)
from copista.daemon.journal.targets import Target
from copista.daemon.worker.link import Pixels
from copista.learner.imaging.decoding import digest
from copista.proto import limits, replies, wire
from copista.proto.errors import Refused
from copista.proto.messages import Get, Read

SMALL_PIXELS = 1 << 18


class Admission(NamedTuple):
    read: Read
    """With the image and the unit of any target."""
    label: str | None
    """A line's confirmed text, to which its words are fitted."""
    after: int
    """The entry that the read must wait for."""
    pixels: Pixels | None
    """Those of a small image that was sent."""


def admit(db: Connection, read: Read, policy: hands.Policy, with_pixels: bool = False) -> Admission:
    hands.check_use(db, read, policy)
    content = ids.fingerprint(read)
    repeat = ids.is_repeat(db, read, content)
    after = _awaited(db, read)
    named, pixels = read.target, None
    if named:
        target = _require(read, named, targets.find_place(db, read.hand, named))
        read = _pictured(db, read, target)
    else:
        assert read.image is not None
        grey = images.pixels(read.image)
        target = Target(digest(grey), read.unit)
        if with_pixels and grey.size <= SMALL_PIXELS:
            pixels = Pixels(grey.shape[1], grey.tobytes())
        images.store(db, target.image, read.image, keep=read.keep)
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
    return Admission(read, label, after, pixels)


def admit_completion(db: Connection, read: Read, policy: hands.Policy) -> Admission:
    """A read with a `prefix` leaves nothing in the journal, not even its id."""
    hands.check_use(db, read, policy)
    if read.target:
        target = _require(read, read.target, targets.find(db, read.hand, read.target))
        read = _pictured(db, read, target)
    else:
        assert read.image is not None
        images.pixels(read.image)  # A bad image is refused as in any other read.
    return Admission(read, None, _awaited(db, read), None)


def finish(
    db: Connection, read: Read, result: replies.Transcription, free: bool, trace: bytes = b""
) -> tuple[replies.Transcription, dict[str, Any] | None]:
    """Keep what the model read. Returns it as the sender gets it, and any event to publish."""
    target = _require(read, read.id, targets.find(db, read.hand, read.id))
    age = readings.lifetime(db, read, target)
    aside = traces.is_aside(db, read, target)
    if read.expect is None:
        if not (target.word or aside):
            traces.note(db, read, target, result, trace if free else None)
        # A reading that a label led is the same however it was asked for.
        if not (target.word or (aside and free)) and (target.region or target.unit == "line"):
            readings.note(db, read.hand, target, result, age, free=free)
        result = readings.labelled(db, read.hand, target, result)
    result = readings.placed(db, read.hand, target, result, age, free=free, aside=aside)
    if read.expect is not None:
        return result, None
    event = {"source": read.source, "meta": read.meta, **wire.fields(result)}
    return result, {"serial": transcriptions.note(db, read, event), **event}


def look_up(db: Connection, get: Get, sender: str | None = None) -> replies.Record:
    target = targets.find(db, get.hand, get.target) or _labelled(db, get)
    text = readings.text(db, get.hand, target)
    confirmed = targets.label(db, get.hand, target) is not None
    image = targets.in_line(db, get.hand, target).image
    standing = labels.in_force(db, get.hand, image)
    if standing and (damage := labels.load(db, standing.key).damage):
        raise Refused.of(damage)
    untouched = not confirmed and (target.word or not standing)
    answered = traces.answered(db, get.hand, get.target) if untouched else None
    query = "SELECT key, seq FROM labels WHERE hand = ? AND image = ? AND text != '' ORDER BY key"
    return replies.Record(
        image=targets.picture(db, target),
        text=text,
        confirmed=confirmed,
        answered=answered or text,
        shown=shown.last(db, get, sender),
        changed=targets.last_change(db, get.hand, target),
        labels=[
            labels.load(db, key).shown(seq, in_force=standing is not None and key == standing.key)
            for key, seq in db.execute(query, (get.hand, image))
        ],
    )


def _awaited(db: Connection, read: Read) -> int:
    if not read.lexicon:
        return read.after or 0
    if read.lexicon not in states.lexicons(db, read.hand):
        raise ids.unknown(read, "lexicon", read.lexicon)
    query = "SELECT lexicons_seq FROM hands WHERE name = ?"
    return max(read.after or 0, int(db.execute(query, (read.hand,)).fetchone()[0]))


def _pictured(db: Connection, read: Read, target: Target) -> Read:
    unit = "word" if target.word else target.unit
    return replace(read, image=targets.picture(db, target), unit=unit, target=None)


def _labelled(db: Connection, get: Get) -> Target:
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
