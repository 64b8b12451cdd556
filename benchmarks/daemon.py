"""A real daemon with default settings, and the work that benchmarks give it."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from copista.clients.client import Client
from copista.clients.files.samples import Sample, find_samples
from copista.clients.files.text import BadFile, read_lexicon
from copista.clients.scores import Scores
from copista.proto.errors import Refused
from copista.proto.folder import Folder
from copista.proto.messages import Read, Teach

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Daemon:
    state: Path
    pid: int

    def memory(self) -> int:
        """Bytes in the process tree, with each shared page counted once (PSS)."""
        root = psutil.Process(self.pid)
        return sum(each.memory_full_info().pss for each in (root, *root.children(recursive=True)))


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
    """Return once every label is learned or set aside."""
    for outcome in client.teach_many(labels(client, lessons)):
        if isinstance(outcome, Refused):
            raise outcome
    client.wait()


def score(client: Client, questions: list[Sample], closed_to: Path | None = None) -> Scores:
    name = None
    if closed_to:
        name = "benchmark"
        client.lexicon(name, read_lexicon(closed_to))
    reads = (
        Read(each.load(), each.unit, lexicon=name, closed=bool(name), **client.head())
        for each in questions
    )
    scores = Scores()
    for sample, outcome in zip(questions, client.read_many(reads), strict=True):
        if isinstance(outcome, Refused):
            raise outcome
        if outcome.confirmed:
            raise RuntimeError(f"{sample.path} was taught, so it cannot be a test")
        scores.add(sample.text, outcome.text)
    return scores
