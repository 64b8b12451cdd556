"""The daemon's ends of its sockets."""

from collections.abc import Sequence

import zmq
import zmq.asyncio

from copista.proto import limits
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, Socket

QUEUED_MESSAGES = 50_000
"""For each peer: how many stream messages may wait to be taken, or replies and events to leave."""
LINGER_MILLISECONDS = 200


class Sockets:
    def __init__(self, folder: Folder, endpoints: Sequence[str]) -> None:
        self._folder = folder
        self._context = zmq.asyncio.Context()
        self.control = self._context.socket(zmq.ROUTER)
        self.stream = self._context.socket(zmq.SUB)
        self.upstream = self._context.socket(zmq.SUB)
        self.events = self._context.socket(zmq.XPUB)
        self.control.sndhwm = self.events.sndhwm = QUEUED_MESSAGES
        self.events.setsockopt(zmq.XPUB_VERBOSE, 1)
        for socket in (self.stream, self.upstream):
            socket.rcvhwm = QUEUED_MESSAGES
            socket.subscribe(b"")
        # `upstream` has no frame limit, because a connecting SUB that hits one never reconnects.
        self.upstream.tcp_keepalive = 1
        self.upstream.tcp_keepalive_idle = 60
        for endpoint in endpoints:
            try:
                self.upstream.connect(endpoint)
            except zmq.ZMQError as error:
                self.close()
                raise Unavailable(
                    f"cannot subscribe to {endpoint!r} ({zmq.strerror(error.errno or 0)});"
                    " write it as tcp://HOST:PORT or ipc://PATH"
                ) from error

    def bind(self) -> None:
        """Take the folder's lock first: a second bind would steal the first one's path."""
        # Control comes last, because clients take it as the sign that a daemon runs.
        names: list[Socket] = ["events", "stream", "control"]
        for name in names:
            socket = getattr(self, name)
            socket.maxmsgsize = limits.FRAME_BYTES
            try:
                socket.bind(self._folder.address(name))
            except zmq.ZMQError as error:
                raise Unavailable(f"cannot make sockets in {self._folder.path}: {error}") from error

    def close(self) -> None:
        self._context.destroy(LINGER_MILLISECONDS)
