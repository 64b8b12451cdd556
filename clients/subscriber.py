"""Listening to a daemon's events."""

import time
from collections.abc import Iterator
from typing import Any, Self

import msgspec
import zmq

from copista.proto import wire
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder, StatePath

Event = dict[str, Any]


class Subscriber:
    """The events whose topics start with any of `topics`, or all events, from now on."""

    def __init__(self, state: StatePath = None, *topics: str, timeout: float = 10.0) -> None:
        self._folder = Folder(state)
        address = self._folder.address("events")
        self._topics = tuple(topic.encode() for topic in topics or [""])
        self._socket = zmq.SyncContext.instance().socket(zmq.SUB)
        self._socket.linger = 0
        self._socket.connect(address)
        # Subscriptions travel in order, so a heartbeat shows that all of them have arrived.
        for topic in (*self._topics, wire.HEARTBEAT.encode()):
            self._socket.subscribe(topic)
        if not self._socket.poll(int(timeout * 1000)):
            self.close()
            raise Unavailable(f"no daemon publishes events on {self._folder.path}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Event]:
        while event := self.receive():
            yield event

    def close(self) -> None:
        self._socket.close()

    def receive(self, timeout: float | None = None) -> Event | None:
        """The next event, or None after `timeout` seconds with none. Heartbeats are left out."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._socket.poll(
            None if deadline is None else max(0, int((deadline - time.monotonic()) * 1000))
        ):
            topic, body = self._socket.recv_multipart()
            if topic != wire.HEARTBEAT.encode():
                return msgspec.msgpack.decode(body, type=Event)
        return None
