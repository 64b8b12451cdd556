"""Messages and replies as JSON, with bytes in base64, for HTTP."""

import codecs
import secrets
from typing import Any, get_args

import msgspec

from copista.proto import limits, wire
from copista.proto.errors import Code, Refused
from copista.proto.messages import VERSION, Message, Request

KINDS: dict[str, type[Message]] = {kind.__struct_config__.tag: kind for kind in get_args(Request)}
STATUS: dict[Code, int] = {
    "invalid": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "gone": 410,
    "too_large": 413,
    "unsupported": 422,
    "damaged": 500,
    "busy": 503,
    "storage": 507,
}
NO_TOKEN = 401
BODY_BYTES = limits.MESSAGE_BYTES * 4 // 3 + limits.FIELD_BYTES
"""The largest message, in base64."""

# An event's `meta` may hold one of msgpack's extensions, for which JSON has no form.
encode = msgspec.json.Encoder(enc_hook=lambda _: None).encode


def to_frame(kind: str, body: bytes) -> bytes:
    """The msgpack frame of a JSON object of fields, for `wire.parse`. It needs no `v` or `id`."""
    body = body.removeprefix(codecs.BOM_UTF8) or b"{}"
    declared = {field.name: field.type for field in msgspec.structs.fields(KINDS[kind])}
    fields = {"v": VERSION, "type": kind, "id": secrets.token_hex(16)}
    where = "the body"
    try:
        wire.check_bulk(body, msgspec.json.decode, _fewest_strings)
        for name, raw in msgspec.json.decode(body, type=dict[str, msgspec.Raw]).items():
            where = f"`{name[:80]}`"
            if name not in declared and name != "type":
                raise Refused("invalid", f"`{kind}` has no field {where}")
            if bytes(raw) != b"null":
                fields[name] = msgspec.json.decode(raw, type=_decoded_as(declared.get(name)))
        if fields["type"] != kind:
            raise Refused("invalid", f"the path says `{kind}`, and `type` does not; leave it out")
        return wire.encode(fields)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise Refused("invalid", f"{where} is not valid: {error}") from None
    except OverflowError:
        raise Refused("invalid", "a whole number has more than 64 bits") from None


def _decoded_as(declared: Any) -> Any:
    """Only the bulky fields get a type here: bytes need one, and a wrong list must fail early."""
    if declared in (bytes, bytes | None):
        return bytes
    return declared if declared == list[str] else Any


def _fewest_strings(listed: msgspec.Raw) -> int:
    """A lower bound on the length of a JSON list of strings, without decoding it."""
    text = bytes(listed)
    return (text.count(b'"') - text.count(rb"\"")) // 2
