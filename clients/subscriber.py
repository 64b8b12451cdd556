"""Listening to a daemon's events."""

import time
from collections.abc import Iterator
from typing import Any, Self

import msgspec
import zmq

from copista.clients.place import Place, locate, open_socket, turned_away, unanswered
from copista.proto import wire

Event = dict[str, Any]


class Subscriber:
    """The events whose topics start with any of `topics`, or all events, from now on."""

    def __init__(self, state: Place = None, *topics: str, timeout: float = 10.0) -> None:
        self._place = locate(state)
        address = self._place.address("events")
        self._socket = open_socket(self._place, zmq.SUB)
        self._refusals = self._socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH)
        self._poller = zmq.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self._poller.register(self._refusals, zmq.POLLIN)
        self._socket.connect(address)
        # Subscriptions travel in order, so a heartbeat shows that all of them have arrived.
        for topic in (*(topics or [""]), wire.HEARTBEAT):
            self._socket.subscribe(topic)
        try:
            if not self._wait(timeout):
                raise unanswered(self._place)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Event]:
        while event := self.receive():
            yield event

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._refusals.close(0)
            self._socket.close()

    def receive(self, timeout: float | None = None, *, heartbeats: bool = False) -> Event | None:
        """The next event, or None after `timeout` seconds with none."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self._wait(None if deadline is None else deadline - time.monotonic()):
            topic, body = self._socket.recv_multipart()
            if heartbeats or topic != wire.HEARTBEAT.encode():
                return msgspec.msgpack.decode(body, type=Event)
        return None

    def _wait(self, seconds: float | None) -> bool:
        ready = dict(self._poller.poll(None if seconds is None else max(0, int(seconds * 1000))))
        if ready and self._socket not in ready:
            raise turned_away(self._place)
        return bool(ready)
