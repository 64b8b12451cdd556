"""One hand, as the front sees it: how far it has learned, and its worker while it has one."""

import asyncio
import logging
import time
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from copista.daemon.events import Events
from copista.daemon.journal import outcomes
from copista.daemon.journal.committer import Committer
from copista.daemon.ledger import Ledger
from copista.daemon.rereading import Rereader
from copista.daemon.seats import TURN_SECONDS, Seats
from copista.daemon.worker import link
from copista.daemon.worker.blame import ATTEMPTS, Blame
from copista.daemon.worker.shift import Shift
from copista.daemon.worker.watch import PULSE_SECONDS
from copista.proto import wire
from copista.proto.errors import Error, Refused
from copista.proto.messages import Question, Read, Search
from copista.proto.replies import HandStatus, Transcription

STOP_SECONDS = 3.0
"""How long a worker has to finish its entry and save. What it leaves undone is replayed."""
TEACHING_PAUSE_SECONDS = 0.5
READING_PAUSE_SECONDS = 0.05
"""How long after the last entry, and after the last request, re-reading may go on."""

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
        self.ledger = Ledger(name, history, journal, events)
        self.last_used = 0.0
        self._labels = history.labels
        self._seqs = array("q", [0, *history.seqs])
        self._folder = folder
        self._journal = journal
        self._events = events
        self._seats = seats
        self._task: asyncio.Task[None] | None = None
        self._shift = Shift(seats.hang_seconds)
        self._readers = 0
        self._retrying = asyncio.Lock()
        self._blame = Blame()
        self._change = asyncio.Event()
        self._closing = False
        self._rereader = Rereader(name, folder, journal, events)
        self._advanced = 0.0
        self._news = asyncio.Event()

    @property
    def last_seq(self) -> int:
        return self._seqs[-1]

    @property
    def is_idle(self) -> bool:
        return self._shift.is_open and not self._has_work

    @property
    def has_had_turn(self) -> bool:
        """Never during a replay or a long entry, which would have to begin again or be awaited."""
        shift, turn_began = self._shift, time.monotonic() - TURN_SECONDS
        in_long_entry = shift.place is not None and shift.place_since < turn_began
        replaying = self.model.learned < self.ledger.reached
        return shift.is_open and shift.opened < turn_began and not (in_long_entry or replaying)

    @property
    def is_stuck(self) -> bool:
        """Whether a stall outlasts the attempt to replace the worker. A rebuild is no stall."""
        return self._shift.watch.stalled_seconds > 2 * (self._seats.hang_seconds + PULSE_SECONDS)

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
            rolling=self.ledger.scoreboard.rolling(),
            warnings=list(self.ledger.warnings),
        )

    def append(self, seq: int, labels: int) -> None:
        """Take note of an entry that has been committed."""
        self._seqs.append(seq)
        self._labels = labels
        self.wake()
        self._shift.send(link.Follow(seq))

    def wake(self) -> None:
        self.last_used = time.monotonic()
        if self._task is None and self._has_work and not self._closing:
            self._blame.clear()
            self._task = asyncio.create_task(self._run())

    async def wait(self, seq: int, *, for_worker: bool = False) -> None:
        """Return once this hand's entries up to `seq` are applied."""
        goal = self._seqs[bisect_right(self._seqs, seq) - 1]
        self.wake()
        while self.model.learned < goal or (for_worker and not self._shift.is_open):
            if self._task is None and self._closing:
                raise Refused("busy", f"hand {self.name!r} is closing; send it again shortly")
            if self._task is None:
                raise Refused("unsupported", f"hand {self.name!r} keeps failing; see its `status`")
            await self._change.wait()

    async def read(
        self, read: Read, after: int, pixels: link.Pixels | None
    ) -> tuple[Transcription, bytes]:
        """The model's reading, and its trace."""
        with self._reading():
            report = self._checked(await self._transcribe(read, after, pixels))
        assert report.transcription
        return report.transcription, report.trace

    async def ask(self, question: Question) -> link.Findings:
        with self._reading():
            await self.wait(self.ledger.reached, for_worker=True)
            while isinstance(question, Search) and self.model.classes:
                await self._rereader.trace_all(shift := self._shift, self.model.learned)
                if shift.is_open:
                    break
                # The next worker does the rest.
                await self.wait(self.ledger.reached, for_worker=True)
            findings = self._checked(await self._shift.ask(question)).findings
        assert findings
        return findings

    async def export(self, path: Path) -> None:
        """Write the model to a file, once every entry so far is applied."""
        with self._reading():
            await self.wait(self.last_seq, for_worker=True)
            self._checked(await self._shift.export(path))

    def retire(self) -> None:
        """Have the worker save its model and leave memory."""
        self._shift.stop()

    async def close(self) -> None:
        self._closing = True
        if task := self._task:
            if self._shift.is_open:
                self.retire()
                await asyncio.wait([task], timeout=STOP_SECONDS)
            task.cancel()
            await asyncio.wait([task])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._readers += 1
        try:
            yield
        finally:
            self._readers -= 1
            self._seats.make_room()

    def _checked(self, report: link.Transcribed | None) -> link.Transcribed:
        if not report:
            raise Refused("busy", f"the worker of hand {self.name!r} ended; send it again")
        if report.error:
            raise Refused(report.error.code, report.error.message)
        return report

    async def _lull(self) -> int:
        """Wait until nobody needs the worker. Returns the last entry that it has learned."""
        while not self.is_idle or time.monotonic() < max(
            self._advanced + TEACHING_PAUSE_SECONDS, self.last_used + READING_PAUSE_SECONDS
        ):
            await asyncio.sleep(READING_PAUSE_SECONDS)
        return self.model.learned

    async def _transcribe(
        self, read: Read, after: int, pixels: link.Pixels | None
    ) -> link.Transcribed:
        for attempt in range(ATTEMPTS):
            # Reads that were lost go again one by one, so that only the guilty one fails again.
            async with self._retrying if attempt else nullcontext():
                # A model that is being replayed would read worse than the hand has already done.
                await self.wait(max(after, self.ledger.reached), for_worker=True)
                while self.model.learned < self._blame.seq:
                    await self.wait(self._blame.seq, for_worker=True)
                if report := await self._shift.read(read, pixels):
                    return report
        self.ledger.warn(f"read {read.id!r} was refused, as it made the learner crash or hang")
        raise Refused("unsupported", "this image makes the learner crash or hang; please report it")

    async def _run(self) -> None:
        try:
            while self._has_work and not self._closing:
                async with self._seats.take(self):
                    patience = self._seats.hang_seconds
                    self._shift = Shift(patience)
                    charge = link.Charge(self._folder, self.name, self.ledger.reached, patience)
                    rereading = asyncio.create_task(
                        self._rereader.run(self._shift, self._lull, self._news)
                    )
                    try:
                        await self._shift.run(charge, self._hear)
                    finally:
                        rereading.cancel()
                if not self._shift.finished:
                    await self._inquire(self._shift)
        except (OSError, Refused) as error:
            self.ledger.warn(f"the hand has no worker ({error}); the next request will try again")
        finally:
            self._task = None
            self._notify()

    async def _inquire(self, shift: Shift) -> None:
        """A worker has ended unasked. Set aside what it was at, if that is surely the cause."""
        verb = "hung" if shift.hung else "crashed"
        log.warning("The worker of hand %r %s", self.name, "failed" if shift.raised else verb)
        if shift.opened and not shift.place and (shift.lost_reads or not self._has_work):
            return  # No entry was under way, and each read counts its own attempts.
        if not (self._blame.strike(shift.place) or (shift.raised and shift.place)):
            return
        if not shift.place:
            raise OSError(f"{ATTEMPTS} in a row have failed; see the daemon's log")
        self._blame.clear()
        error = shift.raised or Error("unsupported", f"the learner {verb} on this {ATTEMPTS} times")
        outcome = await self._journal.run(
            outcomes.note_fault, self.name, shift.place, error, durable=True
        )
        self.ledger.warn(f"{outcome.action} {outcome.id!r} has work set aside: {error.message}")
        if outcome.seq <= self.ledger.reached:
            self.ledger.announce(outcome)  # A replay would not.

    def _hear(self, report: link.Report) -> None:
        match report:
            case link.Warned():
                self.ledger.warn(report.text)
            case link.Saved():
                self.ledger.note_saved(report.model)
            case link.Loaded():
                self._shift.send(link.Follow(self.last_seq))
                self._advance(report.model)
            case link.Applied():
                self._advance(report.model)
                self._settle(report.outcome)

    def _advance(self, model: link.Model) -> None:
        self.model = model
        self.last_used = self._advanced = time.monotonic()
        self._news.set()
        self._notify()
        self._seats.make_room()

    def _settle(self, outcome: link.Outcome) -> None:
        if outcome.seq <= self.ledger.reached:
            return
        self._blame.clear()
        self.ledger.settle(outcome)
        self._events.publish("metrics", self.name, **wire.fields(self.status()))
        if outcome.drift:
            self._events.publish("drift", self.name, seq=outcome.seq, **wire.fields(outcome.drift))

    def _notify(self) -> None:
        self._change.set()
        self._change = asyncio.Event()
