"""Reading unconfirmed words and lines again, as the model gets better."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path

from copista.daemon.journal import revisions
from copista.daemon.journal.committer import Committer
from copista.daemon.supervisor.processes import Worker
from copista.daemon.supervisor.recorder import Publish
from copista.proto.errors import Refused

log = logging.getLogger(__name__)


class Rereader:
    """It has one read under way at a time, so that other work waits for one at most."""

    def __init__(self, hand: str, folder: Path, journal: Committer, publish: Publish) -> None:
        self._hand = hand
        self._folder = folder
        self._journal = journal
        self._publish = publish
        self.refitted = False
        """Whether a refit has changed the model since the readings were last marked as stale."""

    async def run(
        self, worker: Worker, lull: Callable[[], Awaitable[int]], news: asyncio.Event
    ) -> None:
        """Use a worker's idle time. `lull` waits for some, and returns the last entry learned."""
        while True:
            learned = await lull()
            news.clear()
            try:
                if self.refitted:
                    self.refitted = False
                    await self._journal.run(revisions.outdate, self._hand, learned)
                ids = await self._stale(learned, untraced=False)
                for id in ids:
                    if await lull() != learned or self.refitted:
                        break
                    # If the worker ends, a revision is still published, or a fatal image skipped.
                    await asyncio.shield(self._reread(worker, id, learned))
            except (Refused, sqlite3.Error) as error:
                log.warning("Hand %r stops re-reading until its next entry: %s", self._hand, error)
                ids = []
            if not ids:
                await news.wait()

    async def trace_all(self, worker: Worker, learned: int) -> None:
        """Read at once whatever has not been read, which a search would miss."""
        while worker.is_open and (ids := await self._stale(learned, untraced=True)):
            for id in ids:
                await self._reread(worker, id, learned)

    async def _stale(self, learned: int, *, untraced: bool) -> list[str]:
        lesson = await self._journal.run(revisions.last_lesson, self._hand, learned)
        return await asyncio.to_thread(
            revisions.stale, self._folder, self._hand, lesson, untraced=untraced
        )

    async def _reread(self, worker: Worker, id: str, learned: int) -> None:
        read = await self._journal.run(revisions.prepare, self._hand, id)
        if not worker.is_open:
            return
        report = await worker.read(read, None) if read else None
        if not (report and report.transcription):
            await self._journal.run(revisions.pass_over, self._hand, id, learned)
            return
        revised = (self._hand, id, report.transcription, report.trace)
        if event := await self._journal.run(revisions.revise, *revised):
            self._publish("revised", self._hand, **event)
