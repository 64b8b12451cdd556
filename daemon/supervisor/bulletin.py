"""A hand's `metrics` and `drift` events."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from copista.daemon.journal.storage.committer import Committer
from copista.daemon.journal.text import recent
from copista.daemon.supervisor.recorder import Publish
from copista.daemon.supervisor.scoreboard import Drift, Scoreboard
from copista.proto import wire
from copista.proto.errors import Refused
from copista.proto.replies import HandStatus

ENTRY_SECONDS, READ_SECONDS = 0.2, 1.0
"""In a stream of entries, and in one of reads, the accuracy is worked out only this often."""


class Bulletin:
    def __init__(
        self,
        hand: str,
        journal: Committer,
        publish: Publish,
        scoreboard: Scoreboard,
        status: Callable[[], HandStatus],
    ) -> None:
        self._hand = hand
        self._journal = journal
        self._publish = publish
        self._scoreboard = scoreboard
        self._status = status
        self._owed: list[HandStatus] = []
        self._has_read = False
        self._last = 0.0
        self._urgent = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def post(self, status: HandStatus) -> None:
        """Publish a status shortly, with the accuracy of that moment."""
        self._owed.append(status)
        self._urgent.set()
        self._task = self._task or asyncio.create_task(self._run())

    def note_read(self) -> None:
        self._has_read = True
        self._task = self._task or asyncio.create_task(self._run())

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _run(self) -> None:
        try:
            while self._owed or self._has_read:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._urgent.wait(), READ_SECONDS)
                await asyncio.sleep(self._last + ENTRY_SECONDS - time.monotonic())
                owed, self._owed, self._has_read = self._owed or [self._status()], [], False
                self._urgent.clear()
                rolling, drifts = await self._scoreboard.figures()
                self._last = time.monotonic()
                for status in owed:
                    fields = wire.fields(replace(status, rolling=rolling))
                    self._publish("metrics", self._hand, **fields)
                for drift in drifts:
                    await self._announce(drift, owed[-1].learned)
        finally:
            self._task = None

    async def _announce(self, drift: Drift, seq: int) -> None:
        """The journal hears of it first, so that not even a restart repeats it."""
        fields = drift._asdict()
        place = drift.unit == "character", fields.pop("ordinal")
        with suppress(Refused):  # It is found again once the disk has room.
            await self._journal.run(recent.note_drift, self._hand, *place)
            self._scoreboard.outdate()
            self._publish("drift", self._hand, seq=seq, **fields)
