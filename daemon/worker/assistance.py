"""Search, the queue, suspects and the alphabet, which take the model or all of a hand's traces."""

from collections import Counter, defaultdict
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection

from copista.daemon.journal import images, outcomes, readings
from copista.daemon.journal.hits import Find, Findings
from copista.daemon.journal.opening import read_journal
from copista.learner.assistance.queue import most_instructive
from copista.learner.assistance.search import search
from copista.learner.errors import Misfit, Unsupported
from copista.learner.hand import Hand
from copista.learner.text import GAP, SPACE, graphemes, matches
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Letter, Sample

SPARE = 4
"""A search returns this many times its count, as hits on confirmed words are dropped later."""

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


def _unconfirmed(db: Connection, hand: str) -> list[tuple[str, bytes, float, bytes]]:
    """Each line of a document, and the last read of each other image."""
    rows = db.execute(
        "SELECT regional, id, image, confidence, trace FROM traces"
        f" WHERE hand = ? AND listed AND {readings.UNCONFIRMED} ORDER BY rowid",
        (hand,),
    )
    return list({row[1] if row[0] else row[2]: row[1:] for row in rows}.values())


def _search(db: Connection, asked: messages.Search) -> list[Find]:
    query = (
        f"SELECT image, text FROM in_force WHERE hand = ? AND NOT {_ON_REMOVED_PAGE} ORDER BY rank"
    )
    known = db.execute(query, (asked.hand,))
    finds = [Find(None, image, 1.0) for image, text in known if matches(asked.query, text)]
    held = _unconfirmed(db, asked.hand)
    for hit in search(asked.query, [trace for *_, trace in held])[: SPARE * asked.count]:
        id, image, _, _ = held[hit.index]
        finds.append(Find(id, image, float(hit.confidence), (int(hit.left), int(hit.right))))
    return finds[: SPARE * asked.count]


def _queue(db: Connection, asked: messages.Queue) -> list[Find]:
    held = _unconfirmed(db, asked.hand)
    chosen = most_instructive([trace for *_, trace in held], asked.count) if held else []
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
