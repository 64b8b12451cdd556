"""Search, the queue, suspects and the alphabet, which take the model or all of a hand's traces."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection

from rapidfuzz import process
from rapidfuzz.fuzz import partial_ratio

from copista.daemon.journal import outcomes
from copista.daemon.journal.reading import search as stored
from copista.daemon.journal.reading.search import Find, Findings
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text.word_edits import bears_out
from copista.learner.assistance.query import ANY, NOISE, Query
from copista.learner.assistance.queue import most_instructive
from copista.learner.assistance.search import search
from copista.learner.errors import Misfit, Unsupported
from copista.learner.hand import Hand
from copista.learner.text import GAP, SPACE, as_written, bare, graphemes
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Letter, Sample

HYPHENS = "-‐⸗¬="
LINES = 2_000
"""How many lines' graphs a search or the queue looks at: the likeliest, by their readings."""


def answer(folder: Path, hand: Hand, question: messages.Question) -> Findings:
    with closing(read_journal(folder)) as db:
        db.execute("BEGIN")
        match question:
            case messages.Search():
                return _search(db, question)
            case messages.Queue():
                return _queue(db, question)
            case messages.Suspects():
                return Findings(_suspects(db, hand, question))
            case messages.Alphabet():
                return Findings(letters=_alphabet(db, hand, question))


def _search(db: Connection, asked: messages.Search) -> Findings:
    query, least = Query(asked.query), NOISE if asked.least is None else asked.least
    finds = [] if asked.unconfirmed else list(_in_labels(db, asked.hand, query))
    imported = stored.imported_texts(db, asked.hand)
    finds += [Find(id, b"", 1.0) for id, text in imported if query.is_in(text)]
    held, damaged = stored.unconfirmed(db, asked.hand, _nearest(db, asked.hand, query))
    for hit in search(asked.query, [each.graph for each in held], [each.follows for each in held]):
        if hit.confidence >= least:
            trace, span = held[hit.index], (hit.left, hit.right)
            finds.append(Find(trace.id, trace.image, hit.confidence, span, divided=hit.divided))
    return Findings(finds, damaged=damaged)


def _in_labels(db: Connection, hand: str, query: Query) -> Iterator[Find]:
    """A line's label may also end with the start of the word, if the next line has the rest."""
    for image, text in stored.listed_labels(db, hand).items():
        if query.is_in(text):
            yield Find(None, image, 1.0)
            continue
        start = bare(text.rpartition(SPACE)[2].rstrip(HYPHENS))
        may_go_on = query.text.startswith(start) or (ANY in query.text and text[-1] in HYPHENS)
        if start and may_go_on:
            rest = stored.text_after(db, hand, image).partition(SPACE)[0]
            if query.is_in(start + rest):
                yield Find(None, image, 1.0, divided=True)


def _nearest(db: Connection, hand: str, query: Query) -> list[str]:
    """The lines whose readings hold something most like the query."""
    (ids, readings), wanted = stored.line_readings(db, hand), query.text.replace(ANY, "")
    # A line that is shorter than the text would be sought in it, and "a" would match in full.
    lines = [reading.casefold().ljust(len(wanted) + 1) for reading in readings]
    found = process.extract(wanted, lines, scorer=partial_ratio, limit=LINES)
    return [ids[index] for _, _, index in found]


def _queue(db: Connection, asked: messages.Queue) -> Findings:
    held, damaged = stored.unconfirmed(db, asked.hand, stored.doubtful_lines(db, asked.hand, LINES))
    chosen = most_instructive([each.graph for each in held], asked.count) if held else []
    return Findings([Find(*held[index][:3]) for index in chosen], damaged=damaged)


def _suspects(db: Connection, hand: Hand, asked: messages.Suspects) -> list[Find]:
    """The hand knows nothing of labels that it was never given, as when they crashed it."""
    texts, held = stored.listed_labels(db, asked.hand), hand.labels
    unlearned = outcomes.unlearned(db, asked.hand).keys()
    skipped = (unlearned & texts.keys()) - set(map(bytes.fromhex, held))
    finds = [Find(None, image, 1.0) for image in sorted(skipped)]
    for each in hand.suspects(len(held) + len(unlearned)):
        if len(finds) >= asked.count or not each.doubt:
            break
        if (image := bytes.fromhex(each.label)) not in texts:
            continue
        if image in unlearned or not bears_out(each.reading, as_written(texts[image])):
            finds.append(Find(None, image, float(each.doubt), None, each.reading))
    return finds[: asked.count]


def _alphabet(db: Connection, hand: Hand, asked: messages.Alphabet) -> list[Letter]:
    counts: Counter[str] = Counter()
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    for id, image, label, unit in stored.learned_labels(db, asked.hand):
        text = as_written(label)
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
