"""Input past a limit is refused by a daemon that has too little memory to unpack it."""

import io
import re
import resource
import sys
from pathlib import Path

import msgpack
import pytest
import zmq
from PIL import Image

from copista.proto import limits

HEADROOM_BYTES = 200 << 20


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_input_past_a_limit_is_refused_under_a_memory_cap(
    start_daemon, tmp_path, connect, pack, draw
):
    daemon = start_daemon(tmp_path / "state")
    control = connect(zmq.REQ, daemon.folder.address("control"))

    def ask(kind, **fields):
        control.send(pack(kind, **fields))
        return msgpack.unpackb(control.recv())

    assert ask("read", image=draw("on"))["ok"]
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    cap = 1024 * int(re.search(r"VmData:\s+(\d+)", status)[1]) + HEADROOM_BYTES
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (cap, cap))
    Image.new("1", (12_000, 12_000)).save(poster := io.BytesIO(), "PNG")
    swarm = [{}] * 10_000_000
    for kind, fields in [
        ("teach", {"image": poster.getvalue(), "text": "on"}),
        ("teach", {"image": bytes(limits.MESSAGE_BYTES), "text": "on"}),
        ("teach", {"image": draw("on"), "text": "o" * (limits.TEXT_CHARACTERS + 1)}),
        ("read", {"image": draw("on"), "meta": {"a": swarm}}),
        ("configure", {"settings": {"a": swarm}}),
        ("lexicon", {"name": "big", "words": ["on"] * 10_000_000}),
    ]:
        assert ask(kind, **fields)["error"]["code"] == "too_large"
    Image.new("RGBA", (4_900, 4_900)).save(sound := io.BytesIO(), "PNG")
    assert "out of memory" in ask("read", image=sound.getvalue())["error"]["message"]
    assert ask("teach", image=draw("on"), text="on")["ok"]
