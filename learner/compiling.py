"""Noticing when numba compiles a kernel, as it must once after an installation."""

from collections.abc import Callable

from numba.core import event


class _WouldCompile(BaseException):
    """No `except Exception` may take this for a fault."""


class _Compilations(event.Listener):
    def __init__(self) -> None:
        self.under_way = 0
        self.are_allowed = True
        self.tell: Callable[[], object] = object

    def on_start(self, _: event.Event) -> None:
        if not self.are_allowed:
            raise _WouldCompile
        self.under_way += 1
        self.tell()

    def on_end(self, _: event.Event) -> None:
        self.under_way -= self.are_allowed


_compilations = _Compilations()
event.register("numba:compile", _compilations)  # type: ignore[no-untyped-call]


def on_compiling(tell: Callable[[], object]) -> None:
    """Call `tell` whenever this process begins to compile a kernel."""
    _compilations.tell = tell


def is_compiling() -> bool:
    return _compilations.under_way > 0


def as_far_as_cached(work: Callable[[], object]) -> bool:
    """Do `work` up to the first kernel that would have to be compiled. Returns whether it ended."""
    _compilations.are_allowed = False
    try:
        work()
    except _WouldCompile:
        return False
    finally:
        _compilations.are_allowed = True
    return True
