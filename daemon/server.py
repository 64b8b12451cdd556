"""A daemon's configuration, its locks, its start and its stop."""

import asyncio
import logging
import os
import time
import tomllib
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
import webencodings
from msgspec import Meta

from copista.daemon.handlers.context import Context
from copista.daemon.handlers.router import Router
from copista.daemon.journal.hands.hands import Policy
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.net import systemd
from copista.daemon.net.access import Access
from copista.daemon.net.control import Control
from copista.daemon.net.events import Events
from copista.daemon.net.sockets import Sockets, TcpSockets
from copista.daemon.net.stream import Stream, Subscription
from copista.daemon.supervisor.pool import Pool
from copista.daemon.supervisor.processes import listen_in, warm_up
from copista.daemon.supervisor.supervisor import Supervisor
from copista.learner.errors import Unsupported
from copista.learner.language.codes import AUTO, language_code
from copista.learner.settings import Settings
from copista.proto import system
from copista.proto.errors import Unavailable
from copista.proto.folder import CONFIG_FILE, Folder, StatePath
from copista.proto.keys import Keyring

POLL_SECONDS = 0.02
CLAIM_SECONDS = 0.5
"""How long a lock may seem taken only because another process is looking at it."""

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e9)]
Life = Callable[[], Coroutine[Any, Any, None]]
"""The daemon stops when this returns."""

log = logging.getLogger(__name__)


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A part of the TOML file, in which an unknown key is an error."""


class Tcp(Table, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65_534)]
    """For requests. Events leave from the next port."""
    host: str = "127.0.0.1"


class Prometheus(Table, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65_535)]
    host: str = "127.0.0.1"


class Http(Table, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65_535)]
    host: str = "127.0.0.1"
    tls_cert: str | None = None
    tls_key: str | None = None
    """It may be left out if the certificate's file holds the key too."""
    behind_tls_proxy: bool = False
    """Allows plain HTTP on an address other than loopback."""

    def __post_init__(self) -> None:
        if self.tls_key and not self.tls_cert:
            raise ValueError("a TLS key needs its certificate")


class Publisher(Table, frozen=True):
    endpoint: str
    server_key: Annotated[str, Meta(min_length=40, max_length=40)] | None = None
    """The publisher's public CURVE key, in Z85. Without it the connection is plain."""


class Config(Table, frozen=True):
    defaults: dict[str, Any] = {}
    """The settings that a new hand starts with."""
    create_hands: bool = True
    """Whether a hand is created by its first use."""
    max_hands: Positive = 1_000
    unlabelled_megabytes: Annotated[float, Meta(gt=0, le=1e9)] = 1_024
    """How much the images that were read but have no label may weigh, in all."""
    idle_seconds: Seconds = 600
    """A hand that has had no work for this long leaves memory."""
    hang_seconds: Annotated[float, Meta(ge=3, le=1e9)] = 120
    """A learner that makes no progress for this long is taken to hang."""
    tcp: Tcp | None = None
    http: Http | None = None
    subscribe: tuple[Publisher, ...] = ()
    prometheus: Prometheus | None = None

    @property
    def unlabelled_bytes(self) -> int:
        return int(self.unlabelled_megabytes * 2**20)


