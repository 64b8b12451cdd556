"""A real daemon with default settings, and the work that benchmarks give it."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.samples import Sample, find_samples
from copista.clients.inputs.text import read_lexicon
from copista.learner.scores import Scores
from copista.proto.errors import Refused
from copista.proto.folder import Folder
from copista.proto.messages import Read, Teach
from copista.proto.replies import Transcription

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Daemon:
    state: Path
    pid: int

    def processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.pid)
        return [root, *root.children(recursive=True)]

    def memory(self) -> int:
        """Bytes in the process tree, with each shared page counted once (PSS)."""
        return sum(each.memory_full_info().pss for each in self.processes())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """An idle daemon reads its words again, which would slow whatever else is being timed."""
        tree = self.processes()
        for each in tree:
            each.suspend()
        try:
            yield
        finally:
            for each in tree:
                each.resume()


@contextmanager
def serving(folder: Path | None = None) -> Iterator[Daemon]:
    """A daemon on `folder`, or on a new one that goes with it."""
    with TemporaryDirectory(prefix="copista-") as fresh:
        state = str(folder or fresh)
        command = [sys.executable, "-m", "copista.clients.cli", "serve", "--state", state]
        with subprocess.Popen(command) as process:
            try:
                while not Folder(state).is_served():
                    if process.poll() is not None:
                        raise RuntimeError("the daemon ended as it started")
                    time.sleep(POLL_SECONDS)
                yield Daemon(Path(state), process.pid)
            finally:
                process.terminate()


@contextmanager
def copied(state: Path) -> Iterator[Path]:
    """A copy of a state folder, so that no benchmark sees another's changes."""
    with TemporaryDirectory(prefix="copista-") as copy:
        shutil.copytree(state, copy, ignore=shutil.ignore_patterns("*.sock"), dirs_exist_ok=True)
        yield Path(copy)


def samples(folder: Path, *, characters: bool = False) -> list[Sample]:
    """A corpus, whole: a figure on part of one would mislead."""
    found = []
    for sample in find_samples([folder], characters=characters):
        if isinstance(sample, BadFile):
            raise sample
        found.append(sample)
    return found


def labels(client: Client, lessons: list[Sample]) -> Iterator[Teach]:
    return (Teach(each.load(), each.text, each.unit, **client.head()) for each in lessons)


def teach(client: Client, lessons: list[Sample]) -> None:
    learn(client, labels(client, lessons))


def learn(client: Client, messages: Iterable[Teach]) -> None:
    """Return once every label is learned or set aside, and the hand has settled."""
    for outcome in client.teach_many(messages):
        if isinstance(outcome, Refused):
            raise outcome
    client.settle()


def read(client: Client, questions: list[Sample], **options: Any) -> list[Transcription]:
    reads = (Read(each.load(), each.unit, **options, **client.head()) for each in questions)
    readings = []
    for sample, outcome in zip(questions, client.read_many(reads), strict=True):
        if isinstance(outcome, Refused):
            raise outcome
        if outcome.confirmed:
            raise RuntimeError(f"{sample.path} was taught, so it cannot be a test")
        readings.append(outcome)
    return readings


def score(
    client: Client,
    questions: list[Sample],
    closed_to: Path | None = None,
    language: str | None = None,
) -> Scores:
    name = None
    if closed_to:
        name = "benchmark"
        client.lexicon(name, read_lexicon(closed_to))
    readings = read(client, questions, lexicon=name, closed=bool(name), language=language)
    scores = Scores()
    for sample, reading in zip(questions, readings, strict=True):
        scores.add(sample.text, reading.text)
    return scores
