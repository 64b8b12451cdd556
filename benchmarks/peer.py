"""Timing against Tesseract, with both sides on one core."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from copista.clients.inputs.samples import Sample

CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this thread, and every thread and process that it starts, to so many cores."""
    if count > len(CORES):
        raise SystemExit(f"this benchmark needs {count} cores, and has {len(CORES)}")
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def tesseract(words: list[Sample]) -> None:
    tesseract_files([word.path for word in words], "--psm", "8")


def tesseract_files(images: list[Path], *options: str) -> None:
    """One process reads every image, so that it loads its model once."""
    if not shutil.which("tesseract"):
        raise SystemExit("this benchmark needs Tesseract: apt-get install tesseract-ocr")
    with NamedTemporaryFile("w", suffix=".txt") as listing:
        listing.writelines(f"{image}\n" for image in images)
        listing.flush()
        subprocess.run(
            ["tesseract", listing.name, "stdout", *options],
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            capture_output=True,
            check=True,
        )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
