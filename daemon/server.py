"""A daemon's life: its locks, its start and its stop."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from copista.daemon import systemd
from copista.daemon.config import Config, Subscription, load
from copista.daemon.events import Events
from copista.daemon.front import Front
from copista.daemon.gate import Gate
from copista.daemon.service import Service
from copista.daemon.sockets import Sockets
from copista.daemon.stream import Stream
from copista.daemon.upstream import Upstream
from copista.daemon.worker.process import warm_up
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, StatePath
from copista.proto.keys import Keyring

POLL_SECONDS = 0.02
CLAIM_SECONDS = 0.5
"""How long a lock may seem taken only because another process is looking at it."""

log = logging.getLogger(__name__)


def serve(
    state: StatePath = None,
    subscribe: Sequence[str] = (),
    ready: Callable[[], object] = object,
    config_file: Path | None = None,
) -> None:
    """Run a daemon in the main thread, until SIGINT or SIGTERM.

    It takes requests at once, and calls `ready` when the learner is compiled too. It raises
    `Unavailable` if it cannot start.
    """

    async def life() -> None:
        try:
            await warm_up()
        except OSError as error:
            raise Unavailable(str(error)) from error
        systemd.notify("READY=1")
        ready()
        await asyncio.Future()

    folder = Folder(state)
    folder.create()
    config = load(folder.path, config_file)
    sources = (*config.subscribe, *map(Subscription, subscribe))
    with _claim(folder):
        asyncio.run(_run(folder, msgspec.structs.replace(config, subscribe=sources), life))


def serve_commands(state: StatePath) -> None:
    """Run a daemon for as long as any command uses the folder, unless it has one already."""

    async def life() -> None:
        # Holding this to the end makes a new command wait, and then start a new daemon.
        while not (lock := folder.lock("users")):
            await asyncio.sleep(POLL_SECONDS)
        held.enter_context(lock)

    folder = Folder(state)
    folder.create()
    # A command opens nothing to others, and takes nothing from them.
    config = msgspec.structs.replace(load(folder.path), tcp=None, prometheus=None, subscribe=())
    with ExitStack() as held:
        for name in ("temporary", "daemon"):
            if not (lock := folder.lock(name)):
                return
            held.enter_context(lock)
        asyncio.run(_run(folder, config, life))


def _claim(folder: Folder) -> BinaryIO:
    """The folder's lock. A daemon that only serves a command is waited for."""
    deadline = time.monotonic() + CLAIM_SECONDS
    told = False
    while not (lock := folder.lock("daemon")):
        if folder.is_locked("temporary"):
            deadline = time.monotonic() + CLAIM_SECONDS
            if not told:
                log.warning("Waiting for the commands that use %s to end", folder.path)
                told = True
        elif time.monotonic() > deadline:
            raise Unavailable(f"a daemon already runs on {folder.path}; use it, or stop it first")
        time.sleep(POLL_SECONDS)
    return lock


async def _run(
    folder: Folder, config: Config, life: Callable[[], Coroutine[Any, Any, None]]
) -> None:
    os.umask(0o077)
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as cleanup:
        sockets = Sockets(folder)
        cleanup.callback(sockets.close)
        keyring = Keyring(folder)
        gate = Gate(sockets.context, config.tcp, keyring) if config.tcp else None
        upstreams = [Upstream(sockets.context, source, keyring) for source in config.subscribe]
        events = Events(sockets.events, gate)
        service = Service(folder.path, events, config)
        cleanup.push_async_callback(service.close)
        front = Front(service)
        stream = Stream(partial(service.answer, streamed=True), events)
        if config.prometheus:
            from copista.daemon.prometheus import Figures, exporting  # Slow to import.

            cleanup.enter_context(exporting(config.prometheus, Figures(service, events, stream)))
        sockets.bind()
        loops = [
            front.answer_control(sockets.control),
            stream.follow(sockets.stream),
            stream.work(),
            events.beat(),
            events.greet(sockets.events.recv),
            systemd.feed_watchdog(service.is_stuck),
            stop.wait(),
            life(),
        ]
        for upstream in upstreams:
            loops += [
                stream.follow(upstream.socket),
                upstream.keep_connected(stream.drop_oversized),
            ]
        if gate:
            loops += [
                gate.authenticate(),
                front.answer_control(gate.control, gate),
                events.greet(gate.notice),
            ]
        tasks = [asyncio.create_task(loop) for loop in loops]
        ended, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        systemd.notify("STOPPING=1")
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        for task in ended:
            task.result()
