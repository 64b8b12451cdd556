"""A lock that many readers share and one writer holds alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """A waiting writer goes before later readers, so a flood of reads cannot starve learning."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._idle = threading.Condition()
        self._readers = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._door, self._idle:
            self._readers += 1
        try:
            yield
        finally:
            with self._idle:
                self._readers -= 1
                self._idle.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._door:
            with self._idle:
                self._idle.wait_for(lambda: not self._readers)
            yield
