"""The front's end of its child processes: a hand's worker, and one that does jobs on pages."""

import asyncio
import itertools
import multiprocessing
import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from importlib import import_module
from multiprocessing import connection
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, TypeVar

from copista.daemon.journal.outcomes import Work
from copista.daemon.worker import link
from copista.learner.results import Survey
from copista.proto import messages, system
from copista.proto.errors import Error, Refused, refusing
from copista.proto.folder import Folder
from copista.proto.messages import Question, Read

JOB_SECONDS = 600.0
SPARE_SECONDS = 0.0 if system.FORKS else 30.0
"""How long a process waits for another job. One that is spawned takes seconds to start."""
POLL_SECONDS = 0.02
PRELOAD = "copista.daemon.worker.preload"

Result = TypeVar("Result")

_context = (
    multiprocessing.get_context("forkserver")
    if system.FORKS
    else multiprocessing.get_context("spawn")
)
if system.FORKS:
    _context.set_forkserver_preload([PRELOAD])
_starting = threading.Lock()


class Worker:
    """One worker's life: its reads, the work that it has in hand, and how it ended."""

    def __init__(self) -> None:
        self.stalled_seconds = 0.0
        """Counted in ticks, and not by the clock, so that a laptop's sleep is no stall."""
        self.is_open = False
        """Whether the worker has its model, and takes orders."""
        self.opened = 0.0
        self.place: Work | None = None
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
        self._orders: asyncio.StreamWriter | None = None
        self._heard = False
        """A worker that is spawned, and not forked, says nothing until it has compiled."""
        self._tickets = itertools.count()
        self._reads: dict[int, asyncio.Future[link.Transcribed | None]] = {}

    def send(self, order: link.Order) -> None:
        if self._orders and self.is_open:
            self._orders.write(link.frame(order))

    def refit(self) -> None:
        if self.is_open and not self.refitting:
            self.refitting = True
            self.send(link.Refit())

    def stop(self) -> None:
        self.send(link.Stop())
        self.is_open = False

    def read(
        self, read: Read, page: Survey | None, pixels: link.Pixels | None = None
    ) -> asyncio.Future[link.Transcribed | None]:
        """The worker's answer, or None if it ends first."""
        return self._ask(link.Transcribe(next(self._tickets), read, pixels, page))

    def ask(self, question: Question) -> asyncio.Future[link.Transcribed | None]:
        return self._ask(link.Ask(next(self._tickets), question))

    def export(
        self, path: Path, terms: messages.Export | None, cer: float | None
    ) -> asyncio.Future[link.Transcribed | None]:
        return self._ask(link.Export(next(self._tickets), str(path), terms, cer))

    async def run(self, charge: link.Charge, hear: Callable[[link.Report], None]) -> None:
        """Start a worker, and pass on what it says for as long as it lives."""
        ours, theirs = system.socket_pair()
        process = _context.Process(target=_work, args=(theirs, charge))
        guard = asyncio.create_task(self._guard(process, charge.hang_seconds))
        try:
            await _start(process, theirs)
            reports, self._orders = await asyncio.open_connection(sock=ours)
            self.stalled_seconds = 0.0
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (length,) = link.LENGTH.unpack(await reports.readexactly(link.LENGTH.size))
                    self._note(report := link.reports.decode(await reports.readexactly(length)))
                    hear(report)
        finally:
            guard.cancel()
            self.stalled_seconds, self.is_open = 0.0, False
            if self._orders:
                self._kill(process)
            else:
                ours.close()  # A worker that starts after all finds no front, and ends.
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
                self.stalled_seconds, self._heard = 0.0, True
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

    async def _guard(self, process: BaseProcess, hang_seconds: float) -> None:
        """End a worker that hangs, or that died and left its socket open, as it can on Windows."""
        was_dead = False
        while not (was_dead or self.hung):  # A tick after its death, its last reports are read.
            was_dead = bool(self._orders) and not process.is_alive()
            await asyncio.sleep(link.PULSE_SECONDS)
            self.stalled_seconds += link.PULSE_SECONDS
            patience = hang_seconds + link.PULSE_SECONDS if self._heard else JOB_SECONDS
            self.hung = bool(self._orders) and self.stalled_seconds > patience
        self._kill(process)

    def _kill(self, process: BaseProcess) -> None:
        assert self._orders
        self._orders.transport.abort()  # Closing would wait for a stuck worker to read.
        if process.is_alive():
            process.kill()


