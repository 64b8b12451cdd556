import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import msgpack
import psutil
import pytest
import zmq
import zmq.asyncio

from copista.clients.client import Client, Publisher
from copista.daemon.net.control import UNREAD_BYTES, Control
from copista.daemon.net.events import Events
from copista.daemon.net.stream import Stream
from copista.proto.folder import Folder
from copista.proto.messages import Block, Correct, Teach


def test_a_client_repeats_a_busy_request_with_the_same_id(connect, tmp_path):
    router = connect(zmq.ROUTER)
    router.bind(Folder(tmp_path).address("control"))
    busy = {"ok": False, "error": {"code": "busy", "message": "later"}}
    with Client(tmp_path) as client, ThreadPoolExecutor() as pool:
        receipt = pool.submit(client.undo, "any", id="mine")
        for answer in (busy, busy, {"ok": True, "seq": 7}):
            *envelope, frame = router.recv_multipart()
            assert msgpack.unpackb(frame)["id"] == "mine"
            router.send_multipart([*envelope, msgpack.packb({"v": 1, "id": "mine"} | answer)])
        assert receipt.result(60).seq == 7


def test_the_publisher_loses_nothing_when_the_daemon_is_killed(start_daemon, draw, tmp_path):
    first = start_daemon(tmp_path / "state")
    with Publisher(first.state, timeout=60) as publisher:
        publisher.publish(Teach(draw("on"), "on", v=1, id="before"))
        first.kill()
        publisher.publish(Teach(draw("no"), "no", v=1, id="between"))
        publisher.publish(Correct("nothing", "no", v=1, id="faulty"))
        start_daemon(first.state)
    assert list(publisher.refused) == ["faulty"]
    with Client(first.state) as client:
        assert client.status().hands["default"].labels == 2


def test_replies_that_nobody_reads_are_bounded(daemon, connect, ask, pack, draw):
    # The daemon keeps one file for the same pixels, so no other test may have drawn these.
    ask("teach", id="big", image=draw("on", 977) + bytes(UNREAD_BYTES // 8), text="on")
    deaf = connect(zmq.DEALER)
    deaf.rcvhwm = 1
    deaf.connect(daemon.folder.address("control"))
    for _ in range(20):
        deaf.send(pack("get", target="big"))
    assert all(ask("get", target="big")["ok"] for _ in range(25))
    replies = [msgpack.unpackb(deaf.recv()) for _ in range(20)]
    assert {reply["ok"] or reply["error"]["code"] for reply in replies} == {True, "busy"}


def test_what_the_stream_has_no_room_for_is_counted_and_named(monkeypatch, pack):
    monkeypatch.setattr("copista.daemon.net.stream.BACKLOG_BYTES", 25_000)

    async def overflow(context):
        sender, taker, outlet, listener = (context.socket(zmq.PAIR) for _ in range(4))
        for name, near, far in (("in", sender, taker), ("out", outlet, listener)):
            near.bind(f"inproc://{name}")
            far.connect(f"inproc://{name}")
        events = Events(outlet)
        following = asyncio.create_task(Stream(None, events).follow(taker))
        for id in "abcd":
            await sender.send_multipart([b"", pack("read", id=id, image=bytes(10_000))])
        heard = [msgpack.unpackb((await listener.recv_multipart())[1]) for _ in range(2)]
        following.cancel()
        context.destroy(0)
        return [(event["id"], event["error"]["code"]) for event in heard], events.dropped

    outcome = asyncio.run(asyncio.wait_for(overflow(zmq.asyncio.Context()), 60))
    assert outcome == ([("c", "busy"), ("d", "busy")], 2)


@pytest.mark.parametrize("way", ["control", "stream"])
def test_a_request_under_way_holds_its_image_only_once(pack, way):
    async def frame_is_released(context):
        taker, sender = context.socket(zmq.ROUTER), context.socket(zmq.DEALER)
        taker.bind("inproc://in")
        sender.connect("inproc://in")
        begun = asyncio.Event()

        async def answer(*_, **__):
            begun.set()
            await asyncio.Future()

        stream, control = Stream(answer, None), Control(SimpleNamespace(answer=answer))
        loops = [stream.follow(taker), stream.work()] if way == "stream" else [control.serve(taker)]
        tasks = list(map(asyncio.create_task, loops))
        sent = await sender.send(pack("read", image=bytes(1 << 20)), copy=False, track=True)
        await begun.wait()
        while not sent.done:
            await asyncio.sleep(0.01)
        return not any(task.done() for task in tasks)

    context = zmq.asyncio.Context()
    try:
        assert asyncio.run(asyncio.wait_for(frame_is_released(context), 60))
    finally:
        context.destroy(0)


def test_a_page_that_must_be_cut_again_holds_up_only_its_own_sender_and_hand(
    start_daemon, tmp_path, print_page, connect, pack, hand, draw
):
    first = start_daemon(tmp_path / "state")
    with Client(first.state, hand) as client:
        scan, lines = print_page("on")
        document = client.document(scan, [Block(lines)])
        client.layout(document.document, current=True)
    first.stop()
    daemon = start_daemon(first.state)  # It has no image of the line.
    sender = connect(zmq.DEALER, daemon.folder.address("control"))
    with Client(daemon.state, "other") as other, Client(daemon.state, hand) as same:
        other.read(draw("no"))
        helpers = psutil.Process(daemon.process.pid).children()
        for helper in helpers:  # No process can now be forked to cut the page.
            helper.suspend()
        try:
            sender.send(pack("correct", id="cold", target=document.given[0], text="on"))
            sender.send(pack("undo", id="behind", target="cold"))
            sender.send(pack("read", id="beside", hand="other", image=draw("me")))
            assert msgpack.unpackb(sender.recv())["id"] == "beside"
            assert same.layout(document.document).document == document.document
        finally:
            for helper in helpers:
                helper.resume()
    replies = [msgpack.unpackb(sender.recv()) for _ in range(2)]
    assert [(each["id"], each["ok"]) for each in replies] == [("cold", True), ("behind", True)]


def test_a_subscriber_that_never_reads_holds_up_nobody(daemon, connect, stream, listen, pack):
    deaf = connect(zmq.SUB)
    deaf.rcvhwm = 1
    deaf.subscribe("")
    deaf.connect(daemon.folder.address("events"))
    deaf.recv_multipart()
    event = listen("rejected")
    for number in range(10_000):
        stream.send_multipart([b"", pack("nothing", id=str(number))])
    assert [event()["id"] for _ in range(10_000)] == list(map(str, range(10_000)))
