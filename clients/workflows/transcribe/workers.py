"""The processes that read pages. Each gets the job, with its model, once."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from copista.clients.formats.model import Page
from copista.clients.workflows.transcribe.job import Job, Reading

if TYPE_CHECKING:
    from copista.clients.workflows.transcribe.reader import PageReader

_readers: dict[str, "PageReader"] = {}
_jobs: dict[str, Job] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class Workers:
    submit: Callable[[bytes, Page | None], Future[Reading]]
    count: Callable[[], int]
    """How many pages they can read at once, which changes as a cluster grows."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def take_job(name: str, job: Job) -> None:
    _jobs[name] = job


def drop_job(name: str) -> None:
    _jobs.pop(name, None)
    _readers.pop(name, None)


def read_page(name: str, image: bytes, page: Page | None) -> Reading:
    """The model loads here, since an error in a worker's start would not reach the user."""
    from copista.clients.workflows.transcribe.reader import PageReader

    with _loading:
        if name not in _readers:
            _readers[name] = PageReader(_jobs[name])
            del _jobs[name]
    return _readers[name].read(image, page)


@contextmanager
def local_workers(job: Job, count: int) -> Iterator[Workers]:
    """Up to `count` processes on this machine, which start as pages come."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (job,))
    try:
        yield Workers(lambda *page: pool.submit(read_page, "local", *page), lambda: count)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Job) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and quietly.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    take_job("local", job)


def _end_with_parent() -> None:
    """A pool's workers would wait for ever for a command that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
