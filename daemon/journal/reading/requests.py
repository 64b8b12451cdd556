"""Stores reads and their readings, so that they can be corrected and looked up.

`admit` stores a read before a worker gets it, and `finish` stores the worker's reading. The trace
is kept for search, and the read's options so that it can be repeated in the background.
"""

import zlib
from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.msgpack import encode
from msgspec.structs import replace

from copista.daemon.journal.hands import hands, surveys, word_lists
from copista.daemon.journal.reading import event_log
from copista.daemon.journal.storage import cached, entries, images
from copista.daemon.journal.text import labels, lookup, machine_text, precedence, recent, regions
from copista.daemon.journal.text.lookup import Target
from copista.learner.results import Survey
from copista.learner.text import GAP, as_written, says_something
from copista.proto import limits, replies, wire
from copista.proto.errors import Refused
from copista.proto.messages import Get, History, Read, Shown
from copista.proto.replies import Added, Box, Transcription

UNCONFIRMED = f"""NOT EXISTS (
    SELECT 1 FROM in_force WHERE hand = traces.hand AND image = traces.image
    AND NOT instr(text, '{GAP}')
)"""
"""An SQL condition for the traces whose image has no label, or only a partial one."""


class Admission(NamedTuple):
    """What a worker needs to carry out a read."""

    read: Read
    """The message, with any target replaced by its image and unit."""
    box: Box | None
    """The part of that image to read, for a word of a line."""
    after: int
    """The entry that the read must wait for."""
    label: str = ""
    """For a confirmed line, its text without editorial marks, for forced alignment."""
    page: Survey | None = None


def admit(db: Connection, read: Read, image: bytes | None, policy: hands.Policy) -> Admission:
    """Check and store a read. `image` is the digest of the image that it came with, if any."""
    hands.check_use(db, read, policy)
    content = entries.fingerprint(read)
    repeat = entries.is_repeat(db, read, content)
    after = _awaited(db, read)
    if named := read.target:
        target = _require(read, named, lookup.find_place(db, read.hand, named))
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
    label = as_written(lookup.label(db, read.hand, target) or "") if fitted else ""
    label = label if says_something(label) else ""
    return Admission(read, target.box, after, label, surveys.of(db, read.hand, target.region))


def admit_completion(db: Connection, read: Read, policy: hands.Policy) -> Admission:
    """Check a read that has a `prefix`. Nothing is stored, not even its id."""
    hands.check_use(db, read, policy)
    if not read.target:
        return Admission(read, None, _awaited(db, read))
    target = _require(read, read.target, lookup.find(db, read.hand, read.target))
    page = surveys.of(db, read.hand, target.region)
    return Admission(_pictured(db, read, target), target.box, _awaited(db, read), page=page)


def finish(
    db: Connection, read: Read, result: replies.Transcription, free: bool, trace: bytes = b""
) -> tuple[replies.Transcription, dict[str, Any] | None]:
    """Store a worker's reading. Return the reply for the client, and any event to publish.

    `free` is true for recognition, and false for the forced alignment of a label or of `expect`.
    """
    target = _require(read, read.id, lookup.find(db, read.hand, read.id))
    age = lifetime(db, read, target)
    aside = is_aside(db, read, target)
    if read.expect is None:
        if not (target.word or aside):
            note_trace(db, read, target, result, trace if free else None)
            if free:
                recent.note_read(db, read.hand, *target[:2], recent.guesses(result, target.unit))
        # Forced alignment ignores the lexicon and language, so always store its result.
        if not (target.word or (aside and free)) and (target.region or target.unit == "line"):
            machine_text.note(db, target.subject(read.hand), result, age, free=free)
        result = lookup.labelled(db, read.hand, target, result)
    result = placed(db, read.hand, target, result, age, free=free, aside=aside)
    if read.expect is not None:
        return result, None
    event = {"source": read.source, "meta": read.meta, **wire.fields(result)}
    return result, {"serial": note_transcription(db, read, event), **event}


def look_up(db: Connection, get: Get, sender: str | None) -> tuple[replies.Record, Box | None]:
    """Answer `get`. For a word, the record has its line's image, and the word's box follows."""
    target = lookup.find(db, get.hand, get.target) or _labelled(db, get)
    text, confirmed = lookup.text(db, get.hand, target)
    image = lookup.in_line(db, get.hand, target).image
    standing = labels.in_force(db, get.hand, image)
    if standing and (damage := labels.load(db, standing.key).damage):
        raise Refused.of(damage)
    untouched = not confirmed and (target.word or not standing)
    shown = _last_shown(db, get, sender)
    record = replies.Record(
        image=lookup.picture(db, target),
        text=text,
        confirmed=confirmed,
        answered=shown if shown and untouched else text,
        shown=shown,
        changed=lookup.last_change(db, get.hand, target),
        labels=labels.ever(db, get.hand, [image]),
    )
    return record, target.box


