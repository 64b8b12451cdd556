"""The events socket."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import zmq
import zmq.asyncio

from copista.daemon.net.sockets import QUEUED_MESSAGES, TcpSockets
from copista.proto import wire
from copista.proto.messages import DEFAULT_HAND, VERSION

HEARTBEAT_SECONDS = 1.0
TOPICS = 20_000
"""Past this many, a rejection that would open a topic goes to the default hand's."""

Follower = asyncio.Queue[dict[str, Any]]


class Events:
    def __init__(self, socket: zmq.asyncio.Socket, tcp: TcpSockets | None = None) -> None:
        self._socket = socket
        self._tcp = tcp
        self._followers: set[Follower] = set()
        self._epoch = secrets.token_hex(8)
        self.counts: Counter[str] = Counter()
        """How many events each topic has had."""
        self.dropped = 0
        """How many stream messages there was no room for."""

    def publish(self, kind: str, hand: str, /, **fields: Any) -> None:
        topic = wire.topic(kind, hand)
        if kind == "rejected" and topic not in self.counts and len(self.counts) >= TOPICS:
            topic = wire.topic(kind, DEFAULT_HAND)
        self.counts[topic] += 1
        head = {"v": VERSION, "type": kind, "hand": hand, "n": self.counts[topic]}
        event = head | {"epoch": self._epoch} | fields
        # XPUB never blocks: it drops what a subscriber has no room for.
        frames = [topic.encode(), wire.encode(event)]
        self._socket.send_multipart(frames, zmq.DONTWAIT)
        if self._tcp:
            self._tcp.publish(frames)
        for follower in self._followers:
            with suppress(asyncio.QueueFull):
                follower.put_nowait(event)

    @contextmanager
    def following(self) -> Iterator[Follower]:
        """Every event from now on, for a subscriber in this process."""
        self._followers.add(follower := Follower(QUEUED_MESSAGES))
        try:
            self._heartbeat()
            yield follower
        finally:
            self._followers.remove(follower)

    async def beat(self) -> None:
        while True:
            self._heartbeat()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def greet(self, next_notice: Callable[[], Awaitable[bytes]]) -> None:
        """Answer each subscription to heartbeats with one, so the subscriber knows it is live."""
        while True:
            notice = await next_notice()
            if notice[:1] == b"\x01" and wire.HEARTBEAT.encode().startswith(notice[1:]):
                self._heartbeat()
            await asyncio.sleep(0)

    def _heartbeat(self) -> None:
        self.publish("heartbeat", "", topics=dict(self.counts), dropped=self.dropped)
