"""Requests and replies over the control socket."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from copista.clients.place import Remote, open_socket, turned_away, unanswered
from copista.proto import wire
from copista.proto.errors import Error, Refused
from copista.proto.folder import Folder
from copista.proto.messages import Message

WINDOW = 32
"""How many requests may await their replies at once."""
FIRST_PAUSE_SECONDS = 0.05
LAST_PAUSE_SECONDS = 1.0
"""The pause before a `busy` request goes again doubles from the first to the last."""
BUSY_SECONDS = 300.0

Reply = TypeVar("Reply")


class Channel:
    """A connection that outlasts a daemon's restart, by sending again what was not answered.

    So too what was answered `busy`, for up to `BUSY_SECONDS`.
    """

    def __init__(self, place: Folder | Remote, timeout: float) -> None:
        self._place = place
        self._timeout = timeout
        address = place.address("control")
        self._socket = open_socket(place, zmq.DEALER)
        self._socket.sndhwm = 0  # WINDOW bounds it, and a send must not block with no daemon.
        self._monitor = self._socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED
        )
        self._poller = zmq.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self._poller.register(self._monitor, zmq.POLLIN)
        self._connected = False
        self._turned_away = False
        self._sent = 0
        self._frames: dict[bytes, bytes] = {}
        self._answers: dict[bytes, dict[str, Any] | Refused] = {}
        self._socket.connect(address)

    def close(self) -> None:
        if not self._socket.closed:
            self._socket.disable_monitor()
            self._monitor.close(0)
            self._socket.close()

    def exchange(self, messages: Iterable[Message], kind: type[Reply]) -> Iterator[Reply | Refused]:
        """Each message's outcome, in order, with several messages under way at once."""
        tickets: deque[bytes] = deque()
        try:
            for message in messages:
                tickets.append(self._send(message))
                if len(tickets) == WINDOW:
                    yield self._collect(tickets, kind)
            while tickets:
                yield self._collect(tickets, kind)
        finally:
            for ticket in tickets:
                self._frames.pop(ticket, None)
                self._answers.pop(ticket, None)

    def _send(self, message: Message) -> bytes:
        if self._turned_away:  # ZeroMQ has given up the connection.
            raise turned_away(self._place)
        # The daemon echoes the envelope, which matches a reply even when the id was at fault.
        self._sent += 1
        ticket = b"%d" % self._sent
        try:
            frame = wire.encode(message)
            wire.check_size(frame)
        except UnicodeEncodeError:
            self._answers[ticket] = Refused("invalid", "the message holds text that is not UTF-8")
        except Refused as refusal:
            self._answers[ticket] = refusal
        else:
            self._frames[ticket] = frame
            self._transmit(ticket)
        return ticket

    def _collect(self, tickets: deque[bytes], kind: type[Reply]) -> Reply | Refused:
        pause, deadline = FIRST_PAUSE_SECONDS, time.monotonic() + BUSY_SECONDS
        while True:
            while tickets[0] not in self._answers:
                self._receive()
            if not _is_busy(self._answers[tickets[0]]) or time.monotonic() > deadline:
                break
            time.sleep(pause)
            pause = min(2 * pause, LAST_PAUSE_SECONDS)
            while self._socket.poll(0):
                self._receive()
            for ticket in tickets:
                if _is_busy(self._answers.get(ticket)):
                    del self._answers[ticket]
                    self._transmit(ticket)
        self._frames.pop(tickets[0], None)
        answer = self._answers.pop(tickets.popleft())
        return answer if isinstance(answer, Refused) else msgspec.convert(answer, kind)

    def _transmit(self, ticket: bytes) -> None:
        # A send can only block once the key is turned away, which `_receive` will report.
        with suppress(zmq.Again):
            self._socket.send_multipart([ticket, b"", self._frames[ticket]], zmq.DONTWAIT)

    def _receive(self) -> None:
        deadline = time.monotonic() + self._timeout
        while True:
            patience = None if self._connected else max(0, deadline - time.monotonic()) * 1000
            ready = dict(self._poller.poll(None if patience is None else int(patience)))
            if self._socket in ready:
                ticket, _, frame = self._socket.recv_multipart()
                if ticket in self._frames and ticket not in self._answers:
                    answer = msgspec.msgpack.decode(frame)
                    if not answer["ok"]:
                        answer = Refused.of(msgspec.convert(answer["error"], Error))
                    self._answers[ticket] = answer
                return
            if not ready:
                raise unanswered(self._place)
            event = recv_monitor_message(self._monitor)["event"]
            was_connected, self._connected = self._connected, event == zmq.EVENT_HANDSHAKE_SUCCEEDED
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                self._turned_away = True
                raise turned_away(self._place)
            if was_connected and not self._connected:
                deadline = time.monotonic() + self._timeout
                for ticket in self._frames:
                    if ticket not in self._answers:
                        self._transmit(ticket)


def _is_busy(answer: object) -> bool:
    return isinstance(answer, Refused) and answer.code == "busy"
