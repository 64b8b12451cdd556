"""Messages and replies as bytes."""

import re
from typing import Any

import msgspec

from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import DEFAULT_HAND, VERSION, Id, Lexicon, Name, Read, Request, Text

HEARTBEAT = "heartbeat//"
JOURNAL_FILE = "journal.sqlite"
"""A folder that holds a backup under this name is a state folder."""
WRITTEN_FILE = "written.txt"
"""In a state folder, the fingerprints of the lines that Copista wrote on this machine."""

_ARRAY_32 = b"\xdd"  # How msgpack starts a list of over 65,535 items; their count follows.
_UNDECODABLE = (msgspec.DecodeError, RecursionError, UnicodeDecodeError)
_requests: msgspec.msgpack.Decoder[Request] = msgspec.msgpack.Decoder(Request)
encode = msgspec.msgpack.encode


class _Head(msgspec.Struct):
    v: msgspec.Raw = msgspec.Raw()
    id: msgspec.Raw = msgspec.Raw()
    hand: msgspec.Raw = msgspec.Raw()


class _Bulk(msgspec.Struct):
    image: msgspec.Raw = msgspec.Raw()
    data: msgspec.Raw = msgspec.Raw()
    words: msgspec.Raw = msgspec.Raw()
    blocks: msgspec.Raw = msgspec.Raw()
    xml: msgspec.Raw = msgspec.Raw()


def parse(frame: bytes) -> Request:
    """The message in a frame. Raises `Refused` for anything else."""
    check_size(frame)
    try:
        _check_bulk(frame)
        message = _requests.decode(frame)
    except _UNDECODABLE as error:
        if _salvage(frame, "v", int) not in (None, VERSION):
            raise Refused("unsupported", f"this daemon speaks only `v: {VERSION}`") from None
        # The reason may quote the sender's own text, of any length.
        reason = re.sub(r"(?s)^(.{200}).+(.{80})$", r"\1…\2", str(error))
        raise Refused("invalid", f"not a valid message: {reason}") from None
    for field in ("text", "expect", "prefix"):
        text = getattr(message, field, None) or ""
        _check_limit(f"`{field}`", len(text), limits.TEXT_CHARACTERS, "characters")
    if isinstance(message, Lexicon | Text):
        longest = max(map(len, message.words), default=0)
        _check_limit("one of `words`", longest, limits.TEXT_CHARACTERS, "characters")
    if isinstance(message, Read) and message.meta:
        _check_meta(message.meta)
    return message


def check_size(frame: bytes) -> None:
    _check_limit("the message", len(frame), limits.MESSAGE_BYTES, "bytes")


def sender(frame: bytes) -> tuple[str | None, str]:
    """The id and hand of a frame that `parse` refused, as far as they can be read."""
    return _salvage(frame, "id", Id), _salvage(frame, "hand", Name) or DEFAULT_HAND


def reply(id: str | None, outcome: msgspec.Struct | Refused) -> bytes:
    if isinstance(outcome, Refused):
        return encode({"v": VERSION, "id": id, "ok": False, "error": outcome.error})
    return encode({"v": VERSION, "id": id, "ok": True, **fields(outcome)})


def fields(record: msgspec.Struct) -> dict[str, Any]:
    return dict(msgspec.to_builtins(record, builtin_types=(bytes,)))


def topic(kind: str, hand: str) -> str:
    return f"{kind}/{hand}/"


def _salvage(frame: bytes, field: str, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(
            getattr(msgspec.msgpack.decode(frame, type=_Head), field), type=kind
        )
    except _UNDECODABLE:
        return None


def _check_bulk(frame: bytes) -> None:
    """Refuse before decoding, because one byte of msgpack can become an object of 64."""
    if len(frame) <= limits.FIELD_BYTES:
        return
    bulk = msgspec.msgpack.decode(frame, type=_Bulk)
    rest = len(frame) - sum(map(len, msgspec.structs.astuple(bulk)))
    _check_limit("`blocks`", len(bulk.blocks), limits.LAYOUT_BYTES, "bytes")
    _check_limit("the message, without its image or words,", rest, limits.FIELD_BYTES, "bytes")
    head = bytes(memoryview(bulk.words)[:5])
    if head.startswith(_ARRAY_32):
        _check_limit("`words`", int.from_bytes(head[1:]), limits.LEXICON_WORDS, "words")


def _check_meta(meta: dict[str, Any]) -> None:
    """`meta` reaches every subscriber, so it must be something that any of them can decode."""
    _check_limit("`meta`", len(encode(meta)), limits.META_BYTES, "bytes")
    level: list[Any] = [meta]
    for _ in range(limits.META_DEPTH):
        maps = [value for value in level if isinstance(value, dict)]
        if not all(isinstance(key, str) for value in maps for key in value):
            raise Refused("invalid", "every key in `meta` must be a string")
        lists = [value for value in level if isinstance(value, list)]
        level = [item for items in (*lists, *map(dict.values, maps)) for item in items]
    if level:
        raise Refused("too_large", f"`meta` is nested more than {limits.META_DEPTH} deep")


def _check_limit(what: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise Refused("too_large", f"{what} has {count:,} {unit}; the limit is {limit:,}")
