"""What a person waits for: a label, ten pages of them, and an upgrade."""

import shutil
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import ten_pages
from benchmarks.daemon import serving, teach
from benchmarks.figure import Figure, ratio
from benchmarks.peer import on_cores, seconds, tesseract
from copista import Client

LABELS = 1_500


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


def teaching(corpora: Path) -> Iterator[Figure]:
    """Then a daemon that finds no model of its version rebuilds the hand, as after an upgrade."""
    words = ten_pages.train(corpora)
    with on_cores(1), TemporaryDirectory(prefix="copista-") as state:
        peer = seconds(partial(tesseract, words))
        with serving(Path(state)), Client(state) as client:
            client.read(words[0].load())
            taught = seconds(partial(teach, client, words))
        yield ratio("Teaching ten pages until settled, over Tesseract on them", taught, peer, 5)
        shutil.rmtree(Path(state, "models"))
        with serving(Path(state)), Client(state) as client:
            settling = seconds(client.settle)  # Unlike the teaching, it includes the start.
    yield ratio("Settling after an upgrade, over teaching the same labels", settling, taught, 0.6)
