"""What the desk saves a transcriber on Washington: completion, the queue, search and suspects.

`benchmarks.transcriber` says how keystrokes are counted. No read names a lexicon.
"""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks import ten_pages, transcriber
from benchmarks.daemon import learn, score, serving, teach
from benchmarks.distortion import distort
from benchmarks.figure import Figure
from benchmarks.peer import seconds
from copista import Client
from copista.clients.inputs.samples import Sample
from copista.learner.text import bare
from copista.proto.errors import Refused
from copista.proto.messages import Read, Teach

CHOSEN = 300
BATCH = 10
REFRESH_AT = (0, 20, 60, 120, 200)
"""At so many labels every unlabelled word is read afresh, as it would be while a person works."""
QUERY_LETTERS = 4
HITS = 1_000
"""The most that a search gives, so that labelled words leave room for the test words."""
HELD_WORDS = 25_000
TIMED_QUERIES = 20
SWAPPED_SHARE, SUSPECT_SHARE = 0.02, 0.05


def keystrokes(corpora: Path) -> Iterator[Figure]:
    with transcriber.resumed(corpora) as client:
        last = transcriber.transcribe(client, ten_pages.test(corpora))
    whole = transcriber.first_pages(corpora)[1] + last
    for pages, effort in (("all 13 pages", whole), ("the last three", last)):
        work, keys = f"Keys and clicks, against typing it all: {pages}", effort.keys
        share = (keys + effort.accepting) / effort.unaided
        parts = f"{keys:,} to mend and {effort.accepting:,} to accept, of {effort.unaided:,}"
        measured = f"{share:.1%} ({parts})"
        yield (
            Figure(work, measured, "≤ 6%", share <= 0.06)
            if effort is last
            else Figure(work, measured)
        )


def queue(corpora: Path) -> Iterator[Figure]:
    train, test = ten_pages.train(corpora), ten_pages.test(corpora)
    with serving() as daemon, Client(daemon.state) as client:
        _follow_queue(client, _by_id(train))
        chosen = score(client, test)
    with serving() as daemon, Client(daemon.state) as client:
        teach(client, train[:CHOSEN])
        in_order = score(client, test)
    work = f"{CHOSEN} labels from the queue, against as many in reading order"
    for name, ours, plain in (("WER", chosen.wer, in_order.wer), ("CER", chosen.cer, in_order.cer)):
        measured = f"{ours:.1%} and {plain:.1%}"
        yield Figure(f"{work}: {name}", measured, "a tenth fewer", ours <= 0.9 * plain)


def search(corpora: Path) -> Iterator[Figure]:
    """Only the test words are ranked. One that is not among the hits has a precision of 0."""
    words, precisions = _by_id(ten_pages.test(corpora)), {}
    with ten_pages.served(corpora) as (_, client):
        _hold(client, _reads(client, words))
        for query, relevant in _queries(words).items():
            hits = (hit.id for hit in client.search(query, HITS, least=0) if hit.id in words)
            precisions[query] = average_precision(dict.fromkeys(hits), relevant)
    mean, work = statistics.mean(precisions.values()), "Search: mean average precision"
    yield Figure(work, f"{mean:.1%} ({len(precisions)} queries)", "≥ 97%", mean >= 0.97)
    taught = {bare(word.text) for word in ten_pages.train(corpora)}
    if new := [precision for query, precision in precisions.items() if query not in taught]:
        yield Figure(f"{work}, never taught", f"{statistics.mean(new):.1%} ({len(new)} queries)")


def search_time(corpora: Path) -> Iterator[Figure]:
    """Beside the ten pages of labels, the daemon reads and holds distorted copies of test words."""
    test, random = ten_pages.test(corpora), Random(0)
    first, *queries = random.sample(sorted(_queries(_by_id(test))), 1 + TIMED_QUERIES)
    images = islice(cycle(word.load() for word in test), HELD_WORDS - len(ten_pages.train(corpora)))
    with ten_pages.served(corpora) as (_, client):
        _hold(client, (Read(distort(each, random), keep=True, **client.head()) for each in images))
        cold = seconds(partial(client.search, first))
        times = [seconds(partial(client.search, query)) for query in queries]
    work = f"Search over {HELD_WORDS:,} words"
    measured = f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"
    yield Figure(work, measured, "< 1 s", max(times) < 1)
    yield Figure(f"{work}: the daemon's first", f"{cold:.2f} s")


def suspects(corpora: Path) -> Iterator[Figure]:
    """A swapped label that the hand refuses counts as found, since its author is told."""
    words = _by_id(ten_pages.train(corpora))
    swapped = _swapped(words, Random(0))
    with serving() as daemon, Client(daemon.state) as client:
        lessons = (words | swapped).items()
        learn(client, (Teach(w.load(), w.text, w.unit, **client.head(id)) for id, w in lessons))
        refused = {entry.id for entry in client.wait(since=0)}
        ranked = [each.label for each in client.suspects(round(SUSPECT_SHARE * len(words)))]
    found = swapped.keys() & {*refused, *ranked}
    share, work = len(found) / len(swapped), "Swapped labels among the 5% most suspect"
    measured = f"{share:.1%} ({len(found)} of {len(swapped)}; {len(found & refused)} were refused)"
    yield Figure(work, measured, "≥ 90%", share >= 0.9)
    yield Figure("Right labels that the hand refused", str(len(refused - found)))


def average_precision(ranking: Iterable[str], relevant: set[str]) -> float:
    """The mean, over the relevant items, of the precision at each one's rank.

    >>> average_precision("axyb", {"a", "b", "c"})
    0.5
    """
    ranks = [rank for rank, item in enumerate(ranking, 1) if item in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)


def _by_id(words: list[Sample]) -> dict[str, Sample]:
    return {word.path.stem: word for word in words}


def _reads(client: Client, words: dict[str, Sample]) -> Iterator[Read]:
    return (Read(w.load(), w.unit, keep=True, **client.head(id)) for id, w in words.items())


def _hold(client: Client, reads: Iterable[Read]) -> None:
    for outcome in client.read_many(reads):
        if isinstance(outcome, Refused):
            raise outcome


def _follow_queue(client: Client, unlabelled: dict[str, Sample]) -> None:
    for labelled in range(0, CHOSEN, BATCH):
        if labelled in REFRESH_AT:
            _hold(client, _reads(client, unlabelled))
        batch = client.queue(BATCH)
        if len(batch) != BATCH:
            raise RuntimeError(f"the queue gave {len(batch)} words, and {BATCH} were asked for")
        for word in batch:
            client.correct(word.id, unlabelled.pop(word.id).text)
        client.wait()
    client.settle()


def _queries(words: dict[str, Sample]) -> dict[str, set[str]]:
    """Each distinct word that is long enough, without case or punctuation, and where it stands."""
    places = defaultdict(set)
    for id, word in words.items():
        if sum(map(str.isalpha, query := bare(word.text))) >= QUERY_LETTERS:
            places[query].add(id)
    return places


def _swapped(words: dict[str, Sample], random: Random) -> dict[str, Sample]:
    """Pairs of words, drawn at random, that differ in their labels and have exchanged them."""
    order, swapped = iter(random.sample(list(words), len(words))), dict[str, Sample]()
    while len(swapped) < round(SWAPPED_SHARE * len(words)):
        one, other = next(order), next(order)
        if words[one].text != words[other].text:
            swapped[one] = replace(words[one], text=words[other].text)
            swapped[other] = replace(words[other], text=words[one].text)
    return swapped
