"""The journal's part in search, the queue, suspects and the alphabet.

A worker looks through the labels and traces that these queries give it. `describe` then gives what
it found the ids, texts and places that a sender can use.
"""

import zlib
from collections.abc import Iterator
from itertools import groupby
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from copista.daemon.journal.hands import volume
from copista.daemon.journal.reading import requests
from copista.daemon.journal.storage import cached
from copista.daemon.journal.text import labels, lookup, regions, word_edits
from copista.learner.assistance.query import Query
from copista.proto import limits, messages, replies
from copista.proto.errors import Refused
from copista.proto.replies import Hit, Letter, Word

_SEARCHED = f"hand = ? AND length(trace) AND {requests.UNCONFIRMED}"
_ON_REMOVED_PAGE = "(hand, ifnull(document, '')) IN (SELECT hand, document FROM discarded)"


class Find(Struct, frozen=True):
    id: str | None
    """Of a read or region, or None for whatever has the image's label."""
    image: bytes
    score: float
    span: tuple[int, int] | None = None
    """Where along the image a search matched."""
    reading: str = ""
    divided: bool = False
    """Whether the match goes on in the next line."""


class Findings(Struct, frozen=True):
    finds: list[Find] = []
    letters: list[Letter] = []
    damaged: list[str] = []
    """The reads and regions that could not be looked at, since their traces are damaged."""


class Trace(NamedTuple):
    id: str
    image: bytes
    confidence: float
    graph: bytes


def listed_labels(db: Connection, hand: str) -> dict[bytes, str]:
    """The text in force for each image that is not on a removed page, oldest first."""
    query = f"SELECT image, text FROM in_force WHERE hand = ? AND NOT {_ON_REMOVED_PAGE}"
    return dict(db.execute(f"{query} ORDER BY rank", (hand,)))


def imported_texts(db: Connection, hand: str, query: Query) -> Iterator[tuple[str, str]]:
    """The id and text of each line that came with text in its page's XML, if it may have `query`.

    Such a text has the query's ASCII letters in order. `LIKE` knows their ASCII capitals, and three
    other characters turn into them as a search compares texts.
    """
    letters = "%".join(sign for sign in query.text if sign.isascii() and sign.isalnum())
    return db.execute(
        "SELECT id, imported FROM regions WHERE hand = ? AND imported NOT NULL AND"
        " replace(replace(replace(imported, 'ſ', 's'), 'İ', 'i'), '\N{KELVIN SIGN}', 'k') LIKE ?",
        (hand, f"%{letters}%"),
    )


def learned_labels(db: Connection, hand: str) -> Iterator[tuple[str, bytes, str, messages.Unit]]:
    """The id, image, text and unit of each label that is not set aside, newest first."""
    query = "SELECT id, image, text, unit FROM in_force WHERE hand = ? AND error IS NULL"
    return db.execute(f"{query} ORDER BY rank DESC", (hand,))


def doubtful_lines(db: Connection, hand: str, count: int) -> list[str]:
    query = (
        "SELECT subject FROM readings INDEXED BY readings_in_brief"
        " WHERE hand = ? AND subject GLOB 'line-*' AND text NOT NULL ORDER BY errors DESC LIMIT ?"
    )
    return [id for (id,) in db.execute(query, (hand, count))]


def lone_reads(db: Connection, hand: str) -> list[str]:
    """The id of the last read of each unconfirmed image that is on no page, oldest first."""
    query = f"SELECT image, id FROM traces WHERE {_SEARCHED} AND regional = 0 ORDER BY +rowid"
    return list(dict(db.execute(query, (hand,))).values())


def page_lines(
    db: Connection, hand: str, document: str, start: int = 0, count: int = -1
) -> list[tuple[str, str]]:
    """The id and block of a page's lines in reading order: all, or `count` from `start` on."""
    return db.execute(
        "SELECT line.id, line.parent FROM regions AS block CROSS JOIN regions AS line"
        " ON line.hand = block.hand AND line.parent = block.id"
        " WHERE block.hand = ? AND block.parent = ?"
        " ORDER BY block.position, block.rowid, line.position LIMIT ? OFFSET ?",
        (hand, document, count, start),
    ).fetchall()


