"""Requests and their replies. This loop takes frames in and sends them out, and never computes."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, get_args

import zmq
import zmq.asyncio
from msgspec import Struct

from copista.daemon.handlers.router import Router
from copista.daemon.net.access import OWNER, Access
from copista.proto import messages, wire
from copista.proto.errors import Refused, refusing
from copista.proto.keys import Right

CONTROL_BYTES = 256 << 20
"""How much the control requests under way may weigh, before more get `busy`."""
REQUEST_BYTES = 8 << 10
"""What a request under way weighs, besides its frame."""
LARGE_REPLY_BYTES = 16 << 10
UNREAD_BYTES = 64 << 20
"""How much of large replies one peer may leave unread, before its next one becomes `busy`."""
ALL_UNREAD_BYTES = 512 << 20

RIGHTS: tuple[Right, ...] = get_args(Right)
NEEDED: dict[str, Right] = {
    **dict.fromkeys(("status", "read", "get", "wait", "download"), "read"),
    **dict.fromkeys(("labels", "transcriptions", "settings", "written", "shown"), "read"),
    **dict.fromkeys(("documents", "layout", "scan", "model", "export", "checkpoints"), "read"),
    **dict.fromkeys(("search", "queue", "suspects", "alphabet", "history"), "read"),
    **dict.fromkeys(("document", "stage", "draw", "redo", "wrote"), "teach"),
    **dict.fromkeys(("redraw", "move", "regroup", "retitle", "turn"), "teach"),
    "discard": "administer",
    **dict.fromkeys(("teach", "correct", "undo", "lexicon", "text", "checkpoint"), "teach"),
}
"""The right that each type of message needs. Any other type needs the highest right."""


class Unread(NamedTuple):
    peer: bytes
    size: int
    tracker: zmq.MessageTracker


class Control:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._weight = 0
        self._unread: list[Unread] = []

    async def serve(self, socket: zmq.asyncio.Socket, keys: Access | None = None) -> None:
        """Answer the owner, or the keys that `keys` admits.

        Cancelling this drops the requests under way. None has been answered, so its sender will
        repeat it.
        """
        async with asyncio.TaskGroup() as tasks:
            while True:
                frames = await socket.recv_multipart(copy=False)
                tasks.create_task(self._reply(socket, frames, keys))
                await asyncio.sleep(0)  # Receiving does not yield while frames are waiting.

    async def answer(
        self, request: messages.Request, access: Access | None, key: str, connection: Hashable
    ) -> Struct:
        """Do what the holder of `key` asks, if they may. With no `access`, it is the owner."""
        name, held = access.holder(key) if access else OWNER
        check_right(request, held)
        if not isinstance(request, messages.Status):
            self.check_room()
        sender = None if held == "administer" else key
        outcome = await self._router.answer(
            request, streamed=False, connection=connection, sender=sender, author=name
        )
        if access:
            access.holder(key)  # It may have been revoked in the meantime.
        return outcome

    @contextmanager
    def weighing(self, size: int) -> Iterator[None]:
        """Count so many bytes as under way."""
        self._weight += size
        try:
            yield
        finally:
            self._weight -= size

    def check_room(self) -> None:
        if self._weight > CONTROL_BYTES:
            raise Refused("busy", "too many requests are under way; send it again shortly")

    async def _reply(
        self, socket: zmq.asyncio.Socket, frames: list[zmq.Frame], keys: Access | None
    ) -> None:
        key = str(frames[-1].get("User-Id")) if keys else ""
        # REQ ends its envelope with an empty frame. A DEALER may send no envelope at all.
        sizes = list(map(len, frames))
        start = sizes.index(0) + 1 if 0 in sizes[:-1] else 1
        envelope, id = [frame.bytes for frame in frames[:start]], None
        try:
            with self.weighing(REQUEST_BYTES + sum(sizes)), refusing():
                if len(frames) != start + 1:
                    raise Refused("invalid", "send one frame, holding a msgpack map")
                request = wire.parse(frames[-1].buffer)
                id = request.id
                frames.clear()  # The request has its own copy of an image.
                outcome = await self.answer(request, keys, key, envelope[0])
                reply = self._track(envelope[0], wire.reply(id, outcome))
        except Refused as refusal:
            reply = zmq.Frame(wire.reply(id or wire.sender(frames[-1].buffer)[0], refusal))
        await socket.send_multipart([*envelope, reply], zmq.DONTWAIT, copy=False)

    def _track(self, peer: bytes, reply: bytes) -> zmq.Frame:
        """Weigh the large replies that ZeroMQ holds, since it only counts them."""
        if len(reply) < LARGE_REPLY_BYTES:
            return zmq.Frame(reply)
        self._unread = [each for each in self._unread if not each.tracker.done]
        own = sum(each.size for each in self._unread if each.peer == peer)
        if own > UNREAD_BYTES or sum(each.size for each in self._unread) > ALL_UNREAD_BYTES:
            raise Refused("busy", "too many replies are unread; read them, and send it again")
        frame = zmq.Frame(reply, track=True, copy=False)
        assert frame.tracker
        self._unread.append(Unread(peer, len(reply), frame.tracker))
        return frame


def check_right(request: messages.Message, held: Right) -> None:
    action, needed = f"`{request.type}`", NEEDED.get(request.type, RIGHTS[-1])
    if isinstance(request, messages.Read) and request.keep:
        # It is stored for good, and can change a page.
        action, needed = "`read` with `keep`", "teach"
    if RIGHTS.index(held) < RIGHTS.index(needed):
        raise Refused("forbidden", f"{action} needs a key that may {needed}; this one may {held}")
