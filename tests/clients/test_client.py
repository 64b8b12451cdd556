import io
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from copista.clients import launch
from copista.clients.client import Client, Publisher, Subscriber
from copista.clients.launch import connect
from copista.proto.errors import Refused, Unavailable
from copista.proto.folder import Folder
from copista.proto.messages import Read, Teach

pytestmark = pytest.mark.exact


def test_a_reading_can_be_confirmed_and_the_confirmation_undone(client, draw, tmp_path):
    (path := tmp_path / "on.png").write_bytes(draw("on", 1))
    reading = client.read(path, closed=True, after=client.teach(draw("on"), "on").seq)
    receipt = client.confirm(reading.id)
    assert (client.read(path).text, client.read(path).confirmed) == ("on", True)
    client.undo(receipt.id)
    assert not client.read(path).confirmed


def test_many_requests_come_back_in_order_with_refusals_in_their_places(client, draw):
    images = [b"text" if number % 10 == 3 else draw("on", number) for number in range(80)]
    reads = [Read(image, **client.head()) for image in images]
    outcomes = [getattr(outcome, "id", None) for outcome in client.read_many(reads)]
    assert outcomes == [None if read.image == b"text" else read.id for read in reads]


def test_a_batch_left_unfinished_does_not_disturb_the_next_request(client, draw):
    next(client.teach_many(Teach(draw("on"), "on", **client.head()) for _ in range(50)))
    assert client.read(draw("on")).confirmed


@pytest.mark.parametrize("fields", [{"id": "x" * 2000}, {"author": "\udcff"}])
def test_a_message_that_cannot_be_matched_or_sent_is_refused(client, draw, fields):
    with pytest.raises(Refused) as refusal:
        client.teach(draw("on"), "on", **fields)
    assert refusal.value.code == "invalid"


@pytest.mark.parametrize("kind", [Client, Subscriber, Publisher])
def test_a_missing_daemon_is_reported(tmp_path, kind):
    with pytest.raises(Unavailable, match="no daemon"), kind(tmp_path, timeout=0.05) as end:
        end.status()


def test_a_published_message_is_heard_by_a_subscriber(daemon, client, draw):
    with Subscriber(daemon.state, f"learned/{client.hand}/") as events:
        with Publisher(daemon.state) as publisher:
            publisher.publish(Teach(draw("on"), "on", **client.head("mine")))
        assert next(iter(events))["id"] == "mine"
        assert events.receive(0) is None


def test_commands_share_a_daemon_that_stops_when_the_last_one_leaves(tmp_path):
    def command(_):
        with connect(tmp_path / "state") as client:
            return client.status().hands

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(command, range(3))) == [{}] * 3
    starter = connect(tmp_path / "state")
    starter.__enter__()
    with connect(tmp_path / "state") as client:
        starter.__exit__(None, None, None)
        assert client.status().hands == {}
    assert not Folder(tmp_path / "state").is_locked("daemon")


def test_a_command_leaves_a_running_daemon_running(daemon):
    with connect(daemon.state) as client:
        client.status()
    assert daemon.folder.is_served()


def test_a_command_reports_why_its_daemon_cannot_start(tmp_path):
    (tmp_path / "journal.sqlite").write_text("not a database")
    with pytest.raises(Unavailable, match="is damaged"), connect(tmp_path):
        pass


def test_a_folder_that_another_machine_serves_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "CLAIM_SECONDS", 0.05)
    with Folder(tmp_path).hold("daemon"):
        (tmp_path / "daemon.pid").write_text("1 ['copista', 'serve']")
        with pytest.raises(Unavailable, match="another machine"), connect(tmp_path):
            pass
    assert not (tmp_path / "daemon.log").exists()


def test_an_image_may_be_a_pil_image_or_an_array(client, draw):
    client.teach(image := Image.open(io.BytesIO(draw("on"))), "on")
    assert client.read(np.asarray(image.convert("RGB"))).confirmed


def test_a_publisher_keeps_its_order_across_a_restart(start_daemon, draw, tmp_path):
    daemon, words = start_daemon(tmp_path / "state"), ["one", "two", "ten", "men"]
    labels = [Teach(draw(word), word, v=1, id=word) for word in words]
    with Publisher(daemon.state, timeout=60) as stream:
        daemon.process.send_signal(signal.SIGSTOP)
        stream.publish(labels[0])
        daemon.kill()
        stream.publish(labels[1])
        start_daemon(daemon.state)
        with Subscriber(daemon.state) as events:  # By a heartbeat's end, the stream has rejoined.
            events.receive(heartbeats=True)
        stream.publish(labels[2])
        stream.publish(labels[3])
    with Client(daemon.state) as client:
        assert [label.text for label in client.labels()] == words
