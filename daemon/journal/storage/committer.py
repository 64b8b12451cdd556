"""The thread that writes the journal, so that many writes share one sync."""

import asyncio
import queue
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from copista.daemon.journal.storage.opening import open_journal, read_journal
from copista.proto.errors import Refused

GROUP_SECONDS = 0.01
"""A group takes no further jobs once its first has waited this long."""

Result = TypeVar("Result")


@dataclass
class _Job:
    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    durable: bool
    future: asyncio.Future[Any]
    alone: bool = False
    """Whether it runs outside any transaction."""
    outcome: Any = None


class Committer:
    """Runs jobs in the order given, each all or nothing, and answers only after their commit.

    Its queue is as long as the server lets the requests under way grow.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db = open_journal(folder)
        self._durable: bool | None = None
        self._loop = asyncio.get_running_loop()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._next: list[_Job | None] = []
        self._thread = threading.Thread(target=self._run, name="journal")
        self._thread.start()

    def run(
        self, work: Callable[..., Result], *arguments: Any, durable: bool = False
    ) -> asyncio.Future[Result]:
        """Queue `work(db, *arguments)`. Any commit outlasts a crash; a durable one, a power cut."""
        future = self._loop.create_future()
        self._jobs.put(_Job(work, arguments, durable, future))
        return future

    def between(self, work: Callable[[sqlite3.Connection], Result]) -> asyncio.Future[Result]:
        """Queue work that SQLite does not allow inside a transaction."""
        future = self._loop.create_future()
        self._jobs.put(_Job(work, (), True, future, alone=True))
        return future

    async def query(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run `work(db, *arguments)` on a connection of its own, so as to hold up no write."""

        def run() -> Result:
            with closing(read_journal(self.folder)) as db:
                db.execute("BEGIN")
                return work(db, *arguments)

        return await asyncio.to_thread(run)

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()
        self._db.close()

    def _run(self) -> None:
        while first := self._take():
            group = [first]
            try:
                self._commit(group)
            except sqlite3.Error as error:
                with suppress(sqlite3.Error):
                    self._db.rollback()
                for job in group:
                    job.outcome = Refused(
                        "storage", f"the journal failed ({error}); check the disk, and send again"
                    )
            self._loop.call_soon_threadsafe(_answer, group)

    def _take(self) -> _Job | None:
        return self._next.pop() if self._next else self._jobs.get()

    def _commit(self, group: list[_Job]) -> None:
        """Run the group's one job, and those that follow it closely, in a transaction."""
        if group[0].alone:
            group[0].outcome = group[0].work(self._db)
            return
        durable = group[0].durable
        if durable != self._durable:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._durable = durable
        self._db.execute("BEGIN")
        deadline = time.monotonic() + GROUP_SECONDS
        self._attempt(group[0])
        while not self._jobs.empty() and time.monotonic() < deadline:
            job = self._jobs.get()
            # SQLite cannot be made stricter inside a transaction.
            if job is None or job.alone or job.durable > durable:
                self._next.append(job)
                break
            group.append(job)
            self._attempt(job)
        self._db.execute("COMMIT")

    def _attempt(self, job: _Job) -> None:
        self._db.execute("SAVEPOINT job")
        try:
            job.outcome = job.work(self._db, *job.arguments)
        except sqlite3.Error:
            raise
        except Exception as error:  # It is raised again in whoever awaits the job.
            job.outcome = error
            self._db.execute("ROLLBACK TO job")
        self._db.execute("RELEASE job")


def _answer(group: list[_Job]) -> None:
    for job in group:
        if job.future.cancelled():
            continue
        if isinstance(job.outcome, Exception):
            job.future.set_exception(job.outcome)
        else:
            job.future.set_result(job.outcome)
