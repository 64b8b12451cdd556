import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgpack
import psutil
import pytest
import zmq

from copista.clients.client import Client, Subscriber
from copista.daemon.net.control import CONTROL_BYTES
from copista.daemon.supervisor.pool import WORKERS
from copista.proto import limits

WORDS = ["hand", "word", "draw", "ward"]


def failure(*arguments):
    command = [sys.executable, "-m", "copista.daemon", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    return result.stderr


def snapshot(client, draw):
    client.settle()
    reading = client.read(draw("word", 30), id="probe")
    return reading, client.status().hands[client.hand]


def epoch(daemon, client, draw):
    with Subscriber(daemon.state, "transcription/") as events:
        client.read(draw("on"))
        return events.receive(60)["epoch"]


def test_a_killed_daemon_leaves_no_process_and_continues_in_a_moved_folder(
    start_daemon, draw, tmp_path
):
    first = start_daemon(tmp_path / "here")
    with Client(first.state) as client:
        receipts = [client.teach(draw(word), word, id=word) for word in WORDS]
        client.undo("draw")
        old_epoch = epoch(first, client, draw)
        before = snapshot(client, draw)
    family = psutil.Process(first.process.pid).children(recursive=True)
    first.kill()
    _, alive = psutil.wait_procs(family, timeout=5)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    second = start_daemon(first.state.rename(tmp_path / "there"))
    with Client(second.state) as client:
        assert [client.teach(draw(word), word, id=word) for word in WORDS] == receipts
        assert snapshot(client, draw) == before
        assert epoch(second, client, draw) != old_epoch


def test_a_stop_saves_the_model_and_a_damaged_one_is_rebuilt(start_daemon, draw, tmp_path):
    first = start_daemon(tmp_path / "state")
    with Client(first.state) as client:
        for word in WORDS:
            client.teach(draw(word), word)
        before = snapshot(client, draw)
        assert first.stop() == 0
        (model,) = first.state.glob("models/automatic/*/*.npz")
        model.write_bytes(model.read_bytes()[:100])
        start_daemon(first.state)
        assert client.status().hands["default"] == before[1]
        reading, status = snapshot(client, draw)
        assert "damaged" in status.warnings.pop()
        assert (reading, status) == before


def test_a_hand_is_rebuilt_unasked_when_the_learner_changes(start_daemon, traps, draw, tmp_path):
    first = start_daemon(tmp_path / "state")
    with Client(first.state, timeout=60) as client:
        client.wait(client.teach(draw("on"), "on").seq)
        assert first.stop() == 0
        with closing(sqlite3.connect(first.state / "journal.sqlite")) as db, db:
            db.execute("UPDATE hands SET learner = 'another'")
        shutil.rmtree(first.state / "models")
        traps.arm("learn")
        start_daemon(first.state)
        traps.await_worker("learn")
        assert client.status().hands["default"].pending == 1
        traps.release("learn")
        assert client.read(draw("no")).text == "no"


def test_a_hand_outlives_its_worker(daemon, client, workers, draw):
    client.teach(draw("word"), "word")
    before = snapshot(client, draw)
    killed = workers(daemon)
    for worker in killed:
        worker.kill()
    assert not psutil.wait_procs(killed, timeout=60)[1]
    assert snapshot(client, draw) == before


def test_more_hands_than_workers_all_learn_and_read(daemon, workers, draw, hand):
    clients = [Client(daemon.state, f"{hand}-{number}") for number in range(WORKERS + 2)]
    for client in clients:
        client.teach(draw("on"), "on")
    for client in clients * 2:
        client.wait()
        assert client.read(draw("on", 1), closed=True).text == "on"
    assert len(workers(daemon)) <= WORKERS + 1  # One may have been killed, but not yet reaped.
    for client in clients:
        client.close()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere such a folder uses loopback")
def test_the_folder_is_closed_to_others_and_may_have_a_long_path(start_daemon, tmp_path):
    state = tmp_path / ("long" * 40)
    state.mkdir(0o755)
    daemon = start_daemon(state)
    assert state.stat().st_mode & 0o777 == 0o700
    with Client(state) as client:
        client.wait(client.configure().seq)
    # The forkserver's is here too, where no cleaning of the temporary folder removes it.
    sockets = {path.stem for path in state.iterdir() if path.is_socket()}
    assert sockets == {"control", "stream", "events", "workers"}
    assert (daemon.stop(), list(state.glob("*.sock"))) == (0, [])


def test_a_second_daemon_is_refused_and_the_first_goes_on(daemon, ask):
    assert "already runs" in failure(daemon.state)
    assert ask("status")["ok"]


def test_a_bad_endpoint_is_named(tmp_path):
    assert "'nowhere'" in failure(tmp_path, "--subscribe", "nowhere")


def test_a_journal_of_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(journal := tmp_path / "journal.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = journal.read_bytes()
    assert "format 99" in failure(tmp_path)
    assert journal.read_bytes() == before


@pytest.mark.parametrize("module", ["copista.daemon.server", "copista.clients.client"])
def test_the_front_and_the_client_load_neither_numba_nor_river(module):
    code = f"import sys, {module}; sys.exit('numba' in sys.modules or 'river' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_stuck_worker_holds_up_neither_labels_nor_status_and_a_flood_gets_busy(
    daemon, connect, ask, settled, workers, pack, draw, hand
):
    ask("teach", image=draw("on"), text="on")
    settled()
    stuck = workers(daemon)
    flood = connect(zmq.DEALER, daemon.folder.address("control"))
    heavy = draw("on") + bytes(limits.MESSAGE_BYTES * 31 // 32)
    count = CONTROL_BYTES // len(heavy) + 1
    for worker in stuck:
        worker.suspend()
    try:
        seq = ask("teach", image=draw("no"), text="no")["seq"]
        for _ in range(count):
            flood.send(pack("read", image=heavy, after=seq))
        assert msgpack.unpackb(flood.recv())["error"]["code"] == "busy"
        status = ask("status")["hands"][hand]
        assert (status["labels"], status["pending"]) == (2, 1)
    finally:
        for worker in stuck:
            worker.resume()
    assert all(msgpack.unpackb(flood.recv())["ok"] for _ in range(count - 1))
