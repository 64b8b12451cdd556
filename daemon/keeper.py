"""One hand, as the front sees it: how far it has learned, and its worker while it has one."""

import asyncio
import itertools
import logging
import time
from array import array
from bisect import bisect_right
from pathlib import Path

from copista.daemon.events import Events
from copista.daemon.journal import outcomes
from copista.daemon.journal.committer import Committer
from copista.daemon.rolling import Scoreboard
from copista.daemon.seats import Seats
from copista.daemon.worker import link
from copista.daemon.worker.process import Worker
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.messages import Read
from copista.proto.replies import HandStatus, Transcription

ATTEMPTS = 3
"""After this many workers in a row die with nothing new learned, waiting requests are refused."""
STOP_SECONDS = 10.0
"""How long a worker has to finish its entry and save."""

log = logging.getLogger(__name__)


class Keeper:
    def __init__(
        self,
        name: str,
        history: outcomes.History,
        folder: Path,
        journal: Committer,
        events: Events,
        seats: Seats,
    ) -> None:
        self.name = name
        self.model = history.saved
        self.reached = max(history.reached, history.saved.learned)
        """Entries up to this one have had their outcome, and are only replayed."""
        self.last_used = 0.0
        self._labels = history.labels
        self._seqs = array("q", [0, *history.seqs])
        self._scoreboard = Scoreboard(history.scores)
        self._folder = folder
        self._journal = journal
        self._events = events
        self._seats = seats
        self._task: asyncio.Task[None] | None = None
        self._worker: Worker | None = None
        self._readers = 0
        self._tickets = itertools.count()
        self._reads: dict[int, asyncio.Future[link.Transcribed]] = {}
        self._change = asyncio.Event()
        self._deaths = 0
        self._closing = False

    @property
    def last_seq(self) -> int:
        return self._seqs[-1]

    @property
    def is_idle(self) -> bool:
        return self._worker is not None and not self._has_work

    @property
    def _has_work(self) -> bool:
        return self._readers > 0 or self.model.learned < self.last_seq

    def status(self) -> HandStatus:
        return HandStatus(
            labels=self._labels,
            pending=len(self._seqs) - bisect_right(self._seqs, self.model.learned),
            learned=self.model.learned,
            classes=self.model.classes,
            support_vectors=self.model.support_vectors,
            rolling=self._scoreboard.rolling(),
        )

    def append(self, seq: int, labels: int) -> None:
        """Take note of an entry that has been committed."""
        self._seqs.append(seq)
        self._labels = labels
        self.wake()
        if self._worker:
            self._worker.send(link.Follow(seq))

    def wake(self) -> None:
        self.last_used = time.monotonic()
        if self._task is None and self._has_work and not self._closing:
            self._deaths = 0
            self._task = asyncio.create_task(self._run())

    async def wait(self, seq: int, *, for_worker: bool = False) -> None:
        """Return once this hand's entries up to `seq` are applied."""
        goal = self._seqs[bisect_right(self._seqs, seq) - 1]
        self.wake()
        while self.model.learned < goal or (for_worker and not self._worker):
            if self._task is None:
                raise Refused("busy", f"hand {self.name!r} keeps failing; see the daemon's log")
            await self._change.wait()

    async def read(self, read: Read, after: int) -> Transcription:
        self._readers += 1
        try:
            # A model that is being replayed would read worse than the hand has already done.
            await self.wait(max(after, self.reached), for_worker=True)
            assert self._worker
            ticket = next(self._tickets)
            self._reads[ticket] = asyncio.get_running_loop().create_future()
            self._worker.send(link.Transcribe(ticket, read))
            report = await self._reads[ticket]
        finally:
            self._readers -= 1
            self._seats.make_room()
        if report.error:
            raise Refused(report.error.code, report.error.message)
        assert report.transcription
        return report.transcription

    def announce(self, outcome: link.Outcome) -> None:
        head = {"id": outcome.id, "seq": outcome.seq, "action": outcome.action}
        if outcome.error:
            self._events.publish("rejected", self.name, **head, error=outcome.error)
        else:
            self._events.publish("learned", self.name, **head, text=outcome.text)

    def retire(self) -> None:
        """Have the worker save its model and leave memory."""
        if self._worker:
            self._worker.send(link.Stop())
            self._worker = None

    async def close(self) -> None:
        self._closing = True
        if task := self._task:
            if self._worker:
                self.retire()
                await asyncio.wait([task], timeout=STOP_SECONDS)
            task.cancel()
            await asyncio.wait([task])

    async def _run(self) -> None:
        try:
            while self._has_work and self._deaths < ATTEMPTS and not self._closing:
                async with self._seats.take(self):
                    if not await self._attend():
                        self._deaths += 1
                        log.warning("The worker of hand %r ended unasked", self.name)
        except OSError as error:
            log.error("Hand %r has no worker: %s", self.name, error)
        finally:
            self._task = None
            self._notify()

    async def _attend(self) -> bool:
        """Listen to one worker for as long as it lives. Returns whether it was asked to end."""
        worker = await Worker.start(self._folder, self.name)
        loaded = False
        try:
            async for report in worker.reports():
                match report:
                    case link.Transcribed():
                        self._answer(report.ticket, report)
                    case link.Saved():
                        self._journal.run(outcomes.note_saved, self.name, report.model)
                    case link.Loaded():
                        loaded, self._worker = True, worker
                        worker.send(link.Follow(self.last_seq))
                        self._advance(report.model)
                    case link.Applied():
                        self._advance(report.model)
                        self._settle(report.outcome)
            return loaded and self._worker is None
        finally:
            self._worker = None
            worker.kill()
            lost = Refused("busy", "the hand's worker ended during this read; send it again")
            for ticket in list(self._reads):
                self._answer(ticket, link.Transcribed(ticket, error=lost.error))

    def _answer(self, ticket: int, report: link.Transcribed) -> None:
        if not (future := self._reads.pop(ticket)).cancelled():
            future.set_result(report)

    def _advance(self, model: link.Model) -> None:
        self.model = model
        self._notify()
        self._seats.make_room()

    def _settle(self, outcome: link.Outcome) -> None:
        if outcome.seq <= self.reached:
            return
        self.reached = outcome.seq
        self._deaths = 0
        self._journal.run(outcomes.note_outcome, self.name, outcome)
        if outcome.score:
            self._scoreboard.add(outcome.score)
        self.announce(outcome)
        self._events.publish("metrics", self.name, **wire.fields(self.status()))

    def _notify(self) -> None:
        self._change.set()
        self._change = asyncio.Event()
