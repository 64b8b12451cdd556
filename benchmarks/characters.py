"""Reading words and lines after lone characters."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import ten_pages
from benchmarks.daemon import labels, samples, score, serving, teach
from benchmarks.figure import Figure, error_rate
from benchmarks.lines import each_corpus, lines_of, pages_of, scored, shares
from copista import Client, Hand
from copista.clients.client import Publisher, Subscriber
from copista.clients.inputs.samples import Sample
from copista.learner.arrays import Bytes
from copista.learner.imaging.decoding import decode
from copista.learner.scores import Scores
from copista.proto import wire

FEW = 300
SIDE = 50
"""Of crops that are all scaled to one size."""
CUT, SURE = 1_500, 0.5
"""So many characters are cut from lines, where the starting hand finds them this surely."""
PATIENCE_SECONDS = 300


def stream(corpora: Path) -> Iterator[Figure]:
    test, characters = ten_pages.test(corpora), _characters(corpora)
    with serving() as daemon, Client(daemon.state) as client, Client(daemon.state, "few") as few:
        _publish(client, characters)
        alone = score(client, test).wer
        yield error_rate("Characters alone: WER", alone, 0.065)
        plain = score(client, test, language="none").wer
        yield error_rate("Characters alone: WER, with no language", plain, 0.09)
        teach(few, characters[:FEW])
        rate = score(few, test).wer
        yield Figure(f"{FEW} characters: WER", shares(rate), "no better than all", rate >= alone)


def added(corpora: Path) -> Iterator[Figure]:
    with ten_pages.served(corpora) as (_, client):
        before = score(client, test := ten_pages.test(corpora)).wer
        teach(client, _characters(corpora))
        yield error_rate("Ten pages, then characters: WER", score(client, test).wer, before + 0.005)


def scaled(corpora: Path) -> Iterator[Figure]:
    crops = ((Image.fromarray(decode(each.load())), each.text) for each in _characters(corpora))
    hand = _taught([(np.asarray(crop.resize((SIDE, SIDE))), text) for crop, text in crops])
    scores = Scores()
    for word in ten_pages.test(corpora):
        scores.add(word.text, hand.read(word.load()).text)
    yield error_rate(f"Characters scaled to {SIDE} × {SIDE}: WER", scores.wer)


def other_corpora(corpora: Path) -> Iterator[Figure]:
    """The crops are model-labelled: the starting hand cuts the training lines by their text."""
    for name, corpus in list(each_corpus(corpora))[1:]:
        crops, test = list(islice(_cut(corpus / "train"), CUT)), pages_of(corpus / "test")
        before, after = (scored(hand, test).cer for hand in (Hand(), _taught(crops)))
        work = f"{name}: CER untaught; after {len(crops):,} lone characters"
        yield Figure(work, shares(before, after), "at most 0.3 more", after <= before + 0.003)


def _cut(folder: Path) -> Iterator[tuple[Bytes, str]]:
    hand = Hand()
    for grey, text in lines_of(folder):
        for each in hand.read(grey, "line", expect=text).characters:
            x0, y0, x1, y1 = each.box
            if each.text.strip() and each.confidence > SURE:
                yield np.pad(grey[y0:y1, x0:x1], 4, "maximum"), each.text


def _characters(corpora: Path) -> list[Sample]:
    return samples(corpora / "washington/characters", characters=True)


def _taught(crops: list[tuple[Bytes, str]]) -> Hand:
    hand = Hand()
    hand.hurry()
    for crop, text in crops:
        hand.learn(crop, text, "character")
    hand.settle()
    return hand


def _publish(client: Client, lessons: list[Sample]) -> None:
    """Put labels on the stream, and return when each has had its outcome."""
    state = client.folder.path
    topics = [wire.topic(kind, client.hand) for kind in ("learned", "rejected")]
    with Subscriber(state, *topics) as events, Publisher(state) as stream:
        awaited = set()
        for label in labels(client, lessons):
            stream.publish(label)
            awaited.add(label.id)
        while awaited:
            if not (event := events.receive(PATIENCE_SECONDS)):
                raise RuntimeError(f"{len(awaited)} labels on the stream had no outcome")
            awaited.discard(event["id"])
    client.settle()
