"""Search, the queue, suspects and the alphabet, which take the model or all of a hand's traces."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from heapq import heappop, heappush
from itertools import chain, count, islice
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from copista.daemon.journal import outcomes
from copista.daemon.journal.reading import search as stored
from copista.daemon.journal.reading import sketches
from copista.daemon.journal.reading.search import Find, Findings
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text.word_edits import bears_out
from copista.learner.arrays import Doubles
from copista.learner.assistance.query import ANY, NOISE, Query
from copista.learner.assistance.queue import most_instructive
from copista.learner.assistance.search import search
from copista.learner.assistance.sketch import LANES, ceilings
from copista.learner.errors import Misfit, Unsupported
from copista.learner.hand import Hand
from copista.learner.text import GAP, SPACE, as_written, bare, graphemes
from copista.proto import limits, messages
from copista.proto.errors import Refused
from copista.proto.replies import Letter, Sample

HYPHENS = "-‐⸗¬="
QUEUE_LINES = 2_000
"""The queue chooses among so many lines: the most doubtful."""
BATCH = 128
"""How many lines' traces a search holds at a time."""


class Candidate(NamedTuple):
    """A line or a lone image in which a hit may end."""

    ceiling: float
    """No such hit has a higher confidence."""
    rank: int
    """Its place in reading order, which decides between hits that are as likely."""
    ids: list[str]
    """Its own comes last, after that of any line from which a word may go on into it."""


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
    """The best finds: all of them, or enough to give the hits that were asked for."""
    if not (query := Query(asked.query)).text:
        return Findings()
    finds = [] if asked.unconfirmed else list(_in_labels(db, asked.hand, query))
    imported = stored.imported_texts(db, asked.hand, query)
    in_files = (Find(id, b"", 1.0) for id, text in imported if query.is_in(text))
    damaged, sure = list[str](), set[str]()
    for find in chain(in_files, _in_traces(db, asked, damaged)):
        finds.append(find)
        if find.id and stored.is_unlabelled(db, asked.hand, find.id):
            sure.add(find.id)
        if len(sure) >= min(asked.offset + asked.count, limits.HITS + 1):
            break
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


def _in_traces(db: Connection, asked: messages.Search, damaged: list[str]) -> Iterator[Find]:
    """All the hits in unconfirmed ink, best first. It looks at no line before that is needed.

    Lines come in order of their ceilings, so a hit is given once no line is left that may beat it.
    """
    least = NOISE if asked.least is None else asked.least
    candidates, waiting = _candidates(db, asked, least), list[tuple[float, int, int, Find]]()
    numbers = count()
    while batch := list(islice(candidates, BATCH)):
        while waiting and waiting[0][:2] < (-batch[0].ceiling, batch[0].rank):
            yield heappop(waiting)[-1]
        for rank, find in _examine(db, asked, batch, damaged):
            if find.score >= least:
                heappush(waiting, (-find.score, rank, next(numbers), find))
    yield from (find for *_, find in sorted(waiting))


def _candidates(db: Connection, asked: messages.Search, least: float) -> Iterator[Candidate]:
    """Those that may hold a hit, highest ceiling first. What has no sketch has a ceiling of 1."""
    lone = stored.lone_reads(db, asked.hand)
    yield from (Candidate(1.0, rank - len(lone), [id]) for rank, id in enumerate(lone))
    pages = sorted(_ceilings(db, asked), key=lambda page: page[:2])
    starts = np.cumsum([0, *(len(lines) for *_, lines in pages)])
    highest = np.concatenate([[], *(lines for *_, lines in pages)])
    ranks = np.flatnonzero((highest >= least) & (highest > 0))
    for rank in map(int, ranks[np.argsort(-highest[ranks], kind="stable")]):
        page = int(np.searchsorted(starts, rank, side="right")) - 1
        number = rank - int(starts[page])
        lines = stored.page_lines(
            db, asked.hand, pages[page][1], max(number - 1, 0), 1 + (number > 0)
        )
        yield Candidate(highest[rank], rank, [id for id, block in lines if block == lines[-1][1]])


def _ceilings(db: Connection, asked: messages.Search) -> Iterator[tuple[int, str, Doubles]]:
    """Each page's position and id, and the ceilings of its lines."""
    pages = sketches.pages(db, asked.hand)
    while batch := list(islice(pages, LANES)):
        sketched = iter(ceilings(asked.query, [sketch for *_, sketch in batch if sketch]))
        for position, document, sketch in batch:
            if sketch:
                yield position, document, next(sketched)
            else:
                yield position, document, np.ones(len(stored.page_lines(db, asked.hand, document)))


def _examine(
    db: Connection, asked: messages.Search, batch: list[Candidate], damaged: list[str]
) -> Iterator[tuple[int, Find]]:
    """The hits that end in these candidates, each with its candidate's rank."""
    held, follows, ranks = list[stored.Trace](), list[bool](), dict[int, int]()
    for candidate in batch:
        traces = stored.unconfirmed(db, asked.hand, candidate.ids, damaged)
        if traces and traces[-1].id == candidate.ids[-1]:
            held += traces
            follows += [False, True][: len(traces)]
            ranks[len(held) - 1] = candidate.rank
    for hit in search(asked.query, [each.graph for each in held], follows):
        if (rank := ranks.get(hit.index + hit.divided)) is not None:
            trace, span = held[hit.index], (hit.left, hit.right)
            yield rank, Find(trace.id, trace.image, hit.confidence, span, divided=hit.divided)


def _queue(db: Connection, asked: messages.Queue) -> Findings:
    ids = stored.lone_reads(db, asked.hand) + stored.doubtful_lines(db, asked.hand, QUEUE_LINES)
    held = stored.unconfirmed(db, asked.hand, ids, damaged := list[str]())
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