def text_after(db: Connection, hand: str, image: bytes) -> str:
    """The text of the line that follows this one in its block, if any does."""
    query = (
        "SELECT later.id FROM regions AS line CROSS JOIN regions AS later USING (hand, parent)"
        " WHERE hand = ? AND line.image = ? AND line.unit = 'line'"
        " AND later.position > line.position ORDER BY line.rowid, later.position LIMIT 1"
    )
    for (id,) in db.execute(query, (hand, image)):
        if (region := regions.find(db, hand, id)) and (target := lookup.of_region(region)):
            return lookup.text(db, hand, target).text
    return ""


def unconfirmed(db: Connection, hand: str, ids: list[str], damaged: list[str]) -> list[Trace]:
    """The traces of those reads and lines that are unconfirmed. Damaged ones go in `damaged`."""
    query = f"SELECT id, image, confidence, trace FROM traces WHERE {_SEARCHED} AND id = ?"
    return [
        Trace(id, image, confidence, graph)
        for wanted in ids
        for id, image, confidence, stored in db.execute(query, (hand, wanted))
        if (graph := graph_of(id, stored, damaged))
    ]


def graph_of(id: str, stored: bytes, damaged: list[str]) -> bytes:
    """A stored trace as the learner made it. If it is damaged, it is empty, and `id` is noted."""
    try:
        return stored and zlib.decompress(stored)
    except (zlib.error, TypeError):
        damaged.append(id)
        return b""


def drop_traces(db: Connection, hand: str, ids: list[str]) -> None:
    """Make these reads and regions count as unread, so that they are read again."""
    query = "UPDATE traces SET trace = x'', learned = -1 WHERE hand = ? AND id = ?"
    db.executemany(query, [(hand, id) for id in ids])


def is_unlabelled(db: Connection, hand: str, id: str) -> bool:
    """Whether nobody has typed any of a read or line. A find there always becomes a hit."""
    target = lookup.find(db, hand, id)
    return bool(target and lookup.said(db, hand, target) is None)


def describe(
    db: Connection, asked: messages.Question, found: Findings
) -> replies.Hits | replies.Suspects | replies.Alphabet:
    if isinstance(asked, messages.Alphabet):
        return replies.Alphabet(found.letters)
    if isinstance(asked, messages.Suspects):
        return replies.Suspects([s for find in found.finds for s in _suspect(db, asked.hand, find)])
    start = asked.offset if isinstance(asked, messages.Search) else 0
    stop = start + asked.count
    hits: dict[tuple[str, ...], Hit] = {}
    for find in found.finds:
        if len(hits) >= stop:
            break
        if len(hits) >= limits.HITS:
            raise Refused(
                "too_large",
                f"a search gives only its best {limits.HITS:,} hits, and this one has more; "
                "search for more words, or raise the least confidence",
            )
        if not (whole := _locate(db, asked.hand, find)):
            continue
        for hit in _narrow(whole, find, asked) if isinstance(asked, messages.Search) else [whole]:
            hits.setdefault((hit.id, *hit.matched), replace(hit, confidence=find.score))
    return replies.Hits(list(hits.values())[start:stop])


def _suspect(db: Connection, hand: str, find: Find) -> Iterator[replies.Suspect]:
    standing = labels.in_force(db, hand, find.image)
    if standing and (hit := _locate(db, hand, find)):
        label = labels.load(db, standing.key)
        yield replies.Suspect(
            **asdict(hit),
            label=label.id,
            reading=find.reading,
            doubt=find.score,
            set_aside=label.set_aside,
            given=label.text,
        )


