"""The main jobs on Windows itself, with the real learner. `make test-windows` runs them in Wine."""

import base64
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
import zmq
from rapidfuzz.distance import Levenshtein

from copista.clients.client import Client, Publisher, Subscriber
from copista.clients.demo.letter import PAGES
from copista.clients.demo.scribe import Scribe
from copista.clients.place import Remote
from copista.proto import system
from copista.proto.errors import Unavailable
from copista.proto.files import whole_file
from copista.proto.folder import Folder
from copista.proto.messages import Teach

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="`make test-windows` runs these")

COPISTA = [sys.executable, "-m", "copista.clients.cli"]
INTERRUPTED = """
import pathlib, signal, threading, time
from copista.clients.cli import main

def interrupt():
    while not pathlib.Path("interrupt").exists():
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=interrupt, daemon=True).start()
main()
"""
"""The command, with a file in the place of Ctrl-C, which Wine delivers only to a console."""
LINES = PAGES["1r"][-3:]


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COPISTA_STATE", str(folder := tmp_path / "Año 1780 – Ж"))
    return folder


def copista(*arguments):
    done = subprocess.run(
        [*COPISTA, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=1800
    )
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
    return done.stdout.decode()


@contextmanager
def running(*arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED, *arguments], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(*options):
    with running("serve", *options) as daemon:
        assert any(b"Serving" in line for line in daemon.stderr)
        yield daemon


def test_transcribe_writes_every_format_and_leaves_the_folder_free(state, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans" / "año.png").write_bytes(Scribe().page(LINES))
    copista("configure", "language=en")
    copista("transcribe", "scans", "--out", "out", "--format", "txt,pdf,docx,tei,csv,page")
    read = (tmp_path / "out" / "año.txt").read_text("utf-8")
    assert Levenshtein.normalized_distance(read.strip(), "\n".join(LINES)) < 0.5
    made = {path.suffix for path in (tmp_path / "out").iterdir() if path.stat().st_size}
    assert made >= {".txt", ".pdf", ".docx", ".csv", ".xml"}
    assert (state / "journal.sqlite").exists()
    state.rename(tmp_path / "moved")


def test_teach_read_back_up_and_restore(tmp_path):
    (words := tmp_path / "words").mkdir()
    for number, word in enumerate(("salt", "wine")):
        (words / f"{number}.png").write_bytes(Scribe().write(word))
    (words / "labels.tsv").write_text("image\ttext\n0.png\tsált\n1.png\twine\n", "utf-8")
    copista("teach", "words")
    copista("checkpoint", "--out", "clerk.copista")
    copista("backup", "--out", "backup")
    copista("check", "--state", "backup")
    copista("restore", "clerk.copista", "--state", "other")
    assert copista("read", "words/0.png", "--state", "other").split()[-1] == "sált"


def test_the_desk_takes_a_page_and_a_correction():
    scan = Scribe().page(LINES)
    with running("desk", "--port", "0", "--no-browser") as desk:
        address, _, token = desk.stdout.readline().decode().strip().partition("/?token=")
        options = {"params": {"token": token}, "trust_env": False, "timeout": 600}
        with httpx.Client(base_url=address, **options) as web:
            assert "<html" in web.get("/").text
            assert "javascript" in web.get("/static/main.js").headers["content-type"]
            for name, status in ("box/1.png", 200), ("..\\1.png", 422), ("C:/1.png", 422):
                drop = {"token": token, "drop": "first", "name": name}
                assert web.put("/api/drop", params=drop, content=scan).status_code == status
            assert not web.post("/api/drop", params=drop).json()["problems"]
            (page,) = web.get("/api/pages").json()
            assert page["source"] == "box/1.png"
            about = {"token": token, "document": page["document"]}
            assert web.get("/api/scan", params=about).headers["content-type"] == "image/jpeg"
            line = web.get("/api/layout", params=about).json()["blocks"][0]["lines"][0]
            correction = {"type": "correct", "target": line["id"], "text": LINES[0]}
            assert web.post("/api/ask", json=correction).json()["changed"]
    assert LINES[0] in copista("labels")


def test_serve_takes_the_stream_tcp_and_http_and_admits_no_stranger(state, free_ports):
    port, image = free_ports(3), Scribe().write("salt")
    Folder(state).create()
    (state / "copista.toml").write_text(f"tcp.port = {port}", "utf-16")  # As PowerShell saves it.
    token = {"Authorization": "Bearer " + copista("keys", "token", "web").strip()}
    copista("keys", "add", "ana")
    with serving("--http", f"127.0.0.1:{port + 2}") as daemon:
        with Subscriber(state, "learned/") as events, Publisher(state) as publisher:
            publisher.publish(Teach(image, "salt", v=1, id="one"))
            assert events.receive(600)["id"] == "one"
        with Client(Remote(f"tcp://127.0.0.1:{port}", "ana.key")) as client:
            assert client.read(image).text == "salt"
        with httpx.Client(headers=token, trust_env=False, timeout=600) as web:
            read = {"image": base64.b64encode(image).decode()}
            reply = web.post(f"http://127.0.0.1:{port + 2}/v1/read", json=read)
            assert reply.json()["text"] == "salt"
        with zmq.Context() as context, context.socket(zmq.DEALER) as stranger:
            stranger.linger = 0
            stranger.curve_publickey, stranger.curve_secretkey = zmq.curve_keypair()
            stranger.curve_serverkey = Folder(state).loopback().public.encode()
            with stranger.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH) as refusals:
                stranger.connect(Folder(state).address("control"))
                assert refusals.poll(60_000)
        (state.parent / "interrupt").touch()
        assert daemon.wait(120) == 0
    assert list(state.glob("models/automatic/*/*.npz"))


def test_no_acknowledged_label_is_lost_to_kills(state, until):
    scribe, acknowledged = Scribe(), []
    lessons = [(scribe.write(word), word) for word in re.findall(r"\w+", " ".join(LINES))]

    def teach():
        with Client(state, timeout=600) as client:
            acknowledged.extend(client.teach(*lesson).id for lesson in lessons[:4])
            client.wait()
            acknowledged.extend(client.teach(*lesson).id for lesson in lessons[4:])

    teacher = threading.Thread(target=teach)
    with serving() as daemon, Client(state) as client:
        client.wait(client.configure().seq)
        for worker in psutil.Process(daemon.pid).children():
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        teacher.start()
        until(lambda: len(acknowledged) > 4)
        orphans = psutil.Process(daemon.pid).children()
        daemon.kill()
    assert orphans and not psutil.wait_procs(orphans, 120)[1]
    with serving(), Client(state) as client:
        teacher.join()
        client.settle()
        assert [label.id for label in client.labels()] == acknowledged
        assert len(acknowledged) == len(lessons)
        assert client.status().hands["default"].pending == 0
    copista("check")


def test_the_state_and_its_keys_are_the_owners_alone(state, tmp_path):
    import win32security

    def open_to_all(path):
        path.mkdir()
        rules = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            "D:(A;OICI;FA;;;WD)", 1
        )
        win32security.SetFileSecurity(str(path), win32security.DACL_SECURITY_INFORMATION, rules)
        assert not system.is_private(path)

    open_to_all(state)
    (state / "copista.toml").touch()
    open_to_all(shared := tmp_path / "shared")
    copista("keys", "add", "ana", "--out", "shared/ana.key")
    assert all(map(system.is_private, (state, *state.glob("[cd]*"), shared / "ana.key")))
    with pytest.raises(Unavailable, match="holds other things"):
        Folder(shared).create()


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path):
    (path := tmp_path / "page.txt").write_text("old")
    threading.Timer(0.3, path.open().close).start()
    with whole_file(path) as draft:
        draft.write_text("new")
    assert path.read_text() == "new"
