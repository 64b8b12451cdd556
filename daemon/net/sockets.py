"""The daemon's ends of the sockets in its folder."""

import zmq
import zmq.asyncio

from copista.proto import limits
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, Socket

QUEUED_MESSAGES = 50_000
"""For each peer: how many stream messages may wait to be taken, or replies and events to leave."""
LINGER_MILLISECONDS = 200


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
        self.context.destroy(LINGER_MILLISECONDS)
