"""What the daemon's events come to, for a page that asks several times a second."""

import threading
import time
from contextlib import suppress
from typing import Self

from copista.clients.client import Event, Subscriber
from copista.clients.launch import connect
from copista.clients.place import Remote
from copista.proto.errors import Refused, Unavailable
from copista.proto.folder import Folder

LISTEN_SECONDS = 0.25
SILENCE_SECONDS = 10.0
"""A daemon elsewhere sends a heartbeat each second, and is away after so long with none."""


class Listener:
    def __init__(self, daemon: Folder | Remote, hand: str) -> None:
        self.changed = time.time_ns()
        """It differs whenever the hand's text may."""
        self._hand = hand
        self._folder = daemon if isinstance(daemon, Folder) else None
        self._revives = self._folder is not None and self._folder.is_locked("temporary")
        """A daemon that someone serves is theirs to start again, and needs the folder free."""
        self._heard, self._epoch = time.monotonic(), None
        self._refusal: Refused | None = None
        self._closing = threading.Event()
        topics = (f"{kind}/{hand}/" for kind in ("learned", "revised", "metrics"))
        self._events = Subscriber(daemon.path if isinstance(daemon, Folder) else daemon, *topics)
        self._thread = threading.Thread(target=self._listen)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self._events.close()

    def check(self) -> None:
        """Raise what keeps the desk from its daemon, if anything does."""
        if self._refusal:
            raise self._refusal
        is_heard = time.monotonic() - self._heard < SILENCE_SECONDS
        if not (self._folder.is_served() if self._folder else is_heard):
            raise Unavailable("no daemon answers")

    def _listen(self) -> None:
        try:
            while not self._closing.is_set():
                if event := self._events.receive(LISTEN_SECONDS, heartbeats=True):
                    self._note(event)
                elif self._revives and self._folder and not self._folder.is_served():
                    with suppress(Unavailable), connect(self._folder.path, self._hand):
                        pass
        except Refused as refusal:  # The key was revoked.
            self._refusal = refusal

    def _note(self, event: Event) -> None:
        self._heard = time.monotonic()
        if event["type"] != "heartbeat" or event["epoch"] != self._epoch:
            self.changed, self._epoch = time.time_ns(), event["epoch"]
