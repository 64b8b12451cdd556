"""Requests and replies over the control socket."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from copista.proto import wire
from copista.proto.errors import Refused, Unavailable
from copista.proto.folder import Folder
from copista.proto.messages import Message

WINDOW = 32
"""How many requests may await their replies at once."""

Reply = TypeVar("Reply")


class Channel:
    """A connection that outlasts a daemon's restart, by sending again what was not answered."""

    def __init__(self, folder: Folder, timeout: float) -> None:
        self._folder = folder
        self._timeout = timeout
        address = folder.address("control")
        self._socket = zmq.SyncContext.instance().socket(zmq.DEALER)
        self._socket.linger = 0
        self._socket.sndhwm = 0  # WINDOW bounds it, and a send must not block with no daemon.
        self._monitor = self._socket.get_monitor_socket(
            zmq.EVENT_CONNECTED | zmq.EVENT_DISCONNECTED
        )
        self._poller = zmq.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self._poller.register(self._monitor, zmq.POLLIN)
        self._connected = False
        self._sent = 0
        self._unanswered: dict[bytes, bytes] = {}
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
                self._unanswered.pop(ticket, None)
                self._answers.pop(ticket, None)

    def _send(self, message: Message) -> bytes:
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
            self._unanswered[ticket] = frame
            self._socket.send_multipart([ticket, b"", frame])
        return ticket

    def _collect(self, tickets: deque[bytes], kind: type[Reply]) -> Reply | Refused:
        while tickets[0] not in self._answers:
            self._receive()
        answer = self._answers.pop(tickets.popleft())
        if isinstance(answer, Refused):
            return answer
        return msgspec.convert(answer, kind) if answer["ok"] else Refused(**answer["error"])

    def _receive(self) -> None:
        deadline = time.monotonic() + self._timeout
        while True:
            patience = None if self._connected else max(0, deadline - time.monotonic()) * 1000
            ready = dict(self._poller.poll(None if patience is None else int(patience)))
            if self._socket in ready:
                ticket, _, frame = self._socket.recv_multipart()
                if self._unanswered.pop(ticket, None):
                    self._answers[ticket] = msgspec.msgpack.decode(frame)
                return
            if not ready:
                raise Unavailable(
                    f"no daemon answers on {self._folder.path}; start one with `copista serve`"
                )
            self._connected = recv_monitor_message(self._monitor)["event"] == zmq.EVENT_CONNECTED
            if not self._connected:
                deadline = time.monotonic() + self._timeout
                for ticket, frame in self._unanswered.items():
                    self._socket.send_multipart([ticket, b"", frame])
