"""What a worker found, with the ids, texts and places that a sender can use."""

from collections.abc import Iterator
from sqlite3 import Connection

from msgspec import Struct
from msgspec.msgpack import decode
from msgspec.structs import asdict, replace

from copista.daemon.journal.hands import volume
from copista.daemon.journal.reading import requests
from copista.daemon.journal.text import labels, lookup, regions, word_edits
from copista.learner.text import bare, matches
from copista.proto import messages, replies
from copista.proto.replies import Hit, Letter, Word


class Find(Struct, frozen=True):
    id: str | None
    """Of a read or region, or None for whatever has the image's label."""
    image: bytes
    score: float
    span: tuple[int, int] | None = None
    """Where along the image a search matched."""
    reading: str = ""


class Findings(Struct, frozen=True):
    finds: list[Find] = []
    letters: list[Letter] = []


def describe(
    db: Connection, asked: messages.Question, found: Findings
) -> replies.Hits | replies.Suspects | replies.Alphabet:
    if isinstance(asked, messages.Alphabet):
        return replies.Alphabet(found.letters)
    if isinstance(asked, messages.Suspects):
        return replies.Suspects([s for find in found.finds for s in _suspect(db, asked.hand, find)])
    hits: dict[str, Hit] = {}
    for find in found.finds:
        if len(hits) >= asked.count:
            break
        if not (located := _locate(db, asked.hand, find)):
            continue
        whole, words = located
        chosen = _narrow(whole, words, find, asked) if isinstance(asked, messages.Search) else None
        for hit in [whole] if chosen is None else chosen:
            hits.setdefault(hit.id, replace(hit, confidence=find.score))
    return replies.Hits(list(hits.values())[: asked.count])


def _suspect(db: Connection, hand: str, find: Find) -> Iterator[replies.Suspect]:
    standing = labels.in_force(db, hand, find.image)
    if standing and (located := _locate(db, hand, find)):
        label, place = labels.load(db, standing.key), asdict(located[0])
        yield replies.Suspect(
            **place,
            label=label.id,
            reading=find.reading,
            doubt=find.score,
            set_aside=label.set_aside,
        )


def _narrow(whole: Hit, words: list[Word], find: Find, asked: messages.Search) -> list[Hit]:
    """The words of a line that a match covers. A match of several has its line's id."""
    if find.span:
        left, right = find.span
        run = [word for word in words if word_edits.overlaps(word.box, (left, 0, right, 0))]
        runs = [run] if not (whole.confirmed or (run and all(w.confirmed for w in run))) else []
    else:
        size = len(bare(asked.query).split())
        windows = (words[start : start + size] for start in range(len(words) - size + 1))
        runs = [
            run
            for run in windows
            if all(word.confirmed for word in run)
            and matches(asked.query, " ".join(word.text for word in run))
        ] or [[]]
    return [_within(whole, run) for run in runs]


def _within(line: Hit, run: list[Word]) -> Hit:
    if len(run) == 1:
        (word,) = run
        own = {"id": word.id, "text": word.text, "confirmed": word.confirmed}
        return replace(line, **own, unit="word", page_box=word.page_box)
    boxes = [word.page_box for word in run if word.page_box]
    return replace(line, page_box=word_edits.bounds(boxes)) if boxes else line


def _locate(db: Connection, hand: str, find: Find) -> tuple[Hit, list[Word]] | None:
    """The whole image as a hit, and its words if it is a line."""
    id = find.id or _name(db, hand, find.image)
    target = id and (lookup.find(db, hand, id) or lookup.find_label(db, hand, id))
    if not (id and target):
        return None
    result = lookup.present(db, hand, target)
    query = "SELECT age FROM readings WHERE hand = ? AND subject = ?"
    (age,) = db.execute(query, target.subject(hand)[:2]).fetchone() or (None,)
    words = requests.placed(db, hand, target, result, age, free=False).words
    requests.note_answered(db, hand, id)
    hit = Hit(
        id=id,
        source=_source(db, hand, id, target),
        text=result.text or lookup.text(db, hand, target),
        confidence=result.confidence,
        confirmed=result.confirmed,
        unit=target.unit,
        changed=lookup.last_change(db, hand, target),
    )
    return (_on_page(db, hand, hit, target.region) if target.region else hit), words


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
    if row and (source := decode(row[0], type=messages.Read).source):
        return source
    query = "SELECT source FROM sources WHERE hand = ? AND image = ?"
    row = db.execute(query, (hand, target.image)).fetchone()
    return row[0] if row else None


def _on_page(db: Connection, hand: str, hit: Hit, region: regions.Region) -> Hit:
    line = regions.line_of(db, hand, region)
    order = db.execute(
        "SELECT line.id FROM regions AS block JOIN regions AS line"
        " ON line.hand = block.hand AND line.parent = block.id"
        " WHERE block.hand = ? AND block.parent = ? ORDER BY block.position, line.position",
        (hand, region.document),
    ).fetchall()
    box = word_edits.bounds((x, y, x, y) for x, y in region.outline)
    number = order.index((line.id,)) + 1
    return replace(hit, document=region.document, line=number, region=line.id, page_box=box)
