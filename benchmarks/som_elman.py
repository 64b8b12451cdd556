"""Ten IAM words by writers who were not taught: the 2011 method, its variants and its rivals."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.figure import Figure
from benchmarks.som_elman_baselines import Trial
from copista.clients.workflows.evaluate.findings import calibration_error
from copista.learner.arrays import Bytes
from copista.learner.hand import Hand
from copista.learner.imaging.decoding import pixels
from copista.learner.imaging.ink import find_ink
from copista.learner.settings import Settings

SEEDS = range(5)
PUBLISHED = 0.782

Words = list[tuple[Bytes, str]]


def run(corpora: Path) -> Iterator[Figure]:
    train, test = (words(corpora / "iam-ten-words" / half) for half in ("train", "test"))
    yield from engine(train, test)
    yield from baselines(train, test)
    yield from default_reader(train, test)


def words(folder: Path) -> Words:
    with (folder / "labels.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [(pixels((folder / row["image"]).read_bytes()), row["text"]) for row in rows]


def engine(train: Words, test: Words) -> Iterator[Figure]:
    runs = [_claims(Settings(engine="som-elman", seed=seed), train, test) for seed in SEEDS]
    scores = [float(np.mean([right for _, right in claims])) for claims in runs]
    met = bool(np.mean(scores) >= PUBLISHED)
    yield Figure("Ten words: `som-elman`", _spread(scores), f"≥ {PUBLISHED:.1%}", met)
    error = np.mean([calibration_error(claims) for claims in runs])
    yield Figure("Ten words: `som-elman`, calibration error", f"{error:.3f}")


def baselines(train: Words, test: Words) -> Iterator[Figure]:
    inks = [ink.pixels for grey, _ in train + test if (ink := find_ink(grey))]
    if len(inks) < len(train + test):
        raise ValueError("an image of iam-ten-words is blank; fetch the corpus again")
    _, truth = np.unique([text for _, text in train + test], return_inverse=True)
    taught, asked = np.split(truth, [len(train)])
    voted, alone = defaultdict(list), defaultdict(list)
    for seed in SEEDS:
        for name, method in Trial(inks, taught, seed).methods().items():
            chances = method()
            voted[name].append(np.mean(chances.mean(axis=1).argmax(axis=1) == asked))
            alone[name].append(np.mean(chances[:, 0].argmax(axis=1) == asked))
    for name, scores in voted.items():
        measured = f"{_spread(scores)}; {np.mean(alone[name]):.1%} with no vote of copies"
        yield Figure(f"Ten words: {name}", measured)


def default_reader(train: Words, test: Words) -> Iterator[Figure]:
    accuracy = np.mean([right for _, right in _claims(Settings(), train, test)])
    yield Figure("Ten words: the default reader, closed", f"{accuracy:.1%}")


def _claims(settings: Settings, train: Words, test: Words) -> list[tuple[float, bool]]:
    """Teach one label at a time; then each reading's confidence, and whether it is right."""
    hand = Hand(settings)
    hand.deferring = True
    for k in np.random.default_rng(settings.seed).permutation(len(train)):
        hand.learn(*train[k])
    hand.settle()
    readings = [(hand.read(grey, closed=True), text) for grey, text in test]
    return [(reading.confidence, reading.text == text) for reading, text in readings]


def _spread(scores: Sequence[float]) -> str:
    return f"{np.mean(scores):.1%} ± {100 * np.std(scores, ddof=1):.1f}"
