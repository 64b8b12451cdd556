"""One hand under supervision: how far it has learned, and its worker while it has one."""

import asyncio
import logging
import time
from array import array
from bisect import bisect_right
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from pathlib import Path

from copista.daemon.journal import outcomes
from copista.daemon.journal.outcomes import ModelStatus, Outcome, Work
from copista.daemon.journal.reading.search import Findings
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.supervisor.bulletin import Bulletin
from copista.daemon.supervisor.pool import TURN_SECONDS, Pool
from copista.daemon.supervisor.processes import Worker
from copista.daemon.supervisor.recorder import Publish, Recorder
from copista.daemon.supervisor.rereading import Rereader
from copista.daemon.worker import link
from copista.learner.results import Survey
from copista.proto import messages, system
from copista.proto.errors import Error, Refused
from copista.proto.messages import Question, Read, Search
from copista.proto.replies import HandStatus, Transcription

ATTEMPTS = 3
"""Work is blamed only when it has ended this many workers, since anyone may kill one."""
STOP_SECONDS = 3.0
"""How long a worker has to finish its entry and save. What it leaves undone is replayed."""
TEACHING_PAUSE_SECONDS = 0.5
READING_PAUSE_SECONDS = 0.05
"""How long after the last entry, and after the last request, re-reading may go on."""
SMALL_READS, SMALL_READ_BYTES = 32, 256 << 10
"""For each core, a worker is sent so many small reads and one large one. Other reads wait in the
front, so that their images are held only once."""
REFIT_FAILED = (
    "its refit keeps crashing or hanging, so it reads worse than it should; no label is lost. "
    "See the daemon's log and check its memory, then restart it or restore a checkpoint"
)
FRESH_STARTS = ("restore", "configure", "retract")
"""After these entries the refit is another one, so it is tried although the last kept failing."""

log = logging.getLogger(__name__)


class Crashes:
    """Where workers ended unasked. It is in memory alone, so killing the daemon never counts."""

    def __init__(self) -> None:
        self.seq = 0
        """Reads wait for this entry, so that they and it cannot be blamed for one another."""
        self._place: Work | None = None
        self._in_a_row = 0

    def count(self, place: Work | None) -> bool:
        """Count a worker's end at `place`. Returns whether it has now ended enough of them."""
        self._in_a_row = self._in_a_row + 1 if place == self._place else 1
        self._place = place
        if place:
            self.seq = max(self.seq, place.seq)
        return self._in_a_row >= ATTEMPTS

    def clear(self) -> None:
        self._place, self._in_a_row = None, 0


