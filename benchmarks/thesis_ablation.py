"""From the 2016 thesis to the default reader. Each row keeps the changes above it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from benchmarks import thesis_data as data
from benchmarks.figure import Figure
from benchmarks.thesis import PRESET, STRIDE, model_of
from copista.learner.arrays import Bytes, Floats, Ints
from copista.learner.engine import Expectation
from copista.learner.features.gradients import describe
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import FRAME, straighten
from copista.learner.reading.confidence import Calibration
from copista.learner.reading.decoder import Decoder
from copista.learner.reading.graph import REJECT, edges_of, rejects
from copista.learner.svm.machine import Machine
from copista.learner.thesis import dictionary, graph, roberts
from copista.learner.thesis.model import LEAST_PROBABILITY
from copista.learner.thesis.preprocessing import BLUR

REJECTS = 1.0
"""Edges drawn as rejects for each character."""

Scored = tuple[tuple[str, ...], Ints, Floats]
"""A word's classes, its edges, and their log probabilities."""
Describe = Callable[[Bytes, Ints], Floats]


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
        return dictionary.nearest(text, vocabulary, expectation) if expectation.closed else text

    def by_preset(k: int, expectation: Expectation) -> str:
        _, found = dictionary.readings(*scored[k], vocabulary, expectation)
        return found[0].text if found else ""

    def by_beam(k: int, expectation: Expectation) -> str:
        lattice, prior = dictionary.lattice_of(*scored[k], vocabulary, expectation)
        found = lattice.readings(prior, line=False)
        return found[0].text if found else ""

    def by_default(k: int, expectation: Expectation) -> str:
        decoder = Decoder(data.default_model(corpora), Calibration(), vocabulary, expectation)
        return decoder.read(test[k].ink, "word").transcription.text

    thesis = model_of(corpora, len(train))
    scored = [(thesis.characters, *thesis.score(word.ink)[1:]) for word in test]
    yield row("Plain Dijkstra, then the nearest word", partial(by_dijkstra, balance=False))
    yield row("The balance term", partial(by_dijkstra, balance=True))
    yield row("The dictionary and language model in the search (the preset)", by_preset)
    yield row("The beam search alone", by_beam)
    for change, variant in (
        ("The default strip and its graph", _Variant(_roberts, PRESET.thesis.gamma, 0.0)),
        ("A reject class", _Variant(_roberts, PRESET.thesis.gamma, REJECTS)),
        ("The default gradient features", _Variant(describe, None, REJECTS)),
    ):
        score = variant.fit(corpora)
        scored = [score(word.ink) for word in test]
        yield row(change, by_beam)
    yield row("The network, with its hard rejects and distortions (the default)", by_default)


@dataclass(frozen=True)
class _Variant:
    """An SVM over the default reader's strips."""

    describe: Describe
    gamma: float | None
    """With none, the inverse of the features' total variance."""
    rejects: float

    def fit(self, corpora: Path) -> Callable[[Ink], Scored]:
        default, rng = data.default_model(corpora), np.random.default_rng(0)
        vectors, classes = [], []
        for _, word in data.aligned(corpora):
            edges = edges_of(word.frames)
            wrong = rng.permutation(rejects(edges, word.cuts))[: int(self.rejects * len(word.cuts))]
            vectors.append(self.describe(word.pixels, np.vstack((word.cuts, edges[wrong])) * FRAME))
            classes += [*word.classes, *[REJECT] * len(wrong)]
        x = np.vstack(vectors)
        gamma = self.gamma or 1 / x.var(axis=0).sum()
        machine = Machine(x.shape[1], PRESET.C, gamma, PRESET.support_vectors)
        machine.learn(x, np.array(classes), np.arange(len(x)))

        def score(ink: Ink) -> Scored:
            strip = straighten(ink, default.geometry)
            edges = edges_of(strip.frames)
            chances = machine.probabilities(self.describe(strip.pixels, edges * FRAME))
            logs = np.full((len(edges), len(default.characters)), -np.inf, np.float32)
            logs[:, machine.classes] = np.log(np.maximum(chances, LEAST_PROBABILITY))
            return default.characters, edges, logs

        return score


def _roberts(pixels: Bytes, spans: Ints) -> Floats:
    image = ndimage.gaussian_filter(pixels / np.float32(255), BLUR)
    return roberts.features(image, spans, PRESET.thesis.blocks, PRESET.thesis.bins)
