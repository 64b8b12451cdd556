"""Sending to a daemon's stream, without losing anything."""

import time
from typing import Self

import msgspec
import zmq

from copista.clients.place import open_socket, unanswered
from copista.clients.subscriber import Event, Subscriber
from copista.proto import wire
from copista.proto.errors import Error, Refused
from copista.proto.folder import Folder, StatePath
from copista.proto.messages import Streamed

WINDOW = 256
"""How many messages may be unconfirmed, before `publish` waits."""
FIRST_PATIENCE_SECONDS = 5.0
LAST_PATIENCE_SECONDS = 60.0
"""While nothing is confirmed, the time between resends doubles from the first to the last."""
OUTCOMES = ("transcription/", "learned/", "rejected/")


class Publisher:
    """Sends each message again, with the same id, until an event gives its outcome.

    Leaving the `with` block waits for every outcome. A call that waits raises `Unavailable`
    after `timeout` seconds with no daemon; `flush` can then be called again.
    """

    def __init__(self, state: StatePath = None, *, timeout: float = 10.0) -> None:
        self.refused: dict[str, Refused] = {}
        """By id, the messages that the daemon declined for a fault of their own."""
        self._folder = Folder(state)
        self._timeout = timeout
        self._unconfirmed: dict[tuple[str, str], list[bytes]] = {}
        self._events = Subscriber(state, *OUTCOMES, timeout=timeout)
        # Unlike PUB, XPUB can tell when the daemon listens: at first, and after each restart.
        self._socket = open_socket(self._folder, zmq.XPUB)
        self._socket.setsockopt(zmq.XPUB_VERBOSE, 1)
        self._socket.connect(self._folder.address("stream"))
        if not self._socket.poll(int(timeout * 1000)):
            self.close()
            raise unanswered(self._folder)
        self._socket.recv()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure:
                self.flush()
        finally:
            self.close()

    def close(self) -> None:
        """Give up whatever is unconfirmed."""
        self._events.close()
        self._socket.close()

    def publish(self, message: Streamed) -> None:
        frames = [message.type.encode(), wire.encode(message)]
        wire.check_size(frames[1])
        while event := self._events.receive(0):
            self._confirm(event)
        self._wait(WINDOW - 1)
        if (message.hand, message.id) in self._unconfirmed:
            self.flush()  # Two outcomes under one id could not be told apart.
        self._unconfirmed[message.hand, message.id] = frames
        self._socket.send_multipart(frames)

    def flush(self) -> None:
        """Return once every message has had its outcome."""
        self._wait(0)

    def _wait(self, at_most: int) -> None:
        patience = FIRST_PATIENCE_SECONDS
        due = time.monotonic() + patience
        while len(self._unconfirmed) > at_most:
            if not (event := self._events.receive(self._timeout, heartbeats=True)):
                raise unanswered(self._folder)
            if self._confirm(event):
                patience = FIRST_PATIENCE_SECONDS
                due = time.monotonic() + patience
            if self._is_rejoined() or time.monotonic() > due:
                for frames in self._unconfirmed.values():
                    self._socket.send_multipart(frames)
                patience = min(2 * patience, LAST_PATIENCE_SECONDS)
                due = time.monotonic() + patience

    def _is_rejoined(self) -> bool:
        return bool(self._socket.poll(0)) and self._socket.recv() == b"\x01"

    def _confirm(self, event: Event) -> bool:
        name, error = (event["hand"], event.get("id", "")), event.get("error")
        if name not in self._unconfirmed or (error and error["code"] in ("busy", "storage")):
            return False
        del self._unconfirmed[name]
        if error:
            self.refused[event["id"]] = Refused.of(msgspec.convert(error, Error))
        return True
