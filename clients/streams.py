"""The daemon's two streams: `Subscriber` follows its events, and `Publisher` sends it work."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import msgspec
import zmq

from copista.clients.place import Place, locate, open_socket, turned_away, unanswered
from copista.proto import wire
from copista.proto.errors import Error, Refused
from copista.proto.folder import Folder, StatePath
from copista.proto.messages import Read, Streamed

Event = dict[str, Any]

WINDOW = 256
"""How many messages may be unconfirmed, before `publish` waits."""

FIRST_PATIENCE_SECONDS = 5.0

LAST_PATIENCE_SECONDS = 60.0
"""While nothing is confirmed, the time between resends doubles from the first to the last."""

OUTCOMES = ("transcription/", "learned/", "rejected/")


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


class _Sent(NamedTuple):
    frames: list[bytes]
    ink: str | bytes | None
    """The target or the image that it labels."""


class Publisher:
    """Sends each message again, with the same id and in order, until an event gives its outcome.

    Leaving the `with` block waits for every outcome. A call that waits raises `Unavailable`
    after `timeout` seconds with no daemon; `flush` can then be called again.
    """

    def __init__(self, state: StatePath = None, *, timeout: float = 10.0) -> None:
        self.refused: dict[str, Refused] = {}
        """By id, the messages that the daemon declined for a fault of their own."""
        self._folder = Folder(state)
        self._timeout = timeout
        self._unconfirmed: dict[tuple[str, str], _Sent] = {}
        self._events = Subscriber(state, *OUTCOMES, timeout=timeout)
        # Unlike PUB, XPUB can tell when the daemon listens: at first, and after each restart.
        self._socket = open_socket(self._folder, zmq.XPUB)
        # A new connection carries nothing until `_rejoin` opens it, so no message overtakes
        # those that a restart lost.
        self._socket.setsockopt(zmq.IMMEDIATE, 1)
        self._socket.setsockopt(zmq.XPUB_MANUAL, 1)
        self._socket.connect(self._folder.address("stream"))
        if not self._socket.poll(int(timeout * 1000)):
            self.close()
            raise unanswered(self._folder)
        self._rejoin()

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
        self._rejoin()
        name = message.hand, message.id
        ink = None if isinstance(message, Read) else message.target or message.image
        # Two outcomes under one id could not be told apart. And an older label of the same ink
        # may yet be refused as `busy`, and would then replace this one when it is sent again.
        if name in self._unconfirmed or (
            ink and ink in (p.ink for p in self._unconfirmed.values())
        ):
            self.flush()
        self._unconfirmed[name] = _Sent(frames, ink)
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
            self._rejoin()
            if time.monotonic() > due:
                self._resend()
                patience = min(2 * patience, LAST_PATIENCE_SECONDS)
                due = time.monotonic() + patience

    def _rejoin(self) -> None:
        """Accept the subscription of a daemon that has just started, and send it what is owed."""
        while self._socket.poll(0):
            if self._socket.recv() == b"\x01":
                self._socket.subscribe(b"")
                self._resend()

    def _resend(self) -> None:
        for sent in self._unconfirmed.values():
            self._socket.send_multipart(sent.frames)

    def _confirm(self, event: Event) -> bool:
        name, error = (event["hand"], event.get("id", "")), event.get("error")
        if name not in self._unconfirmed or (error and error["code"] in ("busy", "storage")):
            return False
        del self._unconfirmed[name]
        if error:
            self.refused[event["id"]] = Refused.of(msgspec.convert(error, Error))
        return True
