"""The thread that runs refits, beside the one that learns, so that no label waits for one."""

import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from copista.learner.hand import Hand

log = logging.getLogger(__name__)


class Refitter:
    """It settles one model at a time."""

    def __init__(self) -> None:
        self.is_busy = False
        """Whether a refit has begun whose end its caller has not yet taken in."""
        self.progress: Callable[[], int] | None = None
        """Gives a count that keeps rising, while a refit is under way."""

    def start(self, model: Hand | Path, done: Callable[[Hand], None]) -> None:
        """Settle a hand, or the one in a file. `done` is called from the refit's thread."""

        def settle() -> None:
            try:
                hand = model if isinstance(model, Hand) else Hand.load(model)
                self.progress = lambda: hand.progress
                hand.settle()
            except Exception:  # The model may be half changed, so it counts as a crash.
                log.exception("A refit failed")
                os._exit(1)
            self.progress = None
            done(hand)

        self.is_busy, self.progress = True, lambda: 0
        threading.Thread(target=settle, name="refitter", daemon=True).start()
