"""The socket that HTTP comes through, its TLS, and uvicorn as a task of the socket loop."""

import asyncio
import socket
from contextlib import AbstractContextManager, nullcontext
from ipaddress import ip_address

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from copista.proto.errors import Unavailable

CONNECTIONS = 200
"""More are closed at once. They need no token, and must not use up the daemon's descriptors."""
IDLE_SECONDS = 10.0
"""How long a connection may stay without a request under way."""


def listen(host: str, port: int, *, encrypted: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4 first, as for the other sockets.
        if encrypted or ip_address(address[0]).is_loopback:
            return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise Unavailable(f"cannot listen for HTTP on {host}:{port} ({error})") from error
    raise Unavailable(
        f"plain HTTP on {host} would show tokens and text to the network; give --tls-cert and "
        "--tls-key, or --behind-tls-proxy if a proxy encrypts it, or listen on 127.0.0.1"
    )


class _Connection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > CONNECTIONS:
            transport.abort()
        else:
            self.loop.call_later(IDLE_SECONDS, self._drop_if_idle, None)

    def _drop_if_idle(self, answered: object) -> None:
        """uvicorn itself would wait for ever for a request's head, once a byte of it has come."""
        if self.cycle is answered:
            self.transport.close()
        elif not self.transport.is_closing():
            answered = self.cycle if self.cycle.response_complete else None
            self.loop.call_later(IDLE_SECONDS, self._drop_if_idle, answered)


class HttpServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, certificate: str | None, key: str | None) -> None:
        config = uvicorn.Config(
            app,
            http=_Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        try:
            config.load()
        except OSError as error:
            raise Unavailable(
                f"cannot use {certificate} and {key or certificate} as a TLS certificate and its "
                f"key, in PEM ({error})"
            ) from error
        super().__init__(config)

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # They are the daemon's.

    async def serve_on(self, listener: socket.socket) -> None:
        """Cancelling this drops the requests under way, as on the other sockets."""
        try:
            await self.serve([listener])
        finally:
            for server in self.servers if self.started else ():
                server.close()
            while self.server_state.connections:
                for connection in self.server_state.connections:
                    connection.transport.abort()
                await asyncio.sleep(0)  # A request that ends before its connection is logged.
            for task in (tasks := list(self.server_state.tasks)):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