def _narrow(whole: Hit, find: Find, asked: messages.Search) -> list[Hit]:
    """The words of a line that a match covers. A match of several has its line's id."""
    query, whole = Query(asked.query), replace(whole, divided=find.divided)
    if find.span:
        left, right = find.span
        run = [word for word in whole.words if word_edits.overlaps(word.box, (left, 0, right, 0))]
        typed = [word.text for word in run if word.confirmed]
        # Where a person has given the text, that decides, whatever the ink looks like.
        is_settled = whole.confirmed or (run and len(typed) == len(run))
        is_denied = any(not any(Query(each).is_in(text) for each in query.words) for text in typed)
        return [] if is_settled or is_denied else [_within(whole, run)]
    if find.divided:
        return [_within(whole, whole.words[-1:])]
    if find.id:  # The text of the line's file has the query, but labels may have changed that.
        runs = [whole.words[at] for at in query.runs([word.text for word in whole.words])]
        if not whole.words and not whole.confirmed and query.is_in(whole.text):
            return [whole]
        return [_within(whole, run) for run in runs if not all(word.confirmed for word in run)]
    stretches = [[*run] for typed, run in groupby(whole.words, lambda w: w.confirmed) if typed]
    runs = [each[at] for each in stretches for at in query.runs([word.text for word in each])]
    return [_within(whole, run) for run in runs or [[]]]


def _within(line: Hit, run: list[Word]) -> Hit:
    hit = replace(line, matched=[word.id for word in run])
    if len(run) == 1:
        (word,) = run
        own = {"id": word.id, "text": word.text, "confirmed": word.confirmed}
        return replace(hit, **own, unit="word", page_box=word.page_box)
    boxes = [word.page_box for word in run if word.page_box]
    return replace(hit, page_box=word_edits.bounds(boxes)) if boxes else hit


def _locate(db: Connection, hand: str, find: Find) -> Hit | None:
    """The whole image as a hit."""
    id = find.id or _name(db, hand, find.image)
    target = id and (lookup.find(db, hand, id) or lookup.find_label(db, hand, id))
    if not (id and target):
        return None
    result = lookup.present(db, hand, target)
    query = "SELECT age FROM readings WHERE hand = ? AND subject = ?"
    (age,) = db.execute(query, target.subject(hand)[:2]).fetchone() or (None,)
    words = requests.placed(db, hand, target, result, age, free=False).words
    hit = Hit(
        id=id,
        source=_source(db, hand, id, target),
        text=result.text or lookup.text(db, hand, target).text,
        confidence=result.confidence,
        confirmed=result.confirmed,
        unit=target.unit,
        changed=lookup.last_change(db, hand, target),
        words=[replace(word, alternatives=[]) for word in words],
    )
    return _on_page(db, hand, hit, target.region) if target.region else hit


def _name(db: Connection, hand: str, image: bytes) -> str | None:
    """The id of a labelled image: its region's, else its last read's, else its first label's."""
    if not (standing := labels.in_force(db, hand, image)):
        return None
    query = "SELECT id FROM regions WHERE hand = ? AND image = ? AND unit = ?"
    if row := db.execute(query, (hand, image, standing.unit)).fetchone():
        return str(row[0])
    row = db.execute(
        "SELECT id FROM traces JOIN reads USING (hand, id)"
        " WHERE traces.image = ? AND +hand = ? AND unit = ? ORDER BY age DESC",
        (image, hand, standing.unit),
    ).fetchone()
    query = (
        "SELECT id FROM labels WHERE hand = ? AND image = ? AND unit = ?"
        " AND text != '' AND edit IS NULL ORDER BY key"
    )
    row = row or db.execute(query, (hand, image, standing.unit)).fetchone()
    return str(row[0]) if row else None


def _source(db: Connection, hand: str, id: str, target: lookup.Target) -> str | None:
    if target.region:
        return volume.caption(db, hand, target.region.document)[0]
    query = "SELECT options FROM traces WHERE hand = ? AND id = ?"
    row = db.execute(query, (hand, id)).fetchone()
    if row and (read := cached.unpack(row[0], messages.Read)) and read.source:
        return read.source
    query = "SELECT source FROM sources WHERE hand = ? AND image = ?"
    row = db.execute(query, (hand, target.image)).fetchone()
    return row[0] if row else None


def _on_page(db: Connection, hand: str, hit: Hit, region: regions.StoredRegion) -> Hit:
    line = regions.line_of(db, hand, region)
    box = word_edits.bounds((x, y, x, y) for x, y in region.outline)
    number = page_lines(db, hand, region.document).index((line.id, line.parent)) + 1
    return replace(hit, document=region.document, line=number, region=line.id, page_box=box)
