"""The socket loop. It takes frames in and sends frames out, and never computes."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

import msgspec
import zmq
import zmq.asyncio

from copista.daemon.events import Events
from copista.daemon.service import Service
from copista.proto import messages, wire
from copista.proto.errors import Refused

CONTROL_BYTES = 256 << 20
"""How much the control requests under way may weigh, before more get `busy`."""
REQUEST_BYTES = 8 << 10
"""What a request under way weighs, besides its frame."""
STREAM_MESSAGES = 64
"""How many of a stream's messages may be under way. The rest wait in ZeroMQ's queue."""

log = logging.getLogger(__name__)


class Front:
    def __init__(self, service: Service, events: Events) -> None:
        self._service = service
        self._events = events
        self._tasks: set[asyncio.Task[None]] = set()
        self._weight = 0

    async def answer_control(self, socket: zmq.asyncio.Socket) -> None:
        while True:
            self._spawn(self._reply(socket, await socket.recv_multipart()))
            await asyncio.sleep(0)  # Receiving does not yield while frames are waiting.

    async def follow_stream(self, socket: zmq.asyncio.Socket) -> None:
        room = asyncio.Semaphore(STREAM_MESSAGES)
        while True:
            await room.acquire()
            task = self._spawn(self._take(await socket.recv_multipart()))
            task.add_done_callback(lambda _: room.release())

    async def close(self) -> None:
        """Drop the requests under way. None has been answered, so its sender will repeat it."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _reply(self, socket: zmq.asyncio.Socket, frames: list[bytes]) -> None:
        # REQ ends its envelope with an empty frame. A DEALER may send no envelope at all.
        start = frames.index(b"") + 1 if b"" in frames[:-1] else 1
        envelope, body = frames[:start], frames[start:]
        weight = REQUEST_BYTES + sum(map(len, frames))
        self._weight += weight
        try:
            if len(body) != 1:
                raise Refused("invalid", "send one frame, holding a msgpack map")
            request = wire.parse(body[0])
            if self._weight > CONTROL_BYTES and not isinstance(request, messages.Status):
                raise Refused("busy", "too many requests are under way; send it again shortly")
            reply = wire.reply(request.id, await self._answer(request, streamed=False))
        except Refused as refusal:
            reply = wire.reply(wire.sender(body[-1])[0], refusal)
        finally:
            self._weight -= weight
        await socket.send_multipart([*envelope, reply], zmq.DONTWAIT)

    async def _take(self, frames: list[bytes]) -> None:
        try:
            if len(frames) != 2:
                raise Refused("invalid", "send two frames: any topic, then a msgpack map")
            request = wire.parse(frames[1])
            if not isinstance(request, messages.Streamed):
                raise Refused("invalid", f"the stream takes no `{request.type}`; use control.sock")
            await self._answer(request, streamed=True)
        except Refused as refusal:
            id, hand = wire.sender(frames[-1])
            self._events.publish("rejected", hand, id=id, error=refusal.error)

    async def _answer(self, request: messages.Request, *, streamed: bool) -> msgspec.Struct:
        try:
            return await self._service.answer(request, streamed=streamed)
        except Refused:
            raise
        except OSError as error:
            raise Refused("storage", f"the state folder failed ({error}); check the disk") from None
        except Exception as error:  # Whatever went wrong, the sender is owed an answer.
            log.exception("A %s failed", request.type)
            raise Refused("unsupported", f"the daemon failed ({error!r}); see its log") from None
