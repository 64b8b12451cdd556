"""Reading speed on one core, against Tesseract's on the same words in the same run."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from benchmarks.daemon import samples, score, serving, teach
from benchmarks.figure import Figure
from copista import Client
from copista.clients.files.samples import Sample

ROUNDS = 3
LEAST_RATIO = 0.2


def run(corpora: Path) -> Iterator[Figure]:
    if not shutil.which("tesseract"):
        raise SystemExit("the speed benchmark needs Tesseract: apt-get install tesseract-ocr")
    train, test = (samples(corpora / "washington/words" / half) for half in ("train", "test"))
    with _one_core(), serving() as daemon, Client(daemon.state) as client:
        teach(client, train)
        # In turns, so that other load on the machine falls on both alike.
        rounds = [
            (_seconds(lambda: score(client, test)), _seconds(lambda: _tesseract(test)))
            for _ in range(ROUNDS)
        ]
    ours, theirs = (len(test) / statistics.median(times) for times in zip(*rounds, strict=True))
    yield Figure(
        "Reading on one core, against Tesseract",
        f"{ours / theirs:.2f}× ({ours:.0f} and {theirs:.0f} words/s)",
        f"≥ {LEAST_RATIO}×",
        ours / theirs >= LEAST_RATIO,
    )


@contextmanager
def _one_core() -> Iterator[None]:
    """Confine this thread, and every thread and process that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _tesseract(words: list[Sample]) -> None:
    """One process reads every word, so that it loads its model once."""
    with NamedTemporaryFile("w", suffix=".txt") as listing:
        listing.writelines(f"{word.path}\n" for word in words)
        listing.flush()
        subprocess.run(
            ["tesseract", listing.name, "stdout", "--psm", "8"],
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            capture_output=True,
            check=True,
        )


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
