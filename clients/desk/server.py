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

from copista.clients.desk.guard import LOOPBACK, Guard
from copista.clients.desk.pulse import Pulse
from copista.clients.desk.routes import Desk
from copista.clients.launch import connect

CLOSING_SECONDS = 3


def serve(
    state: Path | None, hand: str, port: int, announce: Callable[[str], None], *, browser: bool
) -> None:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise OSError(f"cannot listen on port {port} ({reason}); name another --port") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    # uvicorn raises the signal again once it has stopped, and the scratch folder must still go.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with (
        listener,
        connect(state, hand) as client,
        Pulse(client.folder, hand) as pulse,
        tempfile.TemporaryDirectory(prefix="copista-desk-") as scratch,
    ):
        desk = Desk(client.folder.path, hand, pulse, Path(scratch))
        config = uvicorn.Config(
            _stoppable(Guard(desk.app(), port, token)),
            access_log=False,  # It would show the token.
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        announce(address := f"http://{LOOPBACK}:{port}/?token={token}")
        if browser and _has_screen():
            _open(address, Path(scratch, "desk.html"))
        uvicorn.Server(config).run([listener])


def _stoppable(app: ASGIApp) -> ASGIApp:
    """A request that is cut off as the desk closes is no fault. The page sends it again."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(asyncio.CancelledError):
            await app(scope, receive, send)

    return answer


def _has_screen() -> bool:
    """With none, `webbrowser` would start a text browser in the terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _open(address: str, file: Path) -> None:
    """By way of a private file, because every user can see a browser's arguments."""
    file.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
