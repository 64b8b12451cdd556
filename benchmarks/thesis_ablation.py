"""The parts of the 2016 search. Each row keeps the changes above it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import thesis_data as data
from benchmarks.figure import Figure
from benchmarks.thesis import STRIDE
from copista.learner.engines.thesis import dictionary, graph
from copista.learner.language.prior import Expectation, nearest


def run(corpora: Path) -> Iterator[Figure]:
    train, test = data.words(corpora, "train"), data.words(corpora, "test")[::STRIDE]
    vocabulary, expectations = data.vocabulary(train), (Expectation(), data.closed(corpora))

    def row(change: str, read: Callable[[int, Expectation], str]) -> Figure:
        free, closed = (
            np.mean([read(k, expectation) != word.text for k, word in enumerate(test)])
            for expectation in expectations
        )
        return Figure(f"{change}: WER on {len(test)} words", f"{free:.1%}; closed {closed:.1%}")

    def by_dijkstra(k: int, expectation: Expectation, balance: bool) -> str:
        characters, edges, logs = scored[k]
        path, _ = graph.dijkstra(edges, np.exp(-logs.max(axis=1)), balance)
        text = "".join(characters[c] for c in logs[path].argmax(axis=1))
        return nearest(text, vocabulary, expectation) if expectation.closed else text

    def by_preset(k: int, expectation: Expectation) -> str:
        _, found = dictionary.readings(*scored[k], vocabulary, expectation)
        return found[0].text if found else ""

    def by_beam(k: int, expectation: Expectation) -> str:
        lattice, prior = dictionary.lattice_of(*scored[k], vocabulary, expectation)
        found = lattice.readings(prior, line=False)
        return found[0].text if found else ""

    thesis = data.preset(corpora)
    scored = [(thesis.characters, *thesis.score(word.ink)[1:]) for word in test]
    yield row("Plain Dijkstra, then the nearest word", partial(by_dijkstra, balance=False))
    yield row("The balance term", partial(by_dijkstra, balance=True))
    yield row("The dictionary and language model in the search (the preset)", by_preset)
    yield row("The beam search alone", by_beam)
