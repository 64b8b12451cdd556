import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from copista.clients.client import Client, Subscriber
from copista.daemon.supervisor.pool import WORKERS
from copista.proto.errors import Refused

HANG_SECONDS = 3


@pytest.fixture(scope="module")
def daemon(own_daemon):
    return own_daemon(config=f"hang_seconds = {HANG_SECONDS}")


def fatal(image, fault):
    """The image, with the pixel on which the exact learner has that fault."""
    picture = Image.open(io.BytesIO(image))
    picture.putpixel((0, 0), {"raise": 201, "crash": 202, "hang": 203, None: 255}[fault])
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_labels_that_break_the_learner_are_set_aside_for_good(daemon, client, draw, answers, hand):
    for word in ["word", "raise", "crash", "hang", "hard"]:
        client.teach(draw(word), word, id=word)
    aside = client.wait(since=1)
    assert [entry.id for entry in aside] == ["raise", "crash", "hang"]
    for entry, cause in zip(aside, ["ZeroDivisionError", "crashed", "hung"], strict=True):
        assert cause in entry.error.message
    assert len(client.status().hands[hand].warnings) == 3
    assert {each.label for each in client.suspects() if each.set_aside} == {e.id for e in aside}
    with Client(daemon.state, "clean") as clean:
        for word in ["word", "hard"]:
            clean.teach(draw(word), word)
        expected = answers(clean)
    assert answers(client) == expected

    client.rename(hand := f"{hand}-reloaded")  # Which ends its worker, and clears its warnings.
    assert answers(client) == expected
    client.configure(C=5.0)
    assert client.wait(since=1) == aside
    assert client.status().hands[hand].warnings == []  # The rebuild did not try them.


@pytest.mark.thorough
def test_a_read_that_breaks_the_learner_is_refused_and_harms_no_other(daemon, client, draw, hand):
    def read(image):
        with Client(daemon.state, hand) as reader:
            try:
                return reader.read(image, closed=True).text
            except Refused as refusal:
                return refusal.code

    client.teach(draw("on"), "on")
    client.wait()
    with ThreadPoolExecutor(4) as pool:
        texts = pool.map(read, [fatal(draw("on", 1), f) for f in ("crash", None, "raise", None)])
        client.teach(draw("on", 2), "on")
        assert list(texts) == ["unsupported", "on", "unsupported", "on"]
    assert read(fatal(draw("on", 1), "hang")) == "unsupported"
    assert client.wait(since=1) == []


def test_a_fatal_image_keeps_no_other_from_being_found(client, draw):
    with pytest.raises(Refused):
        client.read(fatal(draw("on", 3), "crash"))
    client.wait(client.teach(draw("on"), "on").seq)
    sound = client.read(draw("on", 4))
    assert sound.id in {hit.id for hit in client.search("on")}


def test_killing_a_worker_sets_no_label_aside(daemon, client, traps, workers, draw):
    traps.arm("learn")
    client.teach(draw("on"), "on")
    traps.await_worker("learn")
    for worker in workers(daemon):
        worker.kill()
    assert client.wait() == []
    assert client.read(draw("on", 1), closed=True).text == "on"


def test_the_old_model_answers_during_a_long_rebuild(daemon, client, traps, workers, draw, hand):
    taught = client.teach(draw("on"), "on")
    client.wait()
    before = workers(daemon)
    traps.arm("learn")
    configured = client.configure(C=5.0)
    traps.await_worker("learn")
    longer_than_a_hang = time.monotonic() + HANG_SECONDS + 3
    while time.monotonic() < longer_than_a_hang:
        reading = client.read(draw("on", 1), closed=True)
        assert (reading.text, reading.learned) == ("on", taught.seq)
    traps.release("learn")
    assert client.read(draw("on", 1), after=configured.seq).learned == configured.seq
    assert set(workers(daemon)) <= set(before)


def test_a_fall_in_accuracy_is_published_as_drift(daemon, client, draw, hand):
    with Subscriber(daemon.state, f"drift/{hand}/") as events:
        seqs = [client.teach(draw("on", n), "on" if n < 64 else "xyz").seq for n in range(128)]
        drift = events.receive(60)
    assert drift["seq"] > seqs[64]
    assert drift["after"] < drift["before"]


def test_an_idle_hand_leaves_memory_and_comes_back(
    start_daemon, workers, until, draw, answers, tmp_path
):
    daemon = start_daemon(tmp_path / "state", config="idle_seconds = 0.5")
    with Client(daemon.state) as client:
        client.teach(draw("word"), "word")
        before = answers(client)
        until(lambda: not workers(daemon))
        assert answers(client) == before


def test_a_hand_gets_a_worker_while_all_the_others_are_still_busy(start_daemon, draw, tmp_path):
    daemon = start_daemon(tmp_path / "state")
    for number in range(WORKERS):
        with Client(daemon.state, f"bulk-{number}") as bulk:
            for variant in range(100):
                bulk.teach(draw("slow", variant), "slow")
    with Client(daemon.state) as client:
        client.teach(draw("on"), "on")
        assert client.wait() == []
        hands = client.status().hands
    assert all(hands[f"bulk-{number}"].pending for number in range(WORKERS))
