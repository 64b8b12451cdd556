"""The daemon's sockets: those in its folder, and those on TCP, for the listed CURVE keys."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import get_args

import zmq
import zmq.asyncio
from zmq.utils import z85

from copista.daemon.net.access import Access
from copista.proto import limits, wire
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, Socket
from copista.proto.keys import Keyring

QUEUED_MESSAGES = 50_000
"""For each peer: how many stream messages may wait to be taken, or replies and events to leave."""
LINGER_MILLISECONDS = 200

REBIND_SECONDS = 0.02


def listener(context: zmq.asyncio.Context, kind: int) -> zmq.asyncio.Socket:
    """A socket with the daemon's limits, not yet bound or connected."""
    socket = context.socket(kind)
    socket.maxmsgsize = limits.FRAME_BYTES
    socket.sndhwm = QUEUED_MESSAGES
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = 60
    if kind == zmq.SUB:
        socket.rcvhwm = QUEUED_MESSAGES
        socket.subscribe(b"")
    if kind == zmq.XPUB:
        socket.maxmsgsize = limits.META_BYTES  # Subscribers send nothing but topics.
        socket.setsockopt(zmq.XPUB_VERBOSE, 1)
    return socket


class Sockets:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.context = zmq.asyncio.Context()
        self.control = listener(self.context, zmq.ROUTER)
        self.stream = listener(self.context, zmq.SUB)
        self.events = listener(self.context, zmq.XPUB)

    def bind(self) -> None:
        """Take the folder's lock first: a second bind would steal the first one's path."""
        # Control comes last, because clients take it as the sign that a daemon runs.
        names: list[Socket] = ["events", "stream", "control"]
        for name in names:
            try:
                getattr(self, name).bind(self._folder.address(name))
            except zmq.ZMQError as error:
                raise Unavailable(f"cannot make sockets in {self._folder.path}: {error}") from error

    def close(self) -> None:
        """ZeroMQ leaves the files of its sockets behind. The folder's lock must still be held."""
        self.context.destroy(LINGER_MILLISECONDS)
        for name in get_args(Socket):
            Path(self._folder.socket_path(name)).unlink(missing_ok=True)


class TcpSockets:
    def __init__(
        self, context: zmq.asyncio.Context, host: str, port: int, keyring: Keyring
    ) -> None:
        self._context = context
        self._host, self._port = f"[{host.strip('[]')}]" if ":" in host else host, port
        self.keys = Access(keyring, "key")
        self._own = keyring.own()
        self._subscribers: set[str] = set()
        # This comes first: with no authenticator (ZAP, RFC 27), CURVE would admit any key.
        self._authenticator = context.socket(zmq.REP)
        self._authenticator.bind("inproc://zeromq.zap.01")
        self.control = self._listen(zmq.ROUTER, "control", port)
        self._events = self._listen(zmq.XPUB, "events", port + 1)

    def publish(self, frames: list[bytes]) -> None:
        if self._subscribers and not self._subscribers <= self.keys.holders().keys():
            # ZeroMQ cannot drop one peer. All go, and those who still have a key come back.
            self._subscribers.clear()
            self._events.close(0)
        if not self._events.closed:
            self._events.send_multipart(frames, zmq.DONTWAIT)

    async def notice(self) -> bytes:
        """The next subscription notice, from whichever socket carries the events by then."""
        while True:
            while self._events.closed:
                await asyncio.sleep(REBIND_SECONDS)
                with suppress(Unavailable):  # ZeroMQ frees the port in its own time.
                    self._events = self._listen(zmq.XPUB, "events", self._port + 1)
            receipt = asyncio.ensure_future(self._events.recv())
            await asyncio.wait([receipt])
            if not receipt.cancelled():  # As it is when the socket is closed.
                return receipt.result()

    async def authenticate(self) -> None:
        while True:
            version, ticket, domain, *_, credential = await self._authenticator.recv_multipart()
            key = z85.encode(credential).decode()
            admitted = key in self.keys.holders()
            if admitted and domain == b"events":
                self._subscribers.add(key)
            status = b"200" if admitted else b"400"
            await self._authenticator.send_multipart(
                [version, ticket, status, b"", key.encode(), b""]
            )
            await asyncio.sleep(0)

    def _listen(self, kind: int, domain: str, port: int) -> zmq.asyncio.Socket:
        socket = listener(self._context, kind)
        socket.curve_server = True
        socket.curve_secretkey = self._own.secret.encode()
        socket.zap_domain = domain.encode()
        socket.ipv6 = wire.is_ipv6(address := f"tcp://{self._host}:{port}")
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            socket.close(0)
            reason = zmq.strerror(error.errno or 0)
            raise Unavailable(f"cannot listen on {address} ({reason}); change [tcp]") from error
        return socket
