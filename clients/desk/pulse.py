"""What the daemon's events come to, for a page that asks several times a second."""

import threading
import time
from contextlib import suppress
from typing import Any, Self

from copista.clients.client import Event, Subscriber
from copista.clients.launch import connect
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder

LISTEN_SECONDS = 0.25


class Pulse:
    def __init__(self, folder: Folder, hand: str) -> None:
        self._folder, self._hand = folder, hand
        self._revives = folder.is_locked("temporary")
        """A daemon that someone serves is theirs to start again, and needs the folder free."""
        self._changed = time.time_ns()
        self._epoch = None
        self._closing = threading.Event()
        topics = (f"{kind}/{hand}/" for kind in ("learned", "revised", "metrics"))
        self._events = Subscriber(folder.path, *topics)
        self._thread = threading.Thread(target=self._listen)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self._events.close()

    def now(self) -> dict[str, Any]:
        """`changed` differs whenever the hand's text may."""
        return {"connected": self._folder.is_served(), "changed": str(self._changed)}

    def _listen(self) -> None:
        while not self._closing.is_set():
            if event := self._events.receive(LISTEN_SECONDS, heartbeats=True):
                self._note(event)
            elif self._revives and not self._folder.is_served():
                with suppress(Unavailable), connect(self._folder.path, self._hand):
                    pass

    def _note(self, event: Event) -> None:
        if event["type"] != "heartbeat" or event["epoch"] != self._epoch:
            self._changed, self._epoch = time.time_ns(), event["epoch"]
