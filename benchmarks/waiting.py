"""What a person waits for: a label, an upgrade, and a hand with thousands of pages."""

import io
import shutil
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks import ten_pages
from benchmarks.daemon import serving, teach
from benchmarks.figure import Figure, memory
from benchmarks.peer import on_cores, seconds, tesseract
from copista import Client
from copista.clients.formats.errors import BadFile
from copista.clients.inputs.finding import find_pages
from copista.proto.messages import Block, Region
from copista.proto.wire import JOURNAL_FILE

LABELS = 1_500
PAGES = (300, 3_000)
TRIES = 10
"""How many pages are opened and corrected, and how many words searched for, at each size."""
LEVEL = 1.5
"""A cost is the same at both sizes if it grows by no more than this factor."""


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
    yield _ratio(work, max(waits), median, 40)
    yield _ratio("The median label, over Tesseract's time a word", median, peer, 2)


def upgrade(corpora: Path) -> Iterator[Figure]:
    """A daemon that finds no model of its version rebuilds the hand, as after an upgrade."""
    words = ten_pages.train(corpora)[:LABELS]
    with on_cores(1), TemporaryDirectory(prefix="copista-") as state:
        with serving(Path(state)), Client(state) as client:
            client.read(words[0].load())
            teaching = seconds(partial(teach, client, words))
        shutil.rmtree(Path(state, "models"))
        with serving(Path(state)), Client(state) as client:
            settling = seconds(client.settle)  # Unlike the teaching, it includes the start.
    work = f"Settling after an upgrade, over teaching the same {len(words):,} labels"
    yield _ratio(work, settling, teaching, 0.6)


def journal(corpora: Path) -> Iterator[Figure]:
    scans = [scan for scan, _ in _photographs(corpora)]
    with TemporaryDirectory(prefix="copista-") as state:
        with serving(Path(state)), Client(state) as client:
            for scan in scans:
                client.layout(client.document(scan).document, current=True)
        size = sum(file.stat().st_size for file in Path(state).glob(f"{JOURNAL_FILE}*"))
    ratio = size / sum(map(len, scans))
    measured = f"{ratio:.2f} × ({size / len(scans) / 1e6:.2f} MB a page)"
    yield Figure("The journal, over the scans in it", measured, "≤ 1.3", ratio <= 1.3)


def pages(corpora: Path) -> Iterator[Figure]:
    """Every page has been read. The daemon is started anew at each size."""
    originals, random, costs = _photographs(corpora), Random(0), []
    documents: list[str] = []
    with TemporaryDirectory(prefix="copista-") as state:
        for count in PAGES:
            with serving(Path(state)), Client(state) as client:
                while len(documents) < count:
                    scan, blocks = originals[len(documents) % len(originals)]
                    documents.append(client.document(_shaded(scan, random), blocks).document)
                    client.layout(documents[-1], current=True)
            start = time.perf_counter()
            with serving(Path(state)) as daemon, Client(state) as client:
                started = time.perf_counter() - start
                client.settle()
                costs.append({"starting": started} | _costs(client, documents, random))
                yield memory(f"{count:,} pages: memory", daemon.memory())
            search = costs[-1]["a search"]
            yield Figure(f"{count:,} pages: a search", f"{search:.2f} s", "< 1 s", search < 1)
    for work in ("starting", "opening a page", "a correction"):
        sizes = f"at {PAGES[-1]:,} pages, over {PAGES[0]:,}"
        yield _ratio(f"{work.capitalize()} {sizes}", costs[-1][work], costs[0][work], LEVEL)


def _costs(client: Client, documents: list[str], random: Random) -> dict[str, float]:
    """Median seconds."""
    times = []
    for document in random.sample(documents, min(TRIES, len(documents))):
        opening = seconds(partial(client.layout, document))
        lines = (line for block in client.layout(document).blocks for line in block.lines)
        word = max((word for line in lines for word in line.words), key=lambda w: len(w.text))
        start = time.perf_counter()
        client.wait(client.correct(word.id, word.text).seq)
        correcting = time.perf_counter() - start
        times.append((opening, correcting, seconds(partial(client.search, word.text))))
    medians = map(statistics.median, zip(*times, strict=True))
    return dict(zip(("opening a page", "a correction", "a search"), medians, strict=True))


def _photographs(corpora: Path) -> list[tuple[bytes, list[Block]]]:
    found = []
    for source in find_pages([corpora / "photographs"]):
        if isinstance(source, BadFile):
            raise source
        page = source.page()
        assert page
        lines = [Region(list(line.polygon), list(line.baseline)) for line in page.lines]
        found.append((source.image(), [Block(lines)]))
    return found


def _shaded(scan: bytes, random: Random) -> bytes:
    """Another scan with the same layout."""
    gamma, light = random.uniform(0.8, 1.25), random.uniform(0.85, 1)
    page = Image.open(io.BytesIO(scan))
    shaded = page.convert("L").point(lambda grey: 255 * light * (grey / 255) ** gamma)
    shaded.save(copy := io.BytesIO(), "JPEG", exif=page.getexif())
    return copy.getvalue()


def _ratio(work: str, one: float, other: float, at_most: float) -> Figure:
    measured = f"{one / other:.2f} × ({one:.3g} s and {other:.3g} s)"
    return Figure(work, measured, f"≤ {at_most}", one <= at_most * other)
