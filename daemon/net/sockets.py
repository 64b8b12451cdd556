"""The daemon's sockets: those in its folder, and those on TCP, for the listed CURVE keys."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, get_args

import zmq
import zmq.asyncio
from zmq.utils import z85

from copista.daemon.net.access import Access
from copista.proto import limits, wire
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, Socket
from copista.proto.keys import Keyring

QUEUED_MESSAGES = 50_000
"""For each peer: how many replies or events may wait to leave."""
UNTAKEN_REQUESTS, UNTAKEN_STREAMED = 2, 5_000
"""For each peer: how many messages ZeroMQ may hold, where nothing counts their bytes. Beyond these,
a client waits. A plain publisher cannot, and so has more room."""
LINGER_MILLISECONDS = 200

REBIND_SECONDS = 0.02
PORT_TRIES = 20


def listener(context: zmq.asyncio.Context, kind: int) -> zmq.asyncio.Socket:
    """A socket with the daemon's limits, not yet bound or connected."""
    socket = context.socket(kind)
    socket.maxmsgsize = limits.FRAME_BYTES
    socket.sndhwm = QUEUED_MESSAGES
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = 60
    if kind == zmq.ROUTER:
        socket.rcvhwm = UNTAKEN_REQUESTS
    if kind == zmq.SUB:
        socket.rcvhwm = UNTAKEN_STREAMED
        socket.subscribe(b"")
    if kind == zmq.XPUB:
        socket.maxmsgsize = limits.META_BYTES  # Subscribers send nothing but topics.
        socket.setsockopt(zmq.XPUB_VERBOSE, 1)
    return socket


def encrypt(socket: zmq.asyncio.Socket, secret: str, domain: str) -> None:
    """Make a socket a CURVE server, whose peers' keys are checked by the guard of `domain`."""
    socket.curve_server = True
    socket.curve_secretkey = secret.encode()
    socket.zap_domain = domain.encode()


class Sockets:
    """The owner's sockets, and the check of every CURVE key in their context."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._served: BinaryIO | None = None
        self.context = zmq.asyncio.Context()
        self.guards: dict[str, Callable[[str], bool]] = {}
        """By a socket's domain, whether it admits a public key."""
        # This comes first: with no authenticator (ZAP, RFC 27), CURVE would admit any key.
        self._authenticator = self.context.socket(zmq.REP)
        self._authenticator.bind("inproc://zeromq.zap.01")
        self.control = listener(self.context, zmq.ROUTER)
        self.stream = listener(self.context, zmq.SUB)
        self.events = listener(self.context, zmq.XPUB)

    def bind(self) -> None:
        """Take the folder's lock first: a second bind would steal the first one's path."""
        # Control comes last, because clients take it as the sign that a daemon runs.
        names: list[Socket] = ["events", "stream", "control"]
        try:
            for name in names:
                if self._folder.has_ipc:
                    getattr(self, name).bind(self._folder.address(name))
                else:
                    self._bind_loopback(name)
        except zmq.ZMQError as error:
            raise Unavailable(f"cannot make sockets in {self._folder.path}: {error}") from error
        if not self._folder.has_ipc:
            self._served = self._folder.hold("served")

    async def authenticate(self) -> None:
        while True:
            version, ticket, domain, *_, credential = await self._authenticator.recv_multipart()
            key = z85.encode(credential)
            status = b"200" if self.guards[domain.decode()](key.decode()) else b"400"
            await self._authenticator.send_multipart([version, ticket, status, b"", key, b""])
            await asyncio.sleep(0)

    def close(self) -> None:
        """ZeroMQ leaves the files of its sockets behind. The folder's lock must still be held."""
        if self._served:
            self._served.close()
        self.context.destroy(LINGER_MILLISECONDS)
        for name in get_args(Socket) if self._folder.has_ipc else ():
            Path(self._folder.socket_path(name)).unlink(missing_ok=True)

    def _bind_loopback(self, name: Socket) -> None:
        socket, own = getattr(self, name), self._folder.loopback()
        self.guards["owner"] = lambda key: key == own.public
        encrypt(socket, own.secret, "owner")
        for _ in range(PORT_TRIES):
            with suppress(zmq.ZMQError):
                socket.bind(self._folder.address(name))
                return
            self._folder.loopback(taken=name)
        socket.bind(self._folder.address(name))


class TcpSockets:
    def __init__(self, sockets: Sockets, host: str, port: int, keyring: Keyring) -> None:
        self._context = sockets.context
        self._host, self._port = f"[{host.strip('[]')}]" if ":" in host else host, port
        self.keys = Access(keyring, "key")
        self._own = keyring.own()
        self._subscribers: set[str] = set()
        sockets.guards |= {"control": self._admits, "events": self._subscribe}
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

    def _admits(self, key: str) -> bool:
        return key in self.keys.holders()

    def _subscribe(self, key: str) -> bool:
        if admitted := self._admits(key):
            self._subscribers.add(key)
        return admitted

    def _listen(self, kind: int, domain: str, port: int) -> zmq.asyncio.Socket:
        socket = listener(self._context, kind)
        encrypt(socket, self._own.secret, domain)
        socket.ipv6 = wire.is_ipv6(address := f"tcp://{self._host}:{port}")
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            socket.close(0)
            reason = zmq.strerror(error.errno or 0)
            raise Unavailable(f"cannot listen on {address} ({reason}); change [tcp]") from error
        return socket
