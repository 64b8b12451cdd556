"""How a request fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec

Code = Literal[
    "invalid",
    "not_found",
    "gone",
    "conflict",
    "busy",
    "too_large",
    "unsupported",
    "forbidden",
    "storage",
    "damaged",
]


class Clash(msgspec.Struct, frozen=True):
    """The two texts of a correction that came too late."""

    typed: str
    text: str
    """What its target says now."""
    confirmed: bool
    seq: int
    """The entry that last changed that, to send as `if_seq`."""
    author: str | None


class Error(msgspec.Struct, frozen=True, omit_defaults=True):
    """The `error` of a reply or an event."""

    code: Code
    message: str
    clash: Clash | None = None


class Refused(Exception):
    """The daemon would not do what a message asked."""

    def __init__(self, code: Code, message: str, clash: Clash | None = None) -> None:
        super().__init__(code, message, clash)
        self.code = code
        self.message = message
        self.clash = clash

    @classmethod
    def of(cls, error: Error) -> "Refused":
        return cls(error.code, error.message, error.clash)

    def __str__(self) -> str:
        return self.message

    @property
    def error(self) -> Error:
        return Error(self.code, self.message, self.clash)


class Unavailable(OSError):
    """No daemon answers, or none can start, on a state folder."""


OUT_OF_MEMORY = Error(
    "too_large", "the daemon ran out of memory on this; free some, or send a smaller image"
)


@contextmanager
def refusing() -> Iterator[None]:
    """Turn any failure into a refusal, since a sender is owed an answer whatever goes wrong."""
    try:
        yield
    except Refused:
        raise
    except MemoryError:
        raise Refused.of(OUT_OF_MEMORY) from None
    except OSError as error:
        raise Refused("storage", f"the state folder failed ({error}); check the disk") from None
    except Exception as error:
        logging.getLogger(__name__).exception("A message failed")
        raise Refused("unsupported", f"the daemon failed ({error!r}); see its log") from None
