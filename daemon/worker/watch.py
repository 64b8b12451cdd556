"""Telling a stuck learner from one that has much to do."""

import asyncio

PULSE_SECONDS = 1.0
"""How often a worker says that it is getting on."""


class Watch:
    """Counts its own ticks, not the clock's, so that a laptop's sleep is no stall."""

    def __init__(self, hang_seconds: float) -> None:
        self.hang_seconds = hang_seconds
        self.stalled_seconds = 0.0

    def reset(self) -> None:
        self.stalled_seconds = 0.0

    async def tick(self) -> bool:
        """Wait for one pulse's time. Returns whether the worker is stuck."""
        await asyncio.sleep(PULSE_SECONDS)
        self.stalled_seconds += PULSE_SECONDS
        return self.stalled_seconds > self.hang_seconds + PULSE_SECONDS
