"""Who may talk to the desk, and what a browser lets its page do."""

import os
import secrets
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
CONNECTIONS = Path("/proc/net/tcp")
ESTABLISHED = "01"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """The token is in the query, since a cookie would go to every port of this machine."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._port, self._token = app, port, token
        self._invited: str | None = None
        self._hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}

    def invitation(self) -> str:
        """An address for a browser's arguments, which every user of the machine can read.

        It leads to the token once, and only over a connection that this user made.
        """
        self._invited = f"/open/{secrets.token_urlsafe(24)}"
        return f"http://{LOOPBACK}:{self._port}{self._invited}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await self._answerer(HTTPConnection(scope))(scope, receive, with_headers)

    def _answerer(self, request: HTTPConnection) -> ASGIApp:
        host = request.headers.get("host")
        if host not in self._hosts:
            return _refusal("The desk answers only at the address that `copista desk` printed.")
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return _refusal("The desk answers only its own page.")
        if request.scope["path"].startswith("/static/"):  # The code, which holds nobody's data.
            return self._app
        if request.scope["path"] == self._invited and is_own(
            request.scope["client"][1], self._port
        ):
            self._invited = None
            return RedirectResponse(f"/?token={self._token}", 303)
        if secrets.compare_digest(
            request.query_params.get("token", "").encode(), self._token.encode()
        ):
            return self._app
        return _refusal(
            "The token is missing or old. Open the address that `copista desk` printed."
        )


def _refusal(reason: str) -> ASGIApp:
    return PlainTextResponse(reason, 403)


def is_own(port: int, to: int) -> bool:
    """Whether the open connection from one port of this machine to another is this user's."""
    rows = (row.split() for row in CONNECTIONS.read_text().splitlines()[1:])
    owners = {
        int(user)
        for _, local, remote, state, _, _, _, user, *_ in rows
        if (local[-4:], remote[-4:], state) == (f"{port:04X}", f"{to:04X}", ESTABLISHED)
    }
    return owners == {os.getuid()}
