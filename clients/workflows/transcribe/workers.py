"""The processes that read pages. Each gets the job, with its model, once."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from multiprocessing.synchronize import Event
from typing import TYPE_CHECKING

from copista.clients.formats.model import Page
from copista.clients.workflows.transcribe.job import Job, Reading
from copista.proto.system import MOST_PROCESSES, end_with_parent, lasting_objects

if TYPE_CHECKING:
    from copista.clients.workflows.transcribe.reader import PageReader

_readers: list[Callable[[], "LazyReader"]] = []
"""In a local worker, what gives its one reader."""


@dataclass(frozen=True)
class Workers:
    submit: Callable[[bytes, Page | None], Future[Reading]]
    count: Callable[[], int]
    """How many pages they can read at once, which changes as a cluster grows or shrinks."""
    have_compiled: Callable[[], bool] = bool
    """Whether one has had to begin compiling the learner."""


class LazyReader:
    """Loads the model with the first page, since an error in a worker's start reaches no user."""

    def __init__(self, job: Job) -> None:
        self._job, self._loading = job, threading.Lock()
        self._reader: PageReader | None = None

    def read(self, image: bytes, page: Page | None) -> Reading:
        from copista.clients.workflows.transcribe.reader import PageReader

        with self._loading:
            if self._reader is None:
                self._reader = PageReader(self._job)
        return self._reader.read(image, page)


@contextmanager
def local_workers(job: Job, count: int) -> Iterator[Workers]:
    """Up to `count` processes on this machine, which start as pages come."""
    count, context = min(count, MOST_PROCESSES), multiprocessing.get_context("spawn")
    compiling = context.Event()
    pool = ProcessPoolExecutor(count, context, _start, (job, compiling))
    try:
        yield Workers(lambda *page: pool.submit(_read, *page), lambda: count, compiling.is_set)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Job, compiling: Event) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and quietly.
    end_with_parent()
    atexit.register(os._exit, 0)  # It has nothing to save, and taking numba down is slow.

    @cache
    def reader() -> LazyReader:
        with lasting_objects():
            from copista.clients.workflows.transcribe.reader import on_compiling
        on_compiling(compiling.set)
        return LazyReader(job)

    _readers.append(reader)


def _read(image: bytes, page: Page | None) -> Reading:
    return _readers[0]().read(image, page)
