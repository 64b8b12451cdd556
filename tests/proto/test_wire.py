from typing import get_args

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copista.proto import limits, messages, wire
from copista.proto.errors import Refused

READ = {"v": 1, "type": "read", "id": "r", "image": b"pixels"}


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 0


@pytest.mark.parametrize("absent", [None, msgpack.ExtType(0, b"\0")])
def test_an_optional_field_that_is_nil_or_undefined_is_absent(absent):
    def parsed(**fields):
        return wire.parse(msgpack.packb(READ | fields))

    optional = ["hand", "unit", "keep", "closed", "source", "target"]
    assert parsed(**dict.fromkeys(optional, absent)) == parsed()
    blocks = [{"kind": absent, "lines": [{"baseline": absent, "parts": [{"polygon": absent}]}]}]
    assert parsed(type="document", blocks=blocks).blocks == [
        messages.Block([messages.Region(parts=[messages.Region()])])
    ]
    configure = parsed(type="configure", image=absent, settings={"language": absent})
    assert configure.settings == ({} if absent else {"language": None})
    for field in ("id", "image", "unheard_of"):
        with pytest.raises(Refused):
            parsed(**{field: absent})


def test_the_hand_and_the_unit_have_defaults():
    read = wire.parse(msgpack.packb(READ))
    assert (read.hand, read.unit) == ("default", "word")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        *(({"hand": name}, "invalid") for name in ["", "a/b", "..", "a\n", "a" * 65, 7]),
        ({"v": 2}, "unsupported"),
        ({"v": "1"}, "invalid"),
        ({"type": "shout"}, "invalid"),
        ({"x" * 10_000: 1}, "invalid"),
        ({"image": "/a/path.png"}, "invalid"),
        ({"after": -1}, "invalid"),
        ({"meta": {"a": [{1: 2}]}}, "invalid"),
        ({"meta": nested(limits.META_DEPTH + 1)}, "too_large"),
        ({"meta": {"a": "b" * limits.META_BYTES}}, "too_large"),
        ({"type": "teach", "text": "a" * (limits.TEXT_CHARACTERS + 1)}, "too_large"),
        ({"image": bytes(limits.MESSAGE_BYTES)}, "too_large"),
    ],
)
def test_a_bad_message_is_refused_briefly_under_its_own_id(change, code):
    frame = msgpack.packb(READ | change)
    with pytest.raises(Refused) as refusal:
        wire.parse(frame)
    assert refusal.value.code == code and len(refusal.value.message) < 400
    assert wire.sender(frame) == ("r", "default")


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.integers(0, 50), st.integers(0, 4), st.binary(max_size=6))
def test_a_mangled_frame_is_either_refused_or_a_whole_message(start, length, noise):
    frame = msgpack.packb(READ | {"meta": {"page": [1, 2]}})
    frame = frame[:start] + noise + frame[start + length :]
    try:
        message = wire.parse(frame)
    except Refused as refusal:
        assert msgpack.unpackb(wire.reply(wire.sender(frame)[0], refusal))["ok"] is False
    else:
        assert wire.sender(frame) == (message.id, message.hand)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=4)
    | st.binary(max_size=4)
    | st.just(msgpack.ExtType(5, b"x"))
    | st.just(msgpack.Timestamp(2**62)),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.sampled_from(get_args(messages.Request)), st.data())
def test_any_value_in_any_field_is_either_refused_or_survives_encoding(kind, data):
    good = {"image": b"i", "data": b"d", "size": 1, "words": [], "settings": {}}
    good |= dict.fromkeys(["id", "text", "target", "name", "to"], "a") | {"v": 1}
    fields = {name: good[name] for name in kind.__struct_fields__ if name in good}
    fields[data.draw(st.sampled_from(kind.__struct_fields__))] = data.draw(VALUES)
    try:
        message = wire.parse(msgpack.packb(fields | {"type": kind.__name__.lower()}))
    except Refused as refusal:
        assert refusal.code in ("invalid", "unsupported")
    else:
        assert type(message) is kind
        assert wire.encode(wire.parse(wire.encode(message))) == wire.encode(message)
