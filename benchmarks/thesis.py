"""The 2016 thesis's method on Washington's words, and its three experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import msgspec
import numpy as np
from scipy import ndimage
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from benchmarks import thesis_data as data
from benchmarks.figure import Figure, error_rate
from benchmarks.thesis_data import PRESET
from copista.learner.arrays import Bytes, Floats, Ints
from copista.learner.engines.sample import Sample
from copista.learner.engines.thesis.decoding import read_word
from copista.learner.engines.thesis.model import Model
from copista.learner.engines.thesis.preprocessing import BLUR, normalised
from copista.learner.engines.thesis.roberts import features
from copista.learner.language.prior import Expectation
from copista.learner.svm.machine import Machine

TARGET = 0.1399
"""The thesis's best WER."""
CHARACTERS, FOLDS = 1_800, 3
"""Of each corpus, drawn at random for the first two experiments."""
COSTS, GAMMAS = (1.0, 3.0, 10.0), (1.0, 2.0, 4.0)
CURVE = (50, 100, 200, 400, 800, 1_200)
GRAPHS = ((4, 2, 16, 1), (3, 3, 21, 1), (6, 1, 11, 1), (4, 2, 9, 1), (4, 4, 16, 1), (4, 2, 16, 2))
"""w, minf, maxf and Δ."""
STRIDE = 5
"""Comparisons of methods read every so many of the test words."""
GRAPH_STRIDE = 4
"""The graphs are compared on every so many of the held-out words."""


def word_errors(
    model: Model, taught: Sequence[Sample], questions: Sequence[Sample], expectation: Expectation
) -> float:
    vocabulary = data.vocabulary(taught)
    return data.wer(lambda ink: read_word(model, ink, vocabulary, expectation).text, questions)


def words(corpora: Path) -> Iterator[Figure]:
    train, test = data.words(corpora, "train"), data.words(corpora, "test")
    rate = word_errors(data.preset(corpora), train, test, data.closed(corpora))
    work = f"Thesis preset: WER on {len(test)} words, closed lexicon"
    yield Figure(work, f"{rate:.2%}", f"≤ {TARGET:.2%}", rate <= TARGET)


def online(corpora: Path) -> Iterator[Figure]:
    """One online pass against the batch SVM: C and γ, and then the blocks and bins."""
    thesis = PRESET.thesis
    for name in ("notary", "Washington"):
        x, y = _described(corpora, name, thesis.blocks, thesis.bins)
        grid = {point: _cross_validated(x, y, *point) for point in product(COSTS, GAMMAS)}
        for (C, gamma), (ours, batch) in grid.items():
            yield Figure(f"{name}: C = {C:g}, γ = {gamma:g}", f"{ours:.1f}%; batch {batch:.1f}%")
        ours, batch = np.max(list(grid.values()), axis=0)
        measured = f"{ours:.2f}%; batch {batch:.2f}%"
        yield Figure(f"{name}: best of the grid", measured, "within 1", bool(ours >= batch - 1))
        for blocks, bins in product((3, 5), (16, 32)):
            x, y = _described(corpora, name, blocks, bins)
            ours, batch = _cross_validated(x, y, PRESET.C, thesis.gamma)
            work = f"{name}: {blocks}×{blocks} blocks, {bins} bins"
            yield Figure(work, f"{ours:.1f}%; batch {batch:.1f}%")


def curve(corpora: Path) -> Iterator[Figure]:
    thesis = PRESET.thesis
    for name in ("notary", "Washington"):
        x, y = _described(corpora, name, thesis.blocks, thesis.bins)
        accuracies = [
            list(_learning(x, y, *fold, PRESET.C, thesis.gamma, CURVE)) for fold in _folds(len(y))
        ]
        work = f"{name}: accuracy after {', '.join(map(str, CURVE))} characters"
        yield Figure(work, ", ".join(f"{mean:.1f}%" for mean in np.mean(accuracies, axis=0)))


def graph(corpora: Path) -> Iterator[Figure]:
    train, held = data.split(corpora)
    model, questions = Model.fit(train, PRESET, data.idle), held[::GRAPH_STRIDE]
    for w, minf, maxf, delta in GRAPHS:
        settings = msgspec.structs.replace(model.settings, w=w, minf=minf, maxf=maxf, delta=delta)
        rate = word_errors(
            replace(model, settings=settings), train, questions, data.closed(corpora)
        )
        work = f"w = {w}, minf = {minf}, maxf = {maxf}, Δ = {delta}"
        yield error_rate(f"{work}: closed WER on {len(questions)} held-out words", rate)


@cache
def _described(corpora: Path, name: str, blocks: int, bins: int) -> tuple[Floats, Ints]:
    rng = np.random.default_rng(0)
    if name == "notary":
        notary = np.load(corpora / "notary-characters.npz")
        chosen = rng.permutation(len(notary["y_train"]))[:CHARACTERS]
        images = [_ink(grey) for grey in notary["X_train"][chosen]]
        labels = notary["y_train"][chosen]
    else:
        cuts = data.characters(corpora)
        lower = [cut for cut in cuts if cut.text.islower()]  # As in the thesis.
        drawn = [lower[k] for k in rng.permutation(len(lower))[:CHARACTERS]]
        geometry = data.preset(corpora).geometry
        images = [normalised(cut.ink, geometry, 1)[0] for cut in drawn]
        labels = [cut.text for cut in drawn]
    vectors = [features(image, np.array([[0, len(image[0])]]), blocks, bins) for image in images]
    return np.vstack(vectors), np.unique(labels, return_inverse=True)[1]


def _ink(grey: Bytes) -> Floats:
    return ndimage.gaussian_filter(1 - grey / np.float32(255), BLUR)


def _folds(size: int) -> list[tuple[Ints, Ints]]:
    every = np.arange(size)
    return [(every[every % FOLDS != k], every[k::FOLDS]) for k in range(FOLDS)]


def _learning(
    x: Floats, y: Ints, train: Ints, test: Ints, C: float, gamma: float, stages: Sequence[int]
) -> Iterator[float]:
    """The accuracy, in percent, at each stage of one pass."""
    machine = Machine(x.shape[1], C, gamma)
    for rows in np.split(train, stages)[:-1]:
        machine.learn(x[rows], y[rows], rows)
        guesses = machine.classes[machine.probabilities(x[test]).argmax(axis=1)]
        yield 100 * float(np.mean(guesses == y[test]))


def _cross_validated(x: Floats, y: Ints, C: float, gamma: float) -> tuple[float, float]:
    """The accuracy of the online SVM and of scikit-learn's, in percent."""
    ours, batch = [], []
    kernel = rbf_kernel(x, gamma=gamma)  # libsvm is many times slower at finding it.
    for train, test in _folds(len(y)):
        ours += _learning(x, y, train, test, C, gamma, [len(train)])
        peer = SVC(C=C, kernel="precomputed").fit(kernel[np.ix_(train, train)], y[train])
        batch.append(100 * peer.score(kernel[np.ix_(test, train)], y[test]))
    return float(np.mean(ours)), float(np.mean(batch))
