"""Sending to a daemon's stream."""

from typing import Self

import zmq

from copista.proto import wire
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, StatePath
from copista.proto.messages import Streamed


class Publisher:
    """Sends messages without waiting for their outcomes, which come as events."""

    def __init__(self, state: StatePath = None, *, timeout: float = 10.0) -> None:
        self._folder = Folder(state)
        address = self._folder.address("stream")
        # Unlike PUB, XPUB can tell when the daemon listens, and can wait when it is behind.
        self._socket = zmq.SyncContext.instance().socket(zmq.XPUB)
        self._socket.setsockopt(zmq.XPUB_NODROP, 1)
        self._socket.linger = int(timeout * 1000)
        self._socket.connect(address)
        if not self._socket.poll(int(timeout * 1000)):
            self._socket.close(0)
            raise Unavailable(f"no daemon listens to the stream on {self._folder.path}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def publish(self, message: Streamed) -> None:
        frame = wire.encode(message)
        wire.check_size(frame)
        self._socket.send_multipart([message.type.encode(), frame])