class SupervisedHand:
    def __init__(
        self,
        name: str,
        history: outcomes.History,
        journal: Committer,
        publish: Publish,
        pool: Pool,
    ) -> None:
        self.name = name
        self.model = history.saved
        self.recorder = Recorder(name, history, journal, publish)
        self._bulletin = Bulletin(name, journal, publish, self.recorder.scoreboard, self.status)
        self.last_used = 0.0
        self._labels = history.labels
        self._seqs = array("q", [0, *history.seqs])
        self._journal = journal
        self._pool = pool
        self._task: asyncio.Task[None] | None = None
        self._worker = Worker()
        self._readers = 0
        self._small_reads = asyncio.Semaphore(SMALL_READS * system.cores())
        self._large_reads = asyncio.Semaphore(system.cores())
        self._retrying = asyncio.Lock()
        self._retried = 0
        self._crashes = Crashes()
        self._failed_refits = 0
        self._change = asyncio.Event()
        self._closing = False
        self.rereader = Rereader(name, journal, publish)
        self.rereader.refitted = history.upgraded
        self._advanced = 0.0

    @property
    def last_seq(self) -> int:
        return self._seqs[-1]

    @property
    def is_idle(self) -> bool:
        return self._worker.is_open and not self._has_work

    @property
    def has_had_turn(self) -> bool:
        """Never during a replay, a refit or a long entry, which would begin again or be awaited."""
        worker, turn_began = self._worker, time.monotonic() - TURN_SECONDS
        in_long_entry = worker.place is not None and worker.place_since < turn_began
        replaying = self.model.learned < self.recorder.reached
        is_engaged = in_long_entry or replaying or worker.refitting
        return worker.is_open and worker.opened < turn_began and not is_engaged

    @property
    def is_stuck(self) -> bool:
        """Whether a stall outlasts the attempt to replace the worker. A rebuild is no stall."""
        return self._worker.stalled_seconds > 2 * (self._pool.hang_seconds + link.PULSE_SECONDS)

    @property
    def _is_needed(self) -> bool:
        return self._readers > 0 or self.model.learned < self.last_seq

    @property
    def _has_work(self) -> bool:
        return self._is_needed or not self.model.settled

    def status(self) -> HandStatus:
        """Its `rolling` is as the scoreboard last worked it out."""
        failed = self.recorder.refit_failed
        backlog = len(self._seqs) - bisect_right(self._seqs, self.model.learned)
        return HandStatus(
            labels=self._labels,
            pending=max(backlog, int(failed or not self.model.settled)),
            learned=self.model.learned,
            classes=self.model.classes,
            support_vectors=self.model.support_vectors,
            rolling=self.recorder.scoreboard.latest.rolling,
            warnings=[*self.recorder.warnings, *[REFIT_FAILED] * failed],
            refit_failed=failed,
        )

    def note_read(self) -> None:
        """Take note of a reading that the journal has stored."""
        self.recorder.scoreboard.outdate()
        if self.last_seq and not self._closing:
            self._bulletin.note_read()

    def append(self, seq: int, labels: int) -> None:
        """Take note of an entry that has been committed."""
        self._seqs.append(seq)
        self._labels = labels
        self.recorder.scoreboard.outdate()
        self.wake()
        self._worker.send(link.Follow(seq))

    def wake(self) -> None:
        self.last_used = time.monotonic()
        if self._task is None and self._has_work and not self._closing:
            self._crashes.clear()
            self._failed_refits = 0
            self._task = asyncio.create_task(self._run())

    async def wait(self, seq: int, *, for_worker: bool = False) -> None:
        """Return once this hand's entries up to `seq` are applied."""
        goal = self._last_until(seq)
        await self._until(
            lambda: self.model.learned >= goal and (self._worker.is_open or not for_worker)
        )

    async def settle(self, seq: int) -> None:
        """Return once those entries are applied, and no refit is due or under way."""
        await self._settle(seq)
        if self.model.stalled:
            raise Refused("unsupported", f"hand {self.name!r} cannot settle: {REFIT_FAILED}")

    async def _settle(self, seq: int) -> None:
        goal = self._last_until(seq)
        with self._reading():  # Only a worker can tell whether the saved model still loads.
            await self._until(
                lambda: self._worker.is_open and self.model.learned >= goal and self.model.settled
            )

    def _last_until(self, seq: int) -> int:
        return self._seqs[bisect_right(self._seqs, seq) - 1]

    async def _until(self, is_done: Callable[[], bool]) -> None:
        self.wake()
        while not is_done():
            if self._task is None and self._closing:
                raise Refused("busy", f"hand {self.name!r} is closing; send it again shortly")
            if self._task is None:
                raise Refused("unsupported", f"hand {self.name!r} keeps failing; see its `status`")
            await self._change.wait()

    async def read(
        self, read: Read, after: int, pixels: link.Pixels | None, page: Survey | None
    ) -> tuple[Transcription, bytes]:
        """The model's reading, and its trace."""
        with self._reading():
            report = self._checked(await self._transcribe(read, after, pixels, page))
        assert report.transcription
        return report.transcription, report.trace

    async def ask(self, question: Question) -> Findings:
        with self._reading():
            await self.wait(self.recorder.reached, for_worker=True)
            if isinstance(question, Search):
                await self.catch_up()
            findings = self._checked(await self._worker.ask(question)).findings
        assert findings
        return findings

    async def catch_up(self, document: str | None = None) -> None:
        """Bring a page's readings up to date, or else read all that was never read."""
        with self._reading():
            while True:
                await self.wait(self.recorder.reached, for_worker=True)
                await self.rereader.catch_up(worker := self._worker, self.model.learned, document)
                if worker.is_open:  # Otherwise the next worker does the rest.
                    return

    async def export(self, path: Path, asked: messages.Model | messages.Export) -> None:
        """Write the settled model to a file, once every entry so far is applied."""
        with self._reading():
            await self._settle(self.last_seq)
            terms = asked if isinstance(asked, messages.Export) else None
            cer = (await self.recorder.scoreboard.figures()).rolling.character_error_rate
            self._checked(await self._worker.export(path, terms, cer))

    def retire(self) -> None:
        """Have the worker save its model and leave memory."""
        self._worker.stop()

    async def close(self) -> None:
        self._closing = True
        if task := self._task:
            if self._worker.is_open:
                self.retire()
                await asyncio.wait([task], timeout=STOP_SECONDS)
            task.cancel()
            await asyncio.wait([task])
        self._bulletin.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._readers += 1
        try:
            yield
        finally:
            self._readers -= 1
            self._pool.make_room()

    def _checked(self, report: link.Transcribed | None) -> link.Transcribed:
        if not report:
            raise Refused("busy", f"the worker of hand {self.name!r} ended; send it again")
        if report.error:
            raise Refused.of(report.error)
        return report

    async def _lull(self) -> int:
        """Wait until nobody needs the worker. Returns the last entry that it has learned."""
        while (
            not self._worker.is_open
            # A refit that may have crashed goes alone, so that no reading is blamed for it.
            or (self._has_work if self._failed_refits else self._is_needed)
            or time.monotonic() < self._advanced + TEACHING_PAUSE_SECONDS
            or time.monotonic() < self.last_used + READING_PAUSE_SECONDS
        ):
            await asyncio.sleep(READING_PAUSE_SECONDS)
        return self.model.learned

    async def _caught_up(self) -> int:
        """The same, but only until every entry is learned."""
        while not self._worker.is_open or self.model.learned < self.last_seq:
            await self._change.wait()
        return await self._lull() if self._failed_refits else self.model.learned

    async def _transcribe(
        self, read: Read, after: int, pixels: link.Pixels | None, page: Survey | None
    ) -> link.Transcribed:
        is_large = len(read.image or b"") > SMALL_READ_BYTES
        for attempt in range(ATTEMPTS):
            # Reads that were lost go again one by one, so that only the guilty one fails again.
            async with self._alone() if attempt else nullcontext():
                await self.wait(after)
                async with self._large_reads if is_large else self._small_reads:
                    # A model that is being replayed would read worse than the hand has done.
                    await self.wait(max(after, self.recorder.reached), for_worker=True)
                    while self.model.learned < self._crashes.seq:
                        await self.wait(self._crashes.seq, for_worker=True)
                    if report := await self._worker.read(read, page, pixels):
                        return report
        self.recorder.warn(f"read {read.id!r} was refused, as it made the learner crash or hang")
        raise Refused("unsupported", "this image makes the learner crash or hang; please report it")

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """Keep refits, and other reads that were lost, from running beside this one."""
        self._retried += 1
        try:
            async with self._retrying:
                yield
        finally:
            self._retried -= 1
            asyncio.get_running_loop().call_soon(self._order_refit)

    def _order_refit(self) -> None:
        """A later refit would abandon this one, so the backlog goes first."""
        model = self.model
        if not (model.settled or self._retried) and model.learned >= self.last_seq:
            self._worker.refit()

    async def _run(self) -> None:
        hurries = True
        try:
            while self._has_work and not self._closing:
                async with self._pool.take(self):
                    patience = self._pool.hang_seconds
                    self._worker = Worker()
                    refits = self._failed_refits < ATTEMPTS
                    charge = link.Charge(
                        self._journal.folder,
                        self.name,
                        self.recorder.reached,
                        patience,
                        refits,
                        hurries,
                    )
                    rereading = asyncio.create_task(self.rereader.run(self._worker, self._lull))
                    following = asyncio.create_task(
                        self.rereader.follow(self._worker, self._caught_up)
                    )
                    try:
                        await self._worker.run(charge, self._hear)
                    finally:
                        rereading.cancel()
                        following.cancel()
                if not self._worker.finished:
                    hurries = False
                    await self._diagnose(self._worker)
        except (OSError, Refused) as error:
            self.recorder.warn(f"the hand has no worker ({error}); the next request will try again")
        finally:
            self._task = None
            self._notify()

    async def _diagnose(self, worker: Worker) -> None:
        """A worker has ended unasked. Set aside what it was at, if that is surely the cause."""
        verb = "hung" if worker.hung else "crashed"
        log.warning("The worker of hand %r %s", self.name, "failed" if worker.raised else verb)
        if worker.refitting:
            self._failed_refits += 1
            if self._failed_refits == ATTEMPTS:
                log.warning("Hand %r: %s", self.name, REFIT_FAILED)
                self.recorder.note_refit(failed=True)
                self._bulletin.post(self.status())
        if (
            worker.opened
            and not worker.place
            and (worker.lost_reads or worker.refitting or not self._is_needed)
        ):
            return  # No entry was under way, and reads and refits count their own attempts.
        if not (self._crashes.count(worker.place) or (worker.raised and worker.place)):
            return
        if not worker.place:
            raise OSError(f"{ATTEMPTS} in a row have failed; see the daemon's log")
        self._crashes.clear()
        error = worker.raised or Error(
            "unsupported", f"the learner {verb} on this {ATTEMPTS} times"
        )
        outcome = await self._journal.run(
            outcomes.note_fault, self.name, worker.place, error, durable=True
        )
        self.recorder.warn(f"{outcome.action} {outcome.id!r} has work set aside: {error.message}")
        if outcome.seq <= self.recorder.reached:
            self.recorder.announce(outcome)  # A replay would not.

    def _hear(self, report: link.Report) -> None:
        match report:
            case link.Warned():
                self.recorder.warn(report.text)
            case link.Saved():
                self.recorder.note_saved(report.model)
            case link.Unlearned():
                self.recorder.note_unlearned(report.errors)
            case link.Refitted():
                self._failed_refits = 0
                self.rereader.refitted |= report.swapped
                self._advance(report.model)
                self._bulletin.post(self.status())
            case link.Loaded():
                self._worker.send(link.Follow(self.last_seq))
                self._advance(report.model)
            case link.Applied():
                self._advance(report.model)
                self._record(report.outcome)

    def _advance(self, model: ModelStatus) -> None:
        self.model = model
        if model.stalled or (model.settled and model.learned >= self.recorder.reached):
            self.recorder.note_refit(failed=model.stalled)
        self.last_used = self._advanced = time.monotonic()
        self._order_refit()
        self.rereader.wake()
        self._notify()
        self._pool.make_room()

    def _record(self, outcome: Outcome) -> None:
        if outcome.seq <= self.recorder.reached:
            return
        self._crashes.clear()
        status = self.status()
        self.recorder.record(outcome).add_done_callback(lambda _: self._bulletin.post(status))
        if self._failed_refits >= ATTEMPTS and outcome.action in FRESH_STARTS:
            self._failed_refits = 0
            self.retire()

    def _notify(self) -> None:
        self._change.set()
        self._change = asyncio.Event()
