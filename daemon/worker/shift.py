"""One worker's life: its reads, the work that it has in hand, and how it ended."""

import asyncio
import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from copista.daemon.worker import link
from copista.daemon.worker.process import Worker
from copista.daemon.worker.watch import Watch
from copista.proto.errors import Error
from copista.proto.messages import Question, Read


class Shift:
    def __init__(self, hang_seconds: float) -> None:
        self.watch = Watch(hang_seconds)
        self.is_open = False
        """Whether the worker has its model, and takes orders."""
        self.opened = 0.0
        self.place: link.Place | None = None
        """What the learner is at, or was at when it ended."""
        self.place_since = 0.0
        """When it began that entry."""
        self.refitting = False
        """Whether a refit is under way, or was when it ended."""
        self.finished = False
        """Whether the worker ended in good order."""
        self.raised: Error | None = None
        self.hung = False
        self.lost_reads = False
        self._worker: Worker | None = None
        self._tickets = itertools.count()
        self._reads: dict[int, asyncio.Future[link.Transcribed | None]] = {}

    def send(self, order: link.Order) -> None:
        if self._worker and self.is_open:
            self._worker.send(order)

    def refit(self) -> None:
        if self.is_open and not self.refitting:
            self.refitting = True
            self.send(link.Refit())

    def stop(self) -> None:
        self.send(link.Stop())
        self.is_open = False

    def read(
        self, read: Read, pixels: link.Pixels | None
    ) -> asyncio.Future[link.Transcribed | None]:
        """The worker's answer, or None if it ends first."""
        return self._ask(link.Transcribe(next(self._tickets), read, pixels))

    def ask(self, question: Question) -> asyncio.Future[link.Transcribed | None]:
        return self._ask(link.Ask(next(self._tickets), question))

    def export(self, path: Path) -> asyncio.Future[link.Transcribed | None]:
        return self._ask(link.Export(next(self._tickets), str(path)))

    async def run(self, charge: link.Charge, hear: Callable[[link.Report], None]) -> None:
        """Start a worker, and pass on what it says for as long as it lives."""
        guard = asyncio.create_task(self._guard())
        try:
            self._worker = await Worker.start(charge)
            self.watch.reset()
            async for report in self._worker.reports():
                self._note(report)
                hear(report)
        finally:
            guard.cancel()
            self.watch.reset()
            self.is_open = False
            if self._worker:
                self._worker.kill()
            self.lost_reads = bool(self._reads)
            for ticket in list(self._reads):
                self._answer(ticket, None)

    def _ask(
        self, order: link.Transcribe | link.Ask | link.Export
    ) -> asyncio.Future[link.Transcribed | None]:
        self._reads[order.ticket] = asyncio.get_running_loop().create_future()
        self.send(order)
        return self._reads[order.ticket]

    def _note(self, report: link.Report) -> None:
        match report:
            case link.Pulse():
                self.watch.reset()
            case link.Loaded():
                self.is_open, self.opened = True, time.monotonic()
            case link.Begun():
                if not self.place:
                    self.place_since = time.monotonic()
                self.place = report.place
            case link.Applied():
                self.place = None
            case link.Refitted():
                self.refitting = False
            case link.Transcribed():
                self._answer(report.ticket, report)
            case link.Raised():
                self.raised = report.error
            case link.Finished():
                self.finished = True

    def _answer(self, ticket: int, report: link.Transcribed | None) -> None:
        with suppress(asyncio.InvalidStateError):  # The request was dropped.
            self._reads.pop(ticket).set_result(report)

    async def _guard(self) -> None:
        while not (await self.watch.tick() and self._worker):
            pass
        self.hung = True
        self._worker.kill()
