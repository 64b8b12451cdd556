"""Speed through the daemon. Against Tesseract, each side is held to one core."""

import shutil
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import pages, ten_pages
from benchmarks.daemon import copied, labels, read, serving
from benchmarks.figure import Figure
from benchmarks.peer import on_cores, seconds, tesseract, tesseract_files
from copista import Client

WORDS, SCANS = 2.2, 1.8
"""Times Tesseract's speed, on any processor. One with 8-bit dot products should do better."""
ROUNDS = 3
DURING_REFIT = 10


def reading(corpora: Path) -> Iterator[Figure]:
    words, rounds = ten_pages.test(corpora), []
    with (
        ten_pages.served(corpora, 2) as (wide, pair),
        ten_pages.served(corpora, 1) as (narrow, single),
    ):
        for _ in range(ROUNDS):  # In turns, so that other load on the machine falls on all alike.
            with wide.paused():
                times = [seconds(partial(read, single, words))]
                with narrow.paused():
                    times.append(seconds(partial(tesseract, words)))
            with narrow.paused(), on_cores(2):
                rounds.append([*times, seconds(partial(read, pair, words))])
    one, peer, two = (len(words) / statistics.median(t) for t in zip(*rounds, strict=True))
    measured = f"{one / peer:.2f} × ({one:.0f} and {peer:.0f} words/s)"
    yield Figure("Reading, against Tesseract", measured, f"≥ {WORDS}", one >= WORDS * peer)
    measured = f"{two / one:.2f} × ({two:.0f} and {one:.0f} words/s)"
    yield Figure("Reading on two cores, against one", measured, "≥ 1.85", two >= 1.85 * one)


def scans(corpora: Path) -> Iterator[Figure]:
    """Untaught, from the command's start to its end."""
    files = sorted((corpora / pages.WASHINGTON).glob("*/*.jpg"))
    folder = pages.scratch()
    for file in files:
        shutil.copy(file, folder)
    with on_cores(1):
        ours = seconds(partial(pages.transcribe, pages.scratch(), folder, "txt", "--workers", "1"))
        theirs = seconds(partial(tesseract_files, files))
    measured = (
        f"{theirs / ours:.2f} × ({ours / len(files):.1f} and {theirs / len(files):.1f} s a page)"
    )
    yield Figure(
        "Bare scans to text, against Tesseract", measured, f"≥ {SCANS}", theirs >= SCANS * ours
    )


def refit(corpora: Path) -> Iterator[Figure]:
    """Read and correct while the refit that a page of words has made due is under way."""
    words, waits = ten_pages.test(corpora), []
    with on_cores(1), serving() as daemon, Client(daemon.state) as client:
        list(client.teach_many(labels(client, ten_pages.pages(corpora)[0])))
        client.wait()
        for word in words[:DURING_REFIT]:
            start = time.perf_counter()
            client.wait(client.correct(client.read(word.load()).id, word.text).seq)
            waits.append(time.perf_counter() - start)
        left = seconds(client.settle)
    measured = f"the slowest in {max(waits) * 1000:.0f} ms, with {left:.0f} s of it left"
    work = f"{DURING_REFIT} words read and corrected during a refit"
    yield Figure(work, measured, "none waits for it", max(waits) < left)


def restart(corpora: Path) -> Iterator[Figure]:
    image = ten_pages.test(corpora)[0].load()
    with copied(ten_pages.taught(corpora).state) as state:
        start = time.perf_counter()
        with serving(state), Client(state) as client:
            client.read(image)
            took = time.perf_counter() - start
    yield Figure("Restart, ten pages in: to the first reading", f"{took:.1f} s", "≤ 5 s", took <= 5)
