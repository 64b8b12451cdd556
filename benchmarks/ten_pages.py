"""The hand that has learned ten pages of Washington's words. It is taught once a run."""

import atexit
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.daemon import Daemon, copied, read, samples, score, serving, teach
from benchmarks.peer import on_cores
from copista import Client
from copista.clients.inputs.samples import Sample
from copista.clients.workflows.evaluate.findings import calibration_error
from copista.learner.scores import Scores

STAGES = (0, 1, 2, 10)
"""After so many pages the test words are read."""


@dataclass(frozen=True)
class Stage:
    pages: int
    words: int
    scores: Scores
    plain: Scores
    """With no language."""
    calibration: float


@dataclass(frozen=True)
class Taught:
    state: Path
    memory: int
    stages: list[Stage]


def train(corpora: Path) -> list[Sample]:
    return samples(corpora / "washington/words/train")


def test(corpora: Path) -> list[Sample]:
    return samples(corpora / "washington/words/test")


def pages(corpora: Path) -> list[list[Sample]]:
    return [list(page) for _, page in groupby(train(corpora), page_of)]


def page_of(word: Sample) -> str:
    return word.path.name.split("-")[0]


@cache
def taught(corpora: Path) -> Taught:
    state = Path(mkdtemp(prefix="copista-"))
    atexit.register(shutil.rmtree, state)
    questions, stages, words = test(corpora), [], 0
    with on_cores(1), serving(state) as daemon, Client(state) as client:
        for done, number in pairwise((0, *STAGES)):
            lessons = [word for page in pages(corpora)[done:number] for word in page]
            teach(client, lessons)
            words += len(lessons)
            scores, claims = Scores(), []
            for word, reading in zip(questions, read(client, questions), strict=True):
                scores.add(word.text, reading.text)
                claims.append((reading.confidence, reading.text == word.text))
            plain = score(client, questions, language="none")
            stages.append(Stage(number, words, scores, plain, calibration_error(claims)))
            print(f"page {number}: {words} words taught", file=sys.stderr)
        return Taught(state, daemon.memory(), stages)


@contextmanager
def served(corpora: Path, cores: int = 1) -> Iterator[tuple[Daemon, Client]]:
    """A daemon on a copy, with its model loaded. It shares its cores with the caller."""
    with (
        copied(taught(corpora).state) as state,
        on_cores(cores),
        serving(state) as daemon,
        Client(state) as client,
    ):
        client.read(test(corpora)[0].load())
        yield daemon, client
