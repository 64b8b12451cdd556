"""Messages and replies as bytes."""

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, get_args

import msgspec

from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import (
    DEFAULT_HAND,
    VERSION,
    Block,
    Configure,
    Id,
    Lexicon,
    Name,
    Read,
    Region,
    Request,
    Text,
)

HEARTBEAT = "heartbeat//"
JOURNAL_FILE = "journal.sqlite"
"""A folder that holds a backup under this name is a state folder."""
WRITTEN_FILE = "written.txt"
"""In a state folder, the fingerprints of the lines that Copista wrote on this machine."""

Frame = bytes | memoryview

_ARRAY_32 = b"\xdd"  # How msgpack starts a list of over 65,535 items; their count follows.
_UNDECODABLE = (msgspec.DecodeError, RecursionError, UnicodeDecodeError)
_UNDEFINED = msgspec.msgpack.Ext(0, b"\0")  # As msgpackr and notepack write JavaScript's.
_ABSENT = [msgspec.Raw(msgspec.msgpack.encode(each)) for each in (None, _UNDEFINED)]
_DEEPEST = 4  # A block, a line, a word and a glyph.
_FIELDS = {name for kind in (*get_args(Request), Block, Region) for name in kind.__struct_fields__}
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


def parse(frame: Frame) -> Request:
    """The message in a frame. Raises `Refused` for anything else."""
    check_size(frame)
    try:
        check_bulk(frame, msgspec.msgpack.decode, _long_list_length)
        try:
            message = _requests.decode(frame)
        except msgspec.ValidationError:
            message = _requests.decode(_without_absent(frame, count()))
    except _UNDECODABLE as error:
        if _salvage(frame, "v", int) not in (None, VERSION):
            raise Refused("unsupported", f"this daemon speaks only `v: {VERSION}`") from None
        # The reason may quote the sender's own text, of any length.
        reason = re.sub(r"(?s)^(.{200}).+(.{80})$", r"\1…\2", str(error))
        raise Refused("invalid", f"not a valid message: {reason}") from None
    for field in ("text", "expect", "prefix"):
        text = getattr(message, field, None) or ""
        check_limit(f"`{field}`", len(text), limits.TEXT_CHARACTERS, "characters")
    if isinstance(message, Lexicon | Text):
        longest = max(map(len, message.words), default=0)
        check_limit("one of `words`", longest, limits.TEXT_CHARACTERS, "characters")
    if isinstance(message, Read) and message.meta:
        _check_meta(message.meta)
    if isinstance(message, Configure):
        message.settings = {k: v for k, v in message.settings.items() if v != _UNDEFINED}
    return message


def check_size(frame: Frame) -> None:
    check_limit("the message", len(frame), limits.MESSAGE_BYTES, "bytes")


def sender(frame: Frame) -> tuple[str | None, str]:
    """The id and hand of a frame that `parse` refused, as far as they can be read."""
    return _salvage(frame, "id", Id), _salvage(frame, "hand", Name) or DEFAULT_HAND


def reply(
    id: str | None, outcome: msgspec.Struct | Refused, encode: Callable[[Any], bytes] = encode
) -> bytes:
    if isinstance(outcome, Refused):
        return encode({"v": VERSION, "id": id, "ok": False, "error": outcome.error})
    return encode({"v": VERSION, "id": id, "ok": True, **fields(outcome)})


def fields(record: msgspec.Struct) -> dict[str, Any]:
    return dict(msgspec.to_builtins(record, builtin_types=(bytes, msgspec.msgpack.Ext)))


def is_ipv6(endpoint: str) -> bool:
    """Only such an endpoint gets ZeroMQ's option, with which it would resolve names to IPv6 too."""
    return endpoint.startswith("tcp://[")


def topic(kind: str, hand: str) -> str:
    return f"{kind}/{hand}/"


def _salvage(frame: Frame, field: str, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(
            getattr(msgspec.msgpack.decode(frame, type=_Head), field), type=kind
        )
    except _UNDECODABLE:
        return None


def _without_absent(packed: Frame | msgspec.Raw, maps: Iterator[int], depth: int = 0) -> bytes:
    """A message, block or region, without the fields that are nil or undefined."""
    check_limit("the layout", next(maps), limits.REGIONS, "regions or more")
    fields = msgspec.msgpack.decode(packed, type=dict[str, msgspec.Raw])
    kept = {name: raw for name, raw in fields.items() if name not in _FIELDS or raw not in _ABSENT}

    def within(inner: msgspec.Raw) -> msgspec.Raw:
        return msgspec.Raw(_without_absent(inner, maps, depth + 1)) if depth < _DEEPEST else inner

    for name in kept.keys() & {"blocks", "lines", "parts"}:
        listed = msgspec.msgpack.decode(kept[name], type=list[msgspec.Raw])
        kept[name] = msgspec.Raw(encode(list(map(within, listed))))
    return encode(kept | {name: within(kept[name]) for name in kept.keys() & {"line"}})


def check_bulk(
    frame: Frame, decode: Callable[..., Any], length: Callable[[msgspec.Raw], int]
) -> None:
    """Refuse before decoding, because one byte of msgpack can become an object of 64."""
    if len(frame) <= limits.FIELD_BYTES:
        return
    bulk = decode(frame, type=_Bulk)
    rest = len(frame) - sum(map(len, msgspec.structs.astuple(bulk)))
    check_limit("`blocks`", len(bulk.blocks), limits.LAYOUT_BYTES, "bytes")
    check_limit("the message, without its image or words,", rest, limits.FIELD_BYTES, "bytes")
    check_limit("`words`", length(bulk.words), limits.LEXICON_WORDS, "words")


def _long_list_length(packed: msgspec.Raw) -> int:
    head = bytes(memoryview(packed)[:5])
    return int.from_bytes(head[1:]) if head.startswith(_ARRAY_32) else 0


def _check_meta(meta: dict[str, Any]) -> None:
    """`meta` reaches every subscriber, so it must be something that any of them can decode."""
    check_limit("`meta`", len(encode(meta)), limits.META_BYTES, "bytes")
    level: list[Any] = [meta]
    for _ in range(limits.META_DEPTH):
        maps = [value for value in level if isinstance(value, dict)]
        if not all(isinstance(key, str) for value in maps for key in value):
            raise Refused("invalid", "every key in `meta` must be a string")
        lists = [value for value in level if isinstance(value, list)]
        level = [item for items in (*lists, *map(dict.values, maps)) for item in items]
    if level:
        raise Refused("too_large", f"`meta` is nested more than {limits.META_DEPTH} deep")


def check_limit(what: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise Refused("too_large", f"{what} has {size:,} {unit}; the limit is {limit:,}")


def document_id(pixels: bytes) -> str:
    """The id of the page whose pixels have this digest."""
    return f"page-{pixels.hex()[:20]}"
