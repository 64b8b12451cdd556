"""Search, the queue, suspects and the alphabet, which take the model or all of a hand's traces."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.fuzz import partial_ratio

from copista.daemon.journal import outcomes
from copista.daemon.journal.reading import requests
from copista.daemon.journal.reading.search import Find, Findings
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text import lookup, regions
from copista.learner.assistance.queue import most_instructive
from copista.learner.assistance.search import search
from copista.learner.errors import Misfit, Unsupported
from copista.learner.hand import Hand
from copista.learner.text import GAP, SPACE, bare, graphemes, matches
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Letter, Sample

SPARE = 4
"""A search returns this many times its count, as hits on confirmed words are dropped later."""
LINES = 2_000
"""How many lines' graphs a search or the queue looks at: the likeliest, by their readings."""

_READ_LINES = (
    "FROM readings INDEXED BY readings_in_brief"
    " WHERE hand = ? AND subject GLOB 'line-*' AND text NOT NULL"
)
_ON_REMOVED_PAGE = "(hand, ifnull(document, '')) IN (SELECT hand, document FROM discarded)"


def answer(folder: Path, hand: Hand, question: messages.Question) -> Findings:
    with closing(read_journal(folder)) as db:
        db.execute("BEGIN")
        match question:
            case messages.Search():
                return Findings(_search(db, question))
            case messages.Queue():
                return Findings(_queue(db, question))
            case messages.Suspects():
                return Findings(_suspects(db, hand, question))
            case messages.Alphabet():
                return Findings(letters=_alphabet(db, hand, question))


class _Held(NamedTuple):
    id: str
    image: bytes
    confidence: float
    trace: bytes
    follows: bool = False
    """Whether it is the line after the one before it."""


def _nearest(db: Connection, hand: str, wanted: str) -> list[str]:
    """The lines whose readings hold something most like a text. One row is far quicker than all."""
    query = f"SELECT group_concat(subject, ' '), group_concat(text, char(10)) {_READ_LINES}"
    subjects, texts = db.execute(query, (hand,)).fetchone()
    if not texts:
        return []
    # A line that is shorter than the text would be sought in it, and "a" would match in full.
    lines = [line.ljust(len(wanted) + 1) for line in texts.casefold().split("\n")]
    ids, found = subjects.split(), process.extract(wanted, lines, scorer=partial_ratio, limit=LINES)
    return [ids[index] for _, _, index in found]


def _with_next(db: Connection, hand: str, line: str) -> list[tuple[str, int, str]]:
    """The block, position and id of a line, and of any that follows it in its block."""
    return db.execute(
        "SELECT later.parent, later.position, later.id FROM regions AS line JOIN regions AS later"
        " USING (hand, parent) WHERE hand = ? AND line.id = ? AND later.position >= line.position"
        " ORDER BY later.position LIMIT 2",
        (hand, line),
    ).fetchall()


def _unconfirmed(db: Connection, hand: str, lines: Iterable[str]) -> list[_Held]:
    """The last read of each lone image; and these lines and those after them, in reading order."""
    query = f"SELECT id, image, confidence, trace FROM traces WHERE {requests.UNCONFIRMED}"
    query += " AND length(trace)"
    lone = db.execute(f"{query} AND hand = ? AND regional = 0 ORDER BY +rowid", (hand,))
    held = list({row[1]: _Held(*row) for row in lone}.values())
    runs = [_with_next(db, hand, line) for line in lines]
    before = {run[1][-1]: run[0][-1] for run in runs if run[1:]}
    for *_, id in sorted({place for run in runs for place in run}):
        for row in db.execute(f"{query} AND hand = ? AND id = ?", (hand, id)):
            held.append(_Held._make((*row, bool(held) and held[-1].id == before.get(id))))
    return [each._replace(trace=zlib.decompress(each.trace)) for each in held]


def _search(db: Connection, asked: messages.Search) -> list[Find]:
    hand, wanted = asked.hand, bare(asked.query)
    query = f"SELECT image, text FROM in_force WHERE hand = ? AND NOT {_ON_REMOVED_PAGE}"
    finds = [
        Find(None, image, 1.0)
        for image, text in db.execute(f"{query} ORDER BY rank", (hand,))
        if matches(wanted, text) or _runs_on(db, hand, image, text, wanted)
    ]
    held = _unconfirmed(db, hand, _nearest(db, hand, wanted))
    hits = search(asked.query, [each.trace for each in held], [each.follows for each in held])
    for hit in hits[: SPARE * asked.count]:
        span = int(hit.left), int(hit.right)
        finds.append(Find(held[hit.index].id, held[hit.index].image, float(hit.confidence), span))
    return finds[: SPARE * asked.count]


def _runs_on(db: Connection, hand: str, image: bytes, text: str, wanted: str) -> bool:
    """Whether a line's label ends with the start of a word, and the next line has the rest."""
    start = bare(text.rpartition(SPACE)[2])
    if not (start and wanted.startswith(start)):
        return False
    query = "SELECT id FROM regions WHERE hand = ? AND image = ? AND unit = 'line'"
    for (line,) in db.execute(query, (hand, image)):
        for *_, id in _with_next(db, hand, line)[1:]:
            if (region := regions.find(db, hand, id)) and (target := lookup.of_region(region)):
                return start + bare(lookup.text(db, hand, target).partition(SPACE)[0]) == wanted
    return False


def _queue(db: Connection, asked: messages.Queue) -> list[Find]:
    query = f"SELECT subject {_READ_LINES} ORDER BY errors DESC LIMIT {LINES}"
    held = _unconfirmed(db, asked.hand, [id for (id,) in db.execute(query, (asked.hand,))])
    chosen = most_instructive([each.trace for each in held], asked.count) if held else []
    return [Find(*held[index][:3]) for index in chosen]


def _suspects(db: Connection, hand: Hand, asked: messages.Suspects) -> list[Find]:
    """The hand knows nothing of labels that it was never given, as when they crashed it."""
    skipped = outcomes.unlearned(db, asked.hand).keys() - set(map(bytes.fromhex, hand.labels))
    finds = [Find(None, image, 1.0) for image in sorted(skipped)]
    query = f"SELECT image FROM in_force WHERE hand = ? AND {_ON_REMOVED_PAGE}"
    removed = {image for (image,) in db.execute(query, (asked.hand,))}
    for each in hand.suspects(asked.count + len(removed)):
        finds.append(Find(None, bytes.fromhex(each.label), float(each.doubt), None, each.reading))
    return [find for find in finds if find.image not in removed][: asked.count]


def _alphabet(db: Connection, hand: Hand, asked: messages.Alphabet) -> list[Letter]:
    counts: Counter[str] = Counter()
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    query = "SELECT id, image, text, unit FROM in_force WHERE hand = ? AND error IS NULL"
    for id, image, text, unit in db.execute(f"{query} ORDER BY rank DESC", (asked.hand,)):
        signs = [sign for sign in graphemes(text) if sign not in (SPACE, GAP)]
        counts.update(signs)
        if wanted := {sign for sign in signs if len(samples[sign]) < asked.samples}:
            with suppress(Misfit, Unsupported, Refused):
                grey = images.pixels(images.load(db, image))
                for character in hand.read(grey, unit, expect=text).characters:
                    x0, y0, x1, y1 = character.box
                    cut, cuts = grey[y0:y1, x0:x1], samples[character.text]
                    if character.text in wanted and cut.size and len(cuts) < asked.samples:
                        cuts.append(Sample(id, images.png(cut)))
    return [Letter(sign, count, samples[sign]) for sign, count in sorted(counts.items())]
