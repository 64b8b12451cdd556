"""A publisher that the owner subscribes to."""

import logging
from collections.abc import Callable

import zmq
import zmq.asyncio
from zmq.utils.monitor import parse_monitor_message

from copista.daemon.config import Subscription
from copista.daemon.sockets import listener
from copista.proto.errors import Unavailable
from copista.proto.keys import Keyring

RETRY_MILLISECONDS = 500
"""ZeroMQ announces a retry as soon as it loses a peer. This much silence means it has given up."""

log = logging.getLogger(__name__)


class Upstream:
    def __init__(self, context: zmq.asyncio.Context, source: Subscription, keys: Keyring) -> None:
        self._endpoint = source.endpoint
        self.socket = listener(context, zmq.SUB)
        self._monitor = self.socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
        )
        try:
            if source.server_key:
                own = keys.own()
                self.socket.curve_publickey = own.public.encode()
                self.socket.curve_secretkey = own.secret.encode()
                self.socket.curve_serverkey = source.server_key.encode()
            self.socket.connect(source.endpoint)
        except zmq.ZMQError as error:
            raise Unavailable(
                f"cannot subscribe to {source.endpoint!r} ({zmq.strerror(error.errno or 0)});"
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