def history(db: Connection, asked: History) -> replies.History:
    """Return the labels of the target's line, of its parts, and of earlier lines there."""
    target = lookup.find(db, asked.hand, asked.target) or _labelled(db, asked)
    inks = [target.image]
    if target.region:
        inks += precedence.ever_at(db, asked.hand, regions.line_of(db, asked.hand, target.region))
    return replies.History(labels.ever(db, asked.hand, dict.fromkeys(inks)))


def note_transcription(db: Connection, read: Read, event: dict[str, Any]) -> int:
    """Store an event that is about to be published, and return its serial number."""
    query = "UPDATE reads SET published = ? WHERE hand = ? AND id = ?"
    db.execute(query, (event["text"], read.hand, read.id))
    return event_log.note_event(db, read.hand, "transcription", event)


def note_shown(db: Connection, shown: Shown, policy: hands.Policy, sender: str | None) -> Added:
    """Record the texts that a client showed, so that a later confirmation accepts just those."""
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
    """Return the entry that a read must wait for: its `after`, or the last lexicon change."""
    if not read.lexicon:
        return read.after or 0
    if read.lexicon not in word_lists.lexicons(db, read.hand):
        raise entries.unknown(read, "lexicon", read.lexicon)
    query = "SELECT lexicons_seq FROM hands WHERE name = ?"
    return max(read.after or 0, int(db.execute(query, (read.hand,)).fetchone()[0]))


def _pictured(db: Connection, read: Read, target: Target) -> Read:
    unit = "word" if target.word else target.unit
    return replace(read, image=lookup.picture(db, target), unit=unit, target=None)


def _labelled(db: Connection, get: Get | History) -> Target:
    """Return the image that the teach or correction `get.target` labelled."""
    row = db.execute(
        "SELECT image FROM entries WHERE hand = :hand AND id = :id AND text NOT NULL"
        " UNION ALL SELECT image FROM labels WHERE hand = :hand AND id = :id AND text != ''",
        {"hand": get.hand, "id": get.target},
    ).fetchone()
    if row is None:
        raise entries.unknown(get, "read, word, region or label", get.target)
    return Target(row[0], "word")


def _require(read: Read, id: str, target: Target | None) -> Target:
    if target is None:
        raise entries.unknown(read, "word or region", id)
    return target


def lifetime(db: Connection, read: Read, target: Target) -> int | None:
    """Return the read's age, by which its reading is later deleted, or None to keep it."""
    if target.region or read.keep:
        return None
    query = "SELECT age FROM reads WHERE hand = ? AND id = ?"
    return int(db.execute(query, (read.hand, read.id)).fetchone()[0])


def placed(
    db: Connection,
    hand: str,
    target: Target,
    result: Transcription,
    age: int | None,
    *,
    free: bool,
    aside: bool = False,
) -> Transcription:
    """Return a reading with ids for its words and, for a region, with its boxes on the page."""
    line = target.subject(hand)
    words = machine_text.named(db, line, result.words, age, free=free, aside=aside)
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


def note_trace(
    db: Connection, read: Read, target: Target, result: Transcription, trace: bytes | None
) -> None:
    """Store a read's trace and options.

    A forced alignment has no `trace`. The image is then marked as not yet recognised.
    """
    if not (target.region or images.is_stored(db, target.image)):
        return
    options = replace(read, image=None if read.target else b"", after=None)
    id = target.region.id if target.region else read.id
    listed = not target.region or target.unit == "line"
    db.execute(
        "INSERT OR REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(read.hand, id, target.image, bool(target.region), listed),
            *(-1 if trace is None else result.learned, result.confidence),
            *(encode(options), zlib.compress(trace) if trace else b"", refits(db, read.hand)),
        ),
    )


def refits(db: Connection, hand: str) -> int:
    """Return how many refits have changed the model. A refit makes no journal entry."""
    return int(db.execute("SELECT total(refits) FROM hands WHERE name = ?", (hand,)).fetchone()[0])


def is_aside(db: Connection, read: Read, target: Target) -> bool:
    """Tell whether a read is a one-off, which must leave the stored reading as it is.

    It is if it has `expect`, or if it reads a region with another lexicon or language than usual
    and without `keep`.
    """
    if read.expect is not None:
        return True
    if read.keep or not target.region:
        return False
    query = "SELECT options FROM traces WHERE hand = ? AND id = ? AND options NOT NULL"
    row = db.execute(query, (read.hand, target.region.id)).fetchone()
    usual = row and cached.unpack(row[0], Read)
    return _manner(db, read.hand, read) != _manner(db, read.hand, usual)


def _manner(db: Connection, hand: str, read: Read | None) -> tuple[str | None, bool, str]:
    lexicon, closed = (read.lexicon, read.closed) if read else (None, False)
    return lexicon, closed, surveys.wanted_language(db, hand, read)
