"""Values that can be worked out again. A damaged one counts as absent."""

import zlib
from contextlib import suppress
from typing import TypeVar

import msgspec

Value = TypeVar("Value")


def unpack(data: bytes | None, kind: type[Value], *, compressed: bool = False) -> Value | None:
    with suppress(zlib.error, msgspec.DecodeError, TypeError, UnicodeDecodeError):
        return (
            msgspec.msgpack.decode(zlib.decompress(data) if compressed else data, type=kind)
            if data
            else None
        )
    return None
