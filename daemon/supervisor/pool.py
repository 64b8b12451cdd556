"""Only so many hands are in memory at once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

WORKERS = 8
TURN_SECONDS = 2.0
"""How long a busy hand keeps its place while another waits for one."""


class PooledHand(Protocol):
    last_used: float

    @property
    def is_idle(self) -> bool: ...

    @property
    def has_had_turn(self) -> bool: ...

    def retire(self) -> None: ...


class Pool:
    """A hand that needs a place gets that of an idle one, or else of one that has had its turn."""

    def __init__(self, idle_seconds: float, hang_seconds: float) -> None:
        self.hang_seconds = hang_seconds
        self._idle_seconds = idle_seconds
        self._free = asyncio.Semaphore(WORKERS)
        self._wanting: set[PooledHand] = set()
        """Those who have a place or wait for one, and have not been told to leave."""

    @asynccontextmanager
    async def take(self, hand: PooledHand) -> AsyncIterator[None]:
        self._wanting.add(hand)
        timer = asyncio.create_task(self._review(hand))
        try:
            self.make_room()
            async with self._free:
                yield
        finally:
            timer.cancel()
            self._wanting.discard(hand)

    def make_room(self) -> None:
        if (excess := len(self._wanting) - WORKERS) > 0:
            able = [each for each in self._wanting if each.is_idle or each.has_had_turn]
            for hand in sorted(able, key=lambda o: (not o.is_idle, o.last_used))[:excess]:
                self._dismiss(hand)

    async def _review(self, hand: PooledHand) -> None:
        while hand in self._wanting:
            if hand.is_idle and time.monotonic() - hand.last_used > self._idle_seconds:
                self._dismiss(hand)
            await asyncio.sleep(TURN_SECONDS)

    def _dismiss(self, hand: PooledHand) -> None:
        self._wanting.remove(hand)
        hand.retire()
