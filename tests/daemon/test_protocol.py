"""docs/protocol.md says what the daemon does."""

import re
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from typing import get_args

import msgpack
import msgspec
import zmq

from copista.daemon.server import Config
from copista.daemon.supervisor.pool import WORKERS
from copista.proto import limits
from copista.proto.errors import Code
from copista.proto.messages import Request

DOCUMENT = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
HEAD = {"v", "id", "hand"}
CHOSEN = {
    "Teach": {"text", "image", "target"},
    "Read": {"image", "target"},
    "Delete": {"checkpoint", "lexicon"},
    "Document": {"image", "staged"},
}


def table(heading):
    """For the name in each row's first cell, the names in each of its other cells."""
    rows = DOCUMENT[DOCUMENT.index(heading) :].split("\n\n")[0].splitlines()[2:]
    cells = [[re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:-1]] for row in rows]
    return {name: [set(cell) for cell in rest] for (name,), *rest in cells}


def test_the_documented_messages_and_codes_are_all_that_there_are():
    declared = {}
    for kind in get_args(Request):
        fields = [field for field in msgspec.structs.fields(kind) if field.name not in HEAD]
        chosen = CHOSEN.get(kind.__name__, set())
        needed = {field.name for field in fields if field.required} | chosen
        groups = [needed, {field.name for field in fields} - needed]
        declared[kind.__name__.lower()] = groups
    assert {name: cells[:2] for name, cells in table("| type | fields").items()} == declared
    assert set(table("| code |")) == set(get_args(Code))


def test_each_documented_message_gets_its_documented_reply(ask, draw, hand):
    values = {"image": draw("on"), "text": "on", "settings": {}, "words": ["on"], "name": "mine"}
    values |= {"checkpoint": "sent", "query": "on", "texts": {"read": "on"}, "fingerprints": ["0f"]}
    values |= {"data": b"x", "size": 1, "line": {"polygon": [[0, 0], [50, 60]]}}
    values |= {"lines": [], "degrees": 90}
    page = None
    for kind, (required, _, held) in table("| type | fields").items():
        values["target"] = "teach" if kind in ("undo", "redo") else "read"
        if kind in ("layout", "scan", "draw", "move", "regroup", "retitle", "turn", "discard"):
            values["target"] = page
        if kind == "regroup":
            blocks = ask("layout", target=page)["blocks"]
            values["blocks"] = [
                {"lines": [line["id"] for line in each["lines"]]} for each in blocks
            ]
        if kind.title() in CHOSEN:
            required -= {"target", "staged", "lexicon"}
        values |= {"to": f"{hand}-{kind}"}
        extra = {
            "checkpoint": {"name": "mine"},
            "upload": {"name": "sent"},
            "retract": {"author": "nobody"},
            "rename": {"hand": f"{hand}-copy"},
            "remove": {"hand": f"{hand}-rename", "labels": 1},
        }.get(kind, {})
        reply = ask(kind, id=kind, **{name: values[name] for name in required} | extra)
        assert set(reply) == {"v", "id", "ok"} | held, reply
        page = reply.get("document", page)
        if kind == "draw":
            values["targets"] = reply["lines"]
        if kind in ("download", "export"):
            data = reply["data"]
            while len(data) < reply["size"]:
                data += ask(kind, name=values["name"], offset=len(data))["data"]
            values |= {"data": data, "size": reply["size"]}
    assert set(reply["hands"][hand]) == set(table("| field | meaning |\n| --- | --- |\n| `labels`"))


def test_each_documented_event_has_its_documented_fields(daemon, connect, stream, pack, draw, hand):
    events = connect(zmq.SUB, daemon.folder.address("events"))
    events.subscribe("")
    events.recv_multipart()
    for kind, fields in [("teach", {"text": "on"}), ("read", {}), ("teach", {})]:
        stream.send_multipart([b"", pack(kind, image=draw("on"), **fields)])
    documented, seen = table("| event |"), {}
    del documented["drift"]  # It takes a change of scribe.
    del documented["revised"]  # The tests of re-reading check its fields.
    deadline = time.monotonic() + 120  # Heartbeats would keep the loop going for ever.
    while seen.keys() != documented.keys() and time.monotonic() < deadline:
        topic, body = events.recv_multipart()
        event = msgpack.unpackb(body)
        assert topic.decode() == f"{event['type']}/{event['hand']}/"
        if event["hand"] in (hand, "") and event["type"] != "revised":
            seen[event["type"]] = set(event) - {"v", "type", "hand", "n", "epoch"}
    assert seen == {kind: held for kind, (_, held) in documented.items()}


def test_the_documented_limits_are_the_real_ones():
    section = DOCUMENT[DOCUMENT.index("## Limits") :].replace(",", "")
    scales = {"": 1, " MiB": 1 << 20, " GiB": 1 << 30}
    assert [int(n) * scales[unit] for n, unit in re.findall(r"(\d+)( .iB)?", section)] == [
        *(limits.MESSAGE_BYTES, limits.FRAME_BYTES, limits.FIELD_BYTES),
        *(limits.IMAGE_PIXELS, limits.SCAN_PIXELS, limits.SCAN_BYTES),
        *(limits.LAYOUT_BYTES, limits.REGIONS, limits.TEXT_CHARACTERS),
        *(limits.LEXICON_WORDS, limits.META_BYTES, limits.META_DEPTH, limits.CHECKPOINT_BYTES),
        *(limits.HITS, limits.READS, limits.TRANSCRIPTIONS),
        *(Config().unlabelled_bytes, Config().max_hands, WORKERS),
    ]


def test_the_example_subscriber_hears_what_the_example_publisher_taught(daemon, draw, tmp_path):
    publisher, subscriber = re.findall(r"```python\n(.*?)```", DOCUMENT, re.DOTALL)
    (image := tmp_path / "word.png").write_bytes(draw("quill"))
    command = [sys.executable, "-c", subscriber, daemon.state]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
        try:
            assert listener.stdout.readline().startswith("heartbeat//")
            command = [sys.executable, "-c", publisher, daemon.state, image, "quill"]
            subprocess.run(command, check=True, timeout=60)
            lines = islice(listener.stdout, 180)  # Heartbeats make these a limit in seconds.
            assert any(re.fullmatch(r"learned/default/ \d+ 'quill'\n", line) for line in lines)
        finally:
            listener.kill()
