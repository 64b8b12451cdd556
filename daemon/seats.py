"""Only so many hands are in memory at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

WORKERS = 8


class Occupant(Protocol):
    last_used: float

    @property
    def is_idle(self) -> bool: ...

    def retire(self) -> None: ...


class Seats:
    """A hand that needs a seat gets that of the one which has been idle longest."""

    def __init__(self) -> None:
        self._free = asyncio.Semaphore(WORKERS)
        self._wanting: set[Occupant] = set()
        """Those who have a seat or wait for one, and have not been told to leave."""

    @asynccontextmanager
    async def take(self, occupant: Occupant) -> AsyncIterator[None]:
        self._wanting.add(occupant)
        try:
            self.make_room()
            async with self._free:
                yield
        finally:
            self._wanting.discard(occupant)

    def make_room(self) -> None:
        if (excess := len(self._wanting) - WORKERS) > 0:
            idle = [occupant for occupant in self._wanting if occupant.is_idle]
            for occupant in sorted(idle, key=lambda occupant: occupant.last_used)[:excess]:
                self._wanting.remove(occupant)
                occupant.retire()
