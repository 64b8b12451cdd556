"""Deciding which work is to blame when a worker ends unasked."""

from copista.daemon.worker.link import Place

ATTEMPTS = 3
"""Work is blamed only when it has ended this many workers, since anyone may kill one."""


class Blame:
    """Kept in memory alone, so that killing the daemon never counts against a label."""

    def __init__(self) -> None:
        self.seq = 0
        """Reads wait for this entry, so that they and it cannot be blamed for one another."""
        self._place: Place | None = None
        self._strikes = 0

    def strike(self, place: Place | None) -> bool:
        """Count a worker's end at `place`. Returns whether it has now ended enough of them."""
        self._strikes = self._strikes + 1 if place == self._place else 1
        self._place = place
        if place:
            self.seq = max(self.seq, place.seq)
        return self._strikes >= ATTEMPTS

    def clear(self) -> None:
        self._place, self._strikes = None, 0
