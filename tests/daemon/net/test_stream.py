import msgpack
import pytest
import zmq

from copista.clients.client import Subscriber
from copista.daemon.net.stream import UNDER_WAY


def test_the_outcome_of_each_stream_message_is_an_event(stream, listen, pack, draw):
    event = listen("transcription", "learned", "rejected")
    stream.send_multipart([b"", pack("read", id="r", image=draw("on"), source="f", meta={"p": 1})])
    stream.send_multipart([b"any", correction := pack("correct", id="c", target="r", text="on")])
    stream.send_multipart([b"any", pack("undo", id="u", target="c")])
    stream.send_multipart([b"any", pack("teach", id="t", image=b"text", text="on")])
    events = {each["id"]: each for each in (event() for _ in range(4))}
    assert (events["r"]["source"], events["r"]["meta"]) == ("f", {"p": 1})
    assert events["c"]["type"] == "learned"
    assert events["u"]["error"]["code"] == events["t"]["error"]["code"] == "invalid"
    stream.send_multipart([b"again", correction])
    assert event() == events["c"] | {"n": 2}


def test_a_read_follows_the_labels_before_it_unless_it_says_otherwise(
    stream, listen, traps, pack, draw
):
    event = listen("transcription")
    traps.arm("learn")
    stream.send_multipart([b"", pack("teach", image=draw("on"), text="on")])
    stream.send_multipart([b"", pack("read", id="patient", image=draw("no"))])
    traps.await_worker("learn")
    stream.send_multipart([b"", pack("read", id="hasty", image=draw("no"), after=0)])
    hasty = event()
    traps.release("learn")
    assert [(e["id"], e["text"]) for e in (hasty, event())] == [("hasty", "??"), ("patient", "no")]


def test_a_hand_whose_messages_wait_holds_up_no_other(stream, listen, traps, pack, draw, hand):
    event = listen("transcription", others=[f"{hand}-2"])
    traps.arm("learn")
    stream.send_multipart([b"", pack("teach", image=draw("on"), text="on")])
    traps.await_worker("learn")
    for _ in range(2 * UNDER_WAY):
        stream.send_multipart([b"", pack("read", image=draw("no"))])
    stream.send_multipart([b"", pack("read", id="free", image=draw("no"), hand=f"{hand}-2")])
    first = event()
    traps.release("learn")
    assert first["id"] == "free"
    assert {event()["text"] for _ in range(2 * UNDER_WAY)} == {"no"}


@pytest.mark.thorough
def test_a_burst_of_ten_thousand_loses_none(daemon, connect, listen, settled, pack, draw):
    event = listen("learned")
    publisher = connect(zmq.XPUB, daemon.folder.address("stream"))
    publisher.sndhwm = 0
    publisher.recv()
    image = draw("o")
    for number in range(10_000):
        publisher.send_multipart([b"", pack("teach", id=str(number), image=image, text="o")])
    for number in range(10_000):
        learned = event()
        assert (learned["id"], learned["n"]) == (str(number), number + 1)
    assert settled()["pending"] == 0


def test_a_heartbeat_carries_each_topics_last_count(daemon, connect, ask, draw, hand):
    for _ in range(3):
        ask("read", image=draw("on"))
    events = connect(zmq.SUB, daemon.folder.address("events"))
    events.subscribe("heartbeat//")
    assert msgpack.unpackb(events.recv_multipart()[1])["topics"][f"transcription/{hand}/"] == 3


def test_the_daemon_follows_an_endpoint_and_a_publisher_that_restarts(
    start_daemon, connect, pack, tmp_path
):
    endpoint = f"ipc://{tmp_path}/up"
    with Subscriber(start_daemon(tmp_path / "state", endpoint).state, "rejected/") as events:
        for id in ("first", "second"):
            with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
                publisher.bind(endpoint)
                assert publisher.poll(60_000)
                publisher.send_multipart([b"", pack("correct", id=id, target="none", text="on")])
                assert events.receive(60)["id"] == id
