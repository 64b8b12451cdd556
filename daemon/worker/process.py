"""A worker, as the front sees it."""

import asyncio
import multiprocessing
import socket
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from multiprocessing.process import BaseProcess
from typing import Self

from copista.daemon.worker import link

forkserver = multiprocessing.get_context("forkserver")
forkserver.set_forkserver_preload(["copista.daemon.worker.preload"])
_starting = threading.Lock()


class Worker:
    def __init__(
        self, process: BaseProcess, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._process = process
        self._reader = reader
        self._writer = writer

    @classmethod
    async def start(cls, charge: link.Charge) -> Self:
        ours, theirs = socket.socketpair()
        process = forkserver.Process(target=_work, args=(theirs, charge))
        try:
            await start(process, theirs)
        except BaseException:
            ours.close()  # A worker that starts after all finds no front, and ends.
            raise
        return cls(process, *await asyncio.open_unix_connection(sock=ours))

    def send(self, order: link.Order) -> None:
        self._writer.write(link.frame(order))

    async def reports(self) -> AsyncIterator[link.Report]:
        """What the worker says, until it ends."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                (length,) = link.LENGTH.unpack(await self._reader.readexactly(link.LENGTH.size))
                yield link.reports.decode(await self._reader.readexactly(length))

    def kill(self) -> None:
        self._writer.transport.abort()  # Closing would wait for a stuck worker to read.
        if self._process.is_alive():
            self._process.kill()


async def warm_up() -> None:
    """Return once the forkserver has compiled the learner, so that workers start at once."""
    await start(forkserver.Process())


async def start(process: BaseProcess, passed: socket.socket | None = None) -> None:
    """The first start blocks while numba compiles, in a thread that cannot hold up an exit.

    That thread closes the `passed` socket: closed any sooner, it would bring down the forkserver.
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


def _work(connection: socket.socket, charge: link.Charge) -> None:
    from copista.daemon.worker.main import work  # Here, so that the front never loads numba.

    work(connection, charge)
