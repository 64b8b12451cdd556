"""Serving the desk for as long as its command runs."""

import asyncio
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from copista.clients.desk.events import Listener
from copista.clients.desk.guard import LOOPBACK, Guard
from copista.clients.desk.routes import Desk
from copista.clients.launch import connect
from copista.clients.place import Place, Remote

CLOSING_SECONDS = 3


def serve(
    state: Place,
    hand: str,
    author: str | None,
    port: int,
    announce: Callable[[str], None],
    *,
    browser: bool,
) -> None:
    try:
        server = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise OSError(f"cannot listen on port {port} ({reason}); name another --port") from None
    port, token = server.getsockname()[1], secrets.token_urlsafe(24)
    # uvicorn raises the signal again once it has stopped, and the scratch folder must still go.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        server,
        connect(state, hand) as client,
        Listener(client.place, hand) as listener,
        tempfile.TemporaryDirectory(prefix="copista-desk-") as scratch,
    ):
        daemon = state if isinstance(state, Remote) else client.folder.path
        guard = Guard(Desk(daemon, hand, author, listener, Path(scratch)).app(), port, token)
        config = uvicorn.Config(
            _stoppable(guard),
            access_log=False,  # It would show the token.
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        announce(address := f"http://{LOOPBACK}:{port}/?token={token}")
        if browser and sys.platform == "darwin":
            _open(address)  # It goes to `osascript` on its standard input.
        elif browser and sys.platform == "linux" and _has_screen():
            _open(guard.invitation())
        uvicorn.Server(config).run([server])


def _stoppable(app: ASGIApp) -> ASGIApp:
    """A request that is cut off as the desk closes is no fault. The page sends it again."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(asyncio.CancelledError):
            await app(scope, receive, send)

    return answer


def _has_screen() -> bool:
    """With none, `webbrowser` would start a text browser in the terminal."""
    return any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _open(address: str) -> None:
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
