"""How a request fails."""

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
]


class Error(msgspec.Struct, frozen=True):
    """The `error` of a reply or an event."""

    code: Code
    message: str


class Refused(Exception):
    """The daemon would not do what a message asked."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    @property
    def error(self) -> Error:
        return Error(self.code, self.message)


class Unavailable(OSError):
    """No daemon answers, or none can start, on a state folder."""
