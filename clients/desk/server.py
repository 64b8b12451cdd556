"""Serving the desk for as long as its command runs."""

import asyncio
import mimetypes
import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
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
from copista.proto.system import open_browser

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
    # Windows's registry may give these other types, which a browser would refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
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
        if browser:
            arguments = address, guard.invitation
            threading.Thread(target=open_browser, args=arguments, daemon=True).start()
        uvicorn.Server(config).run([server])


def _stoppable(app: ASGIApp) -> ASGIApp:
    """A request that is cut off as the desk closes is no fault. The page sends it again."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(asyncio.CancelledError):
            await app(scope, receive, send)

    return answer
