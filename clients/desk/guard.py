"""Who may talk to the desk, and what a browser lets its page do."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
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
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        objection = self._objection(HTTPConnection(scope))
        answer = PlainTextResponse(objection, 403) if objection else self._app
        await answer(scope, receive, with_headers)

    def _objection(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts:
            return "The desk answers only at the address that `copista desk` printed."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "The desk answers only its own page."
        if request.scope["path"].startswith("/static/"):  # The code, which holds nobody's data.
            return None
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "The token is missing or old. Open the address that `copista desk` printed."
        return None
