"""Only so many hands are in memory at once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from copista.daemon.config import Config

WORKERS = 8
TURN_SECONDS = 2.0
"""How long a busy hand keeps its seat while another waits for one."""


class Occupant(Protocol):
    last_used: float

    @property
    def is_idle(self) -> bool: ...

    @property
    def has_had_turn(self) -> bool: ...

    def retire(self) -> None: ...


class Seats:
    """A hand that needs a seat gets that of an idle one, or else of one that has had its turn."""

    def __init__(self, config: Config) -> None:
        self.hang_seconds = config.hang_seconds
        self._idle_seconds = config.idle_seconds
        self._free = asyncio.Semaphore(WORKERS)
        self._wanting: set[Occupant] = set()
        """Those who have a seat or wait for one, and have not been told to leave."""

    @asynccontextmanager
    async def take(self, occupant: Occupant) -> AsyncIterator[None]:
        self._wanting.add(occupant)
        timer = asyncio.create_task(self._review(occupant))
        try:
            self.make_room()
            async with self._free:
                yield
        finally:
            timer.cancel()
            self._wanting.discard(occupant)

    def make_room(self) -> None:
        if (excess := len(self._wanting) - WORKERS) > 0:
            able = [each for each in self._wanting if each.is_idle or each.has_had_turn]
            for occupant in sorted(able, key=lambda o: (not o.is_idle, o.last_used))[:excess]:
                self._dismiss(occupant)

    async def _review(self, occupant: Occupant) -> None:
        while occupant in self._wanting:
            if occupant.is_idle and time.monotonic() - occupant.last_used > self._idle_seconds:
                self._dismiss(occupant)
            await asyncio.sleep(TURN_SECONDS)

    def _dismiss(self, occupant: Occupant) -> None:
        self._wanting.remove(occupant)
        occupant.retire()
