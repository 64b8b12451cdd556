"""Messages from publishers. They are taken in as fast as they come, since PUB cannot wait."""

import asyncio
from collections.abc import Awaitable, Callable

import zmq
import zmq.asyncio

from copista.daemon.events import Events
from copista.daemon.refusing import refusing
from copista.proto import messages, wire
from copista.proto.errors import Refused

BACKLOG_BYTES = 512 << 20
"""How much the messages that wait or are under way may weigh, before more are dropped."""
MESSAGE_BYTES = 1 << 10
"""What a waiting message weighs, besides its frames."""
UNDER_WAY = 64
INTAKE = 100
"""How many messages are taken in before other work gets a turn."""


class Stream:
    def __init__(
        self, answer: Callable[[messages.Request], Awaitable[object]], events: Events
    ) -> None:
        self._answer = answer
        self._events = events
        self._backlog: asyncio.Queue[list[bytes]] = asyncio.Queue()
        self.weight = 0

    async def follow(self, socket: zmq.asyncio.Socket) -> None:
        while True:
            for _ in range(INTAKE):
                frames = await socket.recv_multipart()
                if self.weight + _weigh(frames) > BACKLOG_BYTES:
                    self._events.dropped += 1
                    self._reject(frames, Refused("busy", "the stream is behind; send it again"))
                else:
                    self.weight += _weigh(frames)
                    self._backlog.put_nowait(frames)
            await asyncio.sleep(0)  # Receiving does not yield while frames are waiting.

    def drop_oversized(self) -> None:
        """Report a message of which ZeroMQ let nothing through, not even its id."""
        self._events.dropped += 1
        self._reject([b""], Refused("too_large", "a publisher sent a frame far past the limit"))

    async def work(self) -> None:
        """Start the messages in the order of their arrival."""
        room = asyncio.Semaphore(UNDER_WAY)
        async with asyncio.TaskGroup() as tasks:
            while True:
                await room.acquire()
                task = tasks.create_task(self._take(await self._backlog.get()))
                task.add_done_callback(lambda _: room.release())

    async def _take(self, frames: list[bytes]) -> None:
        try:
            with refusing():
                if len(frames) != 2:
                    raise Refused("invalid", "send two frames: any topic, then a msgpack map")
                request = wire.parse(frames[1])
                if not isinstance(request, messages.Streamed):
                    raise Refused(
                        "invalid", f"the stream takes no `{request.type}`; use control.sock"
                    )
                await self._answer(request)
        except Refused as refusal:
            self._reject(frames, refusal)
        finally:
            self.weight -= _weigh(frames)

    def _reject(self, frames: list[bytes], refusal: Refused) -> None:
        id, hand = wire.sender(frames[-1])
        self._events.publish("rejected", hand, id=id, error=refusal.error)


def _weigh(frames: list[bytes]) -> int:
    return MESSAGE_BYTES + sum(map(len, frames))
