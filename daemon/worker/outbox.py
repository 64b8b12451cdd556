"""A worker's reports on their way to the front, in order."""

import socket
import threading
import time
from contextlib import suppress

from copista.daemon.worker import link

LINGER_SECONDS = 0.04
"""The longest that a report waits for company."""


class Outbox:
    """Readings that leave together share the front's commits, and find its code in the cache."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._frames: list[bytes] = []
        self._lock = threading.Lock()
        self._holding = threading.Event()
        threading.Thread(target=self._release, name="outbox", daemon=True).start()

    def send(self, report: link.Report) -> None:
        """Send this now, behind any that were held."""
        with self._lock:
            self._frames.append(link.frame(report))
            self._flush()

    def hold(self, report: link.Report) -> None:
        """Send this with the next, or shortly."""
        with self._lock:
            self._frames.append(link.frame(report))
            self._holding.set()

    def _release(self) -> None:
        while self._holding.wait():
            time.sleep(LINGER_SECONDS)
            with self._lock:
                self._flush()

    def _flush(self) -> None:
        self._holding.clear()
        frames, self._frames = self._frames, []
        with suppress(OSError):
            self._connection.sendall(b"".join(frames))
