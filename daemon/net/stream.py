"""Messages from publishers. They are taken in as fast as they come, since PUB cannot wait."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import zmq
import zmq.asyncio
from zmq.utils.monitor import parse_monitor_message

from copista.daemon.net.events import Events
from copista.daemon.net.sockets import listener
from copista.proto import messages, wire
from copista.proto.errors import Refused, Unavailable, refusing
from copista.proto.keys import Keyring

RETRY_MILLISECONDS = 500
"""ZeroMQ announces a retry as soon as it loses a peer. This much silence means it has given up."""

log = logging.getLogger(__name__)


BACKLOG_BYTES = 512 << 20
"""How much the messages that wait or are under way may weigh, before more are dropped."""
MESSAGE_BYTES = 1 << 10
"""What a waiting message weighs, besides its frames."""
SHARED_BYTES = 8 << 10
"""ZeroMQ receives small frames into shared buffers of this size."""
UNDER_WAY, ALL_UNDER_WAY = 64, 256
"""Messages of one hand, and of all. So a hand that is being rebuilt holds up no other."""
INTAKE = 500
"""How many messages are taken in before other work gets a turn."""


@dataclass
class _Lane:
    """One hand's waiting messages, and the number of tasks that take them."""

    waiting: deque[list[wire.Frame]] = field(default_factory=deque)
    takers: int = 0


class Stream:
    def __init__(
        self, answer: Callable[[messages.Request], Awaitable[object]], events: Events
    ) -> None:
        self._answer = answer
        self._events = events
        self._backlog: asyncio.Queue[list[wire.Frame]] = asyncio.Queue()
        self._lanes: dict[str, _Lane] = {}
        self.weight = 0

    async def follow(self, socket: zmq.asyncio.Socket) -> None:
        while True:
            for _ in range(INTAKE):
                frames = list(map(_held, await socket.recv_multipart(copy=False)))
                if self.weight + _weigh(frames) > BACKLOG_BYTES:
                    self._drop(frames[-1], Refused("busy", "the stream is behind; send it again"))
                else:
                    self.weight += _weigh(frames)
                    self._backlog.put_nowait(frames)
            await asyncio.sleep(0)  # Receiving does not yield while frames are waiting.

    def drop_oversized(self) -> None:
        """Report a message of which ZeroMQ let nothing through, not even its id."""
        self._drop(b"", Refused("too_large", "a publisher sent a frame far past the limit"))

    async def work(self) -> None:
        """Start each hand's messages in the order of their arrival."""
        room = asyncio.Semaphore(ALL_UNDER_WAY)
        async with asyncio.TaskGroup() as tasks:
            while True:
                frames = await self._backlog.get()
                _, hand = wire.sender(frames[-1])
                lane = self._lanes.setdefault(hand, _Lane())
                lane.waiting.append(frames)
                if lane.takers < UNDER_WAY:
                    lane.takers += 1
                    await room.acquire()
                    tasks.create_task(self._drain(hand)).add_done_callback(lambda _: room.release())

    async def _drain(self, hand: str) -> None:
        lane = self._lanes[hand]
        while lane.waiting:
            await self._take(lane.waiting.popleft())
        lane.takers -= 1
        if not lane.takers:
            del self._lanes[hand]

    async def _take(self, frames: list[wire.Frame]) -> None:
        weight, (id, hand) = _weigh(frames), wire.sender(frames[-1])
        try:
            with refusing():
                if len(frames) != 2:
                    raise Refused("invalid", "send two frames: any topic, then a msgpack map")
                request = wire.parse(frames.pop())  # The request has its own copy of an image.
                if not isinstance(request, messages.Streamed):
                    raise Refused(
                        "invalid", f"the stream takes no `{request.type}`; use control.sock"
                    )
                await self._answer(request)
        except Refused as refusal:
            self._reject(id, hand, refusal)
        finally:
            self.weight -= weight

    def _drop(self, frame: wire.Frame, refusal: Refused) -> None:
        self._events.dropped += 1
        self._reject(*wire.sender(frame), refusal)

    def _reject(self, id: str | None, hand: str, refusal: Refused) -> None:
        self._events.publish("rejected", hand, id=id, error=refusal.error)


def _held(frame: zmq.Frame) -> wire.Frame:
    """Copying large frames would let others pile up. A small one would pin its whole buffer."""
    return frame.bytes if len(frame) <= SHARED_BYTES else frame.buffer


def _weigh(frames: list[wire.Frame]) -> int:
    return MESSAGE_BYTES + sum(map(len, frames))


class Subscription:
    """To a publisher that the owner has named."""

    def __init__(
        self, context: zmq.asyncio.Context, endpoint: str, server_key: str | None, keys: Keyring
    ) -> None:
        self._endpoint = endpoint
        self.socket = listener(context, zmq.SUB)
        self.socket.ipv6 = wire.is_ipv6(endpoint)
        self._monitor = self.socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
        )
        try:
            if server_key:
                own = keys.own()
                self.socket.curve_publickey = own.public.encode()
                self.socket.curve_secretkey = own.secret.encode()
                self.socket.curve_serverkey = server_key.encode()
            self.socket.connect(endpoint)
        except zmq.ZMQError as error:
            raise Unavailable(
                f"cannot subscribe to {endpoint!r} ({zmq.strerror(error.errno or 0)});"
                " write it as tcp://HOST:PORT or ipc://PATH, and any server_key in Z85"
            ) from error

    async def keep_connected(self, dropped: Callable[[], None]) -> None:
        """Connect again where ZeroMQ will not: after an oversized frame, or a refused key."""
        connected = warned = False
        while True:
            event = parse_monitor_message(await self._monitor.recv_multipart())["event"]
            if event == zmq.EVENT_DISCONNECTED and not await self._monitor.poll(RETRY_MILLISECONDS):
                if connected:
                    log.warning("%s sent a frame that is too large or malformed", self._endpoint)
                    dropped()
                elif not warned:
                    log.warning("%s refuses the connection; check both keys", self._endpoint)
                warned = not connected
                self.socket.disconnect(self._endpoint)
                self.socket.connect(self._endpoint)
            connected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
