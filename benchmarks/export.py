"""The memory that each volume format takes to write, for many pages against fewer."""

import multiprocessing
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figure import Figure
from copista.clients.formats.volume import (
    PAGE_VERSION,
    SUFFIXES,
    VolumeFormat,
    VolumePage,
    open_volume,
)
from copista.clients.formats.writing import write_page
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.source import Source

FEW, MANY = 100, 1_000
GROWTH = 1.1


def run(corpora: Path) -> Iterator[Figure]:
    """Each volume repeats one of Washington's pages, and is written by a process of its own."""
    source = next(find_pages([corpora / "washington/pages/train"]))
    assert isinstance(source, Source)
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawning, max_tasks_per_child=1) as pool:
        for format in SUFFIXES:
            few, many = (pool.submit(_peak, source, format, n).result() for n in (FEW, MANY))
            work = f"Writing {format}: peak memory for {MANY:,} pages, over that for {FEW}"
            measured = f"{many / few:.2f} × ({many / 1e6:.0f} MB and {few / 1e6:.0f} MB)"
            yield Figure(work, measured, f"≤ {GROWTH}", many <= GROWTH * few)


def _peak(source: Source, format: VolumeFormat, pages: int) -> int:
    """In bytes. The peak that `getrusage` gives would include the parent's."""
    page = source.page()
    assert page
    output = write_page(source, page, "page", version=PAGE_VERSION)
    first = VolumePage("", source.image_name, b"", output.page, output.data)
    with TemporaryDirectory() as folder, open_volume(Path(folder, "book"), format, "book") as add:
        for number in range(pages):
            add(replace(first, stem=str(number), image=source.image()))
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
