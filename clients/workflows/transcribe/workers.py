"""The processes that read pages. Each gets the job, with its model, once."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Event
from typing import TYPE_CHECKING

from copista.clients.formats.model import Page
from copista.clients.workflows.transcribe.job import Job, Reading
from copista.proto.system import MOST_PROCESSES, end_with_parent, lasting_objects

if TYPE_CHECKING:
    from copista.clients.workflows.transcribe.reader import PageReader

_SPAWN = multiprocessing.get_context("spawn")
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

    def __init__(self, job: Job, threads: int = 1) -> None:
        self._job, self._threads, self._loading = job, threads, threading.Lock()
        self._reader: PageReader | None = None

    def read(self, image: bytes, page: Page | None) -> Reading:
        from copista.clients.workflows.transcribe.reader import PageReader

        with self._loading:
            if self._reader is None:
                self._reader = PageReader(self._job, self._threads)
        return self._reader.read(image, page)


Hiring = Callable[[Job], AbstractContextManager[Workers]]
"""Gives workers their job."""


@contextmanager
def local_workers(cores: int, pages: int) -> Iterator[Hiring]:
    """Processes on this machine, which load the learner while their job is still being fetched.

    If there are fewer `pages` than `cores`, each page gets several threads.
    """
    count = min(cores, pages, MOST_PROCESSES)
    jobs: Queue[Job] = _SPAWN.Queue()
    jobs.cancel_join_thread()  # A worker that gets no page never takes its job.
    # If the queue's own thread dropped it during the exit, Python would warn of a leaked semaphore.
    atexit.register(jobs.close)
    compiling = _SPAWN.Event()
    pool = ProcessPoolExecutor(count, _SPAWN, _start, (jobs, cores // count, compiling))
    workers = Workers(lambda *page: pool.submit(_read, *page), lambda: count, compiling.is_set)

    def hire(job: Job) -> AbstractContextManager[Workers]:
        for _ in range(count):
            jobs.put(job)
        return nullcontext(workers)

    try:
        for _ in range(count):
            pool.submit(_load)
        yield hire
    finally:
        pool.shutdown(cancel_futures=True)


def _start(jobs: "Queue[Job]", threads: int, compiling: Event) -> None:
    _serve_parent()

    @cache
    def reader() -> LazyReader:
        from copista.learner.compiling import on_compiling

        on_compiling(compiling.set)
        if threads > 1:
            _share_compiling()
        return LazyReader(jobs.get(), threads)

    _readers.append(reader)


def _load() -> None:
    """It compiles nothing, since a command that turns out to have no work would wait for that."""
    with lasting_objects():
        from copista.clients.workflows.transcribe.reader import load_learner
        from copista.learner.compiling import as_far_as_cached

        as_far_as_cached(load_learner)


def _share_compiling() -> None:
    """Compile the largest kernel here, while another process puts the others into the cache."""
    from copista.clients.workflows.transcribe.reader import load_search
    from copista.learner.compiling import as_far_as_cached

    if not as_far_as_cached(load_search):
        _SPAWN.Process(target=_help, daemon=True).start()
        load_search()


def _help() -> None:
    _serve_parent()
    from copista.clients.workflows.transcribe.reader import load_learner

    load_learner()


def _serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends this process at once, and quietly.
    end_with_parent()
    atexit.register(os._exit, 0)  # It has nothing to save, and taking numba down is slow.


def _read(image: bytes, page: Page | None) -> Reading:
    return _readers[0]().read(image, page)