class _JobProcess:
    """Does one job at a time. Unlike an executor's, it can be killed when a request is dropped."""

    idle: ClassVar[dict["_JobProcess", asyncio.TimerHandle]] = {}

    def __init__(self) -> None:
        self._ours, self._theirs = _context.Pipe()
        self._process = _context.Process(target=_do_jobs, args=(self._theirs,), daemon=True)

    @classmethod
    async def take(cls) -> "_JobProcess":
        while cls.idle:
            found, timer = cls.idle.popitem()
            timer.cancel()
            if found._process.is_alive():
                return found
        new = cls()
        await _start(new._process, new._theirs)
        return new

    def do(self, job: Callable[..., object], arguments: tuple[Any, ...]) -> Any:
        self._ours.send((job, arguments))
        return self._ours.recv()

    def rest(self) -> None:
        self.idle[self] = asyncio.get_running_loop().call_later(SPARE_SECONDS, self.kill)

    def kill(self) -> None:
        self.idle.pop(self, None)
        if self._process.is_alive():
            self._process.kill()


async def run_apart(job: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function in a process that ends soon after it, and so gives its memory back."""
    process = await _JobProcess.take()
    with ExitStack() as on_failure:
        on_failure.callback(process.kill)
        try:
            outcome: Result | Refused = await asyncio.wait_for(
                asyncio.to_thread(process.do, job, arguments), JOB_SECONDS
            )
        except (OSError, EOFError):
            raise Refused(
                "unsupported",
                "work on this page crashed, hung or ran out of memory; try a smaller scan",
            ) from None
        if isinstance(outcome, Refused):
            raise outcome
        on_failure.pop_all()
    process.rest()
    return outcome


def listen_in(folder: Folder) -> None:
    """Keep the forkserver's socket out of the temporary folder, which systems clean by age."""

    def address(family: str) -> str:
        Path(path := folder.socket_path("workers")).unlink(missing_ok=True)
        return path

    # multiprocessing has no setting for it, and asks this function each time the server starts.
    if system.FORKS:
        vars(connection)["arbitrary_address"] = address


async def warm_up() -> None:
    """Return once the learner is compiled, so that no label waits for that."""
    await _start(process := _context.Process(target=_compile))
    try:
        while process.is_alive():
            await asyncio.sleep(POLL_SECONDS)
    finally:
        if process.is_alive():
            process.kill()


async def _start(process: BaseProcess, passed: AbstractContextManager[Any] | None = None) -> None:
    """The first start blocks while numba compiles, in a thread that cannot hold up an exit.

    That thread closes what is `passed`: closed any sooner, it would bring down the forkserver.
    """
    started: Future[None] = Future()
    started.set_running_or_notify_cancel()

    def launch() -> None:
        try:
            with _starting, passed or nullcontext():
                process.start()
        except (OSError, EOFError) as error:
            started.set_exception(OSError(f"the learner cannot start ({error})"))
        else:
            started.set_result(None)

    threading.Thread(target=launch, daemon=True).start()
    await asyncio.wrap_future(started)


def _preload() -> ModuleType:
    """Called in a child, so that the front never loads numba."""
    system.ignore_stops()  # Ctrl-C and systemd signal every process. The front stops its own.
    system.end_with_parent()
    return import_module(PRELOAD)


def _compile() -> None:
    learner = _preload()
    if not learner.is_compiled:
        learner.warm_up()


def _work(front: socket.socket, charge: link.Charge) -> None:
    _preload().work(front, charge)


def _do_jobs(front: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    system.end_with_parent()
    with suppress(ConnectionError, EOFError):
        while True:
            job, arguments = front.recv()
            try:
                with refusing():
                    front.send(job(*arguments))
            except Refused as refusal:
                front.send(refusal)
