"""The events socket."""

import asyncio
import secrets
from collections import Counter
from typing import Any

import zmq
import zmq.asyncio

from copista.proto import wire
from copista.proto.messages import VERSION

HEARTBEAT_SECONDS = 1.0


class Events:
    def __init__(self, socket: zmq.asyncio.Socket) -> None:
        self._socket = socket
        self._epoch = secrets.token_hex(8)
        self._counts: Counter[str] = Counter()

    def publish(self, kind: str, hand: str, /, **fields: Any) -> None:
        topic = wire.topic(kind, hand)
        self._counts[topic] += 1
        head = {"v": VERSION, "type": kind, "hand": hand, "n": self._counts[topic]}
        # XPUB never blocks: it drops what a subscriber has no room for.
        frames = [topic.encode(), wire.encode(head | {"epoch": self._epoch} | fields)]
        self._socket.send_multipart(frames, zmq.DONTWAIT)

    async def beat(self) -> None:
        while True:
            self._heartbeat()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def greet(self) -> None:
        """Answer each subscription to heartbeats with one, so the subscriber knows it is live."""
        while True:
            notice = await self._socket.recv()
            if notice[:1] == b"\x01" and wire.HEARTBEAT.encode().startswith(notice[1:]):
                self._heartbeat()
            await asyncio.sleep(0)

    def _heartbeat(self) -> None:
        self.publish("heartbeat", "", topics=dict(self._counts))
