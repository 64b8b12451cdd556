"""What a person waits for: a label, the lines after it, ten pages, an upgrade and a first page."""

import os
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks import pages, ten_pages
from benchmarks.daemon import copied, serving, teach
from benchmarks.figure import Figure, ratio
from benchmarks.peer import on_cores, seconds, tesseract
from copista import Client
from copista.daemon.journal.storage.opening import read_journal

LABELS = 1_500
NEXT_LINES = 3
TYPING_SECONDS = 3.0
"""Between two corrections, so that each finds the daemon at rest."""
POLL_SECONDS = 0.005
RUNS = 5

_READ_AT = "SELECT learned FROM traces WHERE hand = 'default' AND id = ?"


def labels(corpora: Path) -> Iterator[Figure]:
    """One label at a time from an untaught hand, while its refits run beside them."""
    words, waits = ten_pages.train(corpora)[:LABELS], []
    with on_cores(1):
        peer = seconds(partial(tesseract, words)) / len(words)
    with on_cores(2), serving() as daemon, Client(daemon.state) as client:
        client.read(words[0].load())  # Starting and compiling are not learning.
        for word in words:
            image, start = word.load(), time.perf_counter()
            client.wait(client.teach(image, word.text).seq)
            waits.append(time.perf_counter() - start)
    median = statistics.median(waits)
    work = f"The slowest of {len(waits):,} labels, acknowledged and learned, over the median"
    yield ratio(work, max(waits), median, 40)
    yield ratio("The median label, over Tesseract's time a word", median, peer, 2)


def next_lines(corpora: Path) -> Iterator[Figure]:
    """One word is corrected in every other line of a test page, after ten pages were taught.

    A text that stays the same has no event, so each line's reading is watched in the journal.
    """
    corpus, waits = corpora / pages.WASHINGTON, []
    with (
        copied(pages.taught(corpus, None)) as state,
        on_cores(1),
        serving(state),
        Client(state) as client,
        closing(read_journal(state)) as db,
    ):
        document = client.document(min((corpus / "test").glob("*.jpg"))).document
        blocks = client.layout(document, current=True).blocks
        lines = [line for block in blocks for line in block.lines]
        for number, line in list(enumerate(lines))[:-NEXT_LINES:2]:
            if not line.words:
                continue
            ids = [each.id for each in lines[number + 1 :][:NEXT_LINES]]
            time.sleep(TYPING_SECONDS)
            start = time.perf_counter()
            seq = client.correct(line.words[0].id, line.words[0].text).seq
            while min(db.execute(_READ_AT, (id,)).fetchone()[0] for id in ids) < seq:
                time.sleep(POLL_SECONDS)
            waits.append(time.perf_counter() - start)
    median = statistics.median(waits)
    measured = f"{median:.2f} s, and at most {max(waits):.2f} s, in {len(waits)} corrections"
    work = f"From sending a correction until the next {NEXT_LINES} lines are read again"
    yield Figure(work, measured, "≤ 0.32 s", median <= 0.32)


def first_page(corpora: Path) -> Iterator[Figure]:
    """The whole `transcribe` command for one bare scan, on two cores."""
    corpus, folder = corpora / pages.WASHINGTON, pages.scratch()
    shutil.copy(min((corpus / "test").glob("*.jpg")), folder)

    def run(state: Path) -> float:
        return seconds(partial(pages.transcribe, state, folder, "page"))

    with on_cores(2):
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(pages.scratch())):
            first, *later = (run(pages.scratch()) for _ in range(1 + RUNS))
        taught = [run(pages.taught(corpus, None)) for _ in range(RUNS)]
    for hand, times in (("untaught", later), ("ten pages in", taught)):
        median = statistics.median(times)
        yield Figure(f"One page transcribed, {hand}", f"{median:.1f} s", "≤ 2 s", median <= 2)
    work = "The first page after installing, over a later one"
    yield ratio(work, first, statistics.median(later), 6)


def teaching(corpora: Path) -> Iterator[Figure]:
    """Then a daemon that finds no model of its version rebuilds the hand, as after an upgrade."""
    words = ten_pages.train(corpora)
    with on_cores(1), TemporaryDirectory(prefix="copista-") as state:
        peer = seconds(partial(tesseract, words))
        with serving(Path(state)), Client(state) as client:
            client.read(words[0].load())
            taught = seconds(partial(teach, client, words))
        yield ratio("Teaching ten pages until settled, over Tesseract on them", taught, peer, 3.8)
        shutil.rmtree(Path(state, "models"))
        with serving(Path(state)), Client(state) as client:
            settling = seconds(client.settle)  # Unlike the teaching, it includes the start.
    yield ratio("Settling after an upgrade, over teaching the same labels", settling, taught, 0.6)