def load_config(folder: Path, file: Path | None = None) -> Config:
    """The configuration in `file`, else the state folder's own, else the default one."""
    path = file or folder / CONFIG_FILE
    if not (file or path.exists()):
        return Config()
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
        config = msgspec.convert(tomllib.loads(text), Config)
    except UnicodeError:
        raise Unavailable(f"{path} is not in UTF-8; save it again in that encoding") from None
    except OSError as error:
        raise Unavailable(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise Unavailable(f"{path} is not a valid configuration: {error}") from error
    if config.defaults:
        try:
            language_code(msgspec.convert(config.defaults, Settings).language or AUTO)
        except (msgspec.ValidationError, Unsupported) as error:
            raise Unavailable(f"{path} has invalid [defaults]: {error}") from error
    return config


def serve(
    state: StatePath = None,
    subscribe: Sequence[str] = (),
    ready: Callable[[], object] = object,
    config_file: Path | None = None,
    http: Mapping[str, object] | None = None,
) -> None:
    """Run a daemon in the main thread, until SIGINT or SIGTERM.

    It takes requests at once, and calls `ready` when the learner is compiled too. It raises
    `Unavailable` if it cannot start. `http` overrides keys of the configuration's `[http]`.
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
    config = load_config(folder.path, config_file)
    sources = (*config.subscribe, *map(Publisher, subscribe))
    if http:
        config = msgspec.structs.replace(config, http=_overridden(config.http, http))
    with _claim(folder):
        _run(folder, msgspec.structs.replace(config, subscribe=sources), life)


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
    config = msgspec.structs.replace(
        load_config(folder.path), tcp=None, http=None, prometheus=None, subscribe=()
    )
    with ExitStack() as held:
        for take in (partial(folder.lock, "temporary"), folder.claim):
            if not (lock := take()):
                return
            held.enter_context(lock)
        _run(folder, config, life)


def _overridden(table: Http | None, changes: Mapping[str, object]) -> Http:
    try:
        return msgspec.convert({**(msgspec.to_builtins(table) or {}), **changes}, Http)
    except msgspec.ValidationError as error:
        raise Unavailable(f"cannot serve HTTP ({error}); see `copista serve --help`") from error


def _claim(folder: Folder) -> BinaryIO:
    """The folder's lock. A daemon that only serves a command is waited for."""
    deadline = time.monotonic() + CLAIM_SECONDS
    told = False
    while not (lock := folder.claim()):
        if folder.is_locked("temporary"):
            deadline = time.monotonic() + CLAIM_SECONDS
            if not told:
                log.warning("Waiting for the commands that use %s to end", folder.path)
                told = True
        elif time.monotonic() > deadline:
            raise Unavailable(f"a daemon already runs on {folder.path}; use it, or stop it first")
        time.sleep(POLL_SECONDS)
    return lock


def _run(folder: Folder, config: Config, life: Life) -> None:
    # ZeroMQ cannot use the loop that is Windows's default.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(_live(folder, config, life))


async def _live(folder: Folder, config: Config, life: Life) -> None:
    os.umask(0o077)
    stop = asyncio.Event()
    system.on_stop(stop.set)
    async with AsyncExitStack() as cleanup:
        sockets = Sockets(folder)
        cleanup.callback(sockets.close)
        listen_in(folder)
        keyring = Keyring(folder)
        tcp = None
        if config.tcp:
            tcp = TcpSockets(sockets, config.tcp.host, config.tcp.port, keyring)
        subscriptions = [
            Subscription(sockets.context, each.endpoint, each.server_key, keyring)
            for each in config.subscribe
        ]
        events = Events(sockets.events, tcp)
        journal = Committer(folder.path)
        cleanup.callback(journal.close)
        pool = Pool(config.idle_seconds, config.hang_seconds)
        supervisor = Supervisor(journal, events.publish, pool)
        cleanup.push_async_callback(supervisor.close)
        await supervisor.start()
        policy = Policy(
            config.create_hands, config.max_hands, config.defaults, config.unlabelled_bytes
        )
        router = Router(Context(folder.path, journal, supervisor, policy, events.publish))
        control, stream = Control(router), Stream(partial(router.answer, streamed=True), events)
        if address := config.prometheus:
            from copista.daemon.net.prometheus import Figures, exporting  # Slow to import.

            figures = Figures(router, events, stream)
            cleanup.enter_context(exporting(address.host, address.port, figures))
        web = None
        if http := config.http:
            from copista.daemon.net.http import Gateway  # These are slow to import too.
            from copista.daemon.net.http_server import HttpServer, listen

            # With a `Control` of its own, a slow peer there cannot make the sockets `busy`.
            gateway = Gateway(Control(router), events, Access(keyring, "token"))
            encrypted = bool(http.tls_cert or http.behind_tls_proxy)
            port = cleanup.enter_context(listen(http.host, http.port, encrypted=encrypted))
            web = partial(HttpServer(gateway, http.tls_cert, http.tls_key).serve_on, port)
        sockets.bind()
        loops = [
            control.serve(sockets.control),
            sockets.authenticate(),
            stream.follow(sockets.stream),
            stream.work(),
            events.beat(),
            events.greet(sockets.events.recv),
            systemd.feed_watchdog(supervisor.is_stuck),
            stop.wait(),
            life(),
        ]
        for each in subscriptions:
            loops += [stream.follow(each.socket), each.keep_connected(stream.drop_oversized)]
        if tcp:
            loops += [
                control.serve(tcp.control, tcp.keys),
                events.greet(tcp.notice),
            ]
        if web:
            loops.append(web())
        tasks = [asyncio.create_task(loop) for loop in loops]
        ended, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        systemd.notify("STOPPING=1")
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        for task in ended:
            task.result()
