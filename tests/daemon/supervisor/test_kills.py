import random
import time
from functools import partial

from copista.clients.client import Client

WORDS = ["hand", "word", "draw", "ward", "on", "hard", "down", "road"]


def script(client, draw):
    """Writes, each with the point at which the daemon is killed while it applies them."""
    teach = [partial(client.teach, draw(word), word, id=word) for word in WORDS]
    return [
        (teach[0], "refit"),
        (teach[1], None),
        (teach[2], "any"),
        (partial(client.checkpoint, "early"), "checkpoint"),
        (teach[3], None),
        (teach[4], "any"),
        (partial(client.restore, "early"), "restore"),
        (teach[5], None),
        (partial(client.undo, "word"), None),
        (teach[6], "any"),
        (teach[7], None),
    ]


def test_kills_and_checkpoints_change_no_label_and_no_answer(
    start_daemon, traps, draw, answers, tmp_path
):
    chance = random.Random(3)
    daemon = start_daemon(tmp_path / "state")
    with Client(daemon.state, "killed") as killed, Client(daemon.state, "calm") as calm:
        acknowledged = []
        for write, point in script(killed, draw):
            if point not in (None, "any"):
                traps.arm(point)
            receipt = write()
            if receipt.id in WORDS:
                acknowledged.append((write, receipt))
            if point == "any":
                time.sleep(chance.uniform(0, 0.3))
            elif point:
                traps.await_worker(point)
            else:
                killed.wait()
                continue
            daemon.kill()
            daemon = start_daemon(daemon.state)
        assert killed.wait(since=1) == []
        for write, _ in script(calm, draw):
            write()
        for write, receipt in acknowledged:
            assert write() == receipt
            assert len(killed.get(receipt.id).labels) == 1
        assert answers(killed) == answers(calm)
        hands = calm.status().hands
        assert hands["killed"].labels == hands["calm"].labels == 5
        assert hands["killed"].rolling == hands["calm"].rolling
        assert not list(daemon.state.glob("models/**/*.draft"))


def test_a_damaged_checkpoint_falls_back_and_says_so(start_daemon, draw, answers, tmp_path, capfd):
    state = tmp_path / "state"
    with Client(state) as client:
        for words in (WORDS[:1], WORDS[1:2], WORDS[2:4]):
            daemon = start_daemon(state)
            for word in words:
                client.teach(draw(word), word)
            before = answers(client)
            assert daemon.stop() == 0
        _, newest = sorted(state.glob("models/automatic/*/*"))  # The third has been removed.
        content = bytearray(newest.read_bytes())
        content[len(content) // 2] ^= 1
        newest.write_bytes(content)
        start_daemon(state)
        assert answers(client) == before
        (warning,) = client.status().hands["default"].warnings
        assert newest.name in warning
        assert warning in capfd.readouterr().err


def test_sigterm_does_not_wait_for_a_refit(start_daemon, traps, draw, tmp_path):
    daemon = start_daemon(tmp_path / "state")
    traps.arm("refit")
    with Client(daemon.state) as client:
        client.teach(draw("on"), "on")
        traps.await_worker("refit")
        assert daemon.stop() == 0  # The refit is never released.
        start_daemon(daemon.state)
        client.settle()
        assert client.status().hands["default"].pending == 0
