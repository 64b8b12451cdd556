"""A daemon as on Windows: its sockets are on loopback, and its workers are spawned."""

import shutil
import socket

import psutil
import pytest
import zmq

from copista.clients.client import Client, Publisher
from copista.proto import loopback, system
from copista.proto.folder import Folder
from copista.proto.messages import Teach

AS_ON_WINDOWS = {"SOCKET_PATH_BYTES": 0, "DESCRIPTORS": None, "FORKS": False}
PROGRAM = f"""
import sys
from copista.proto import system
vars(system).update({AS_ON_WINDOWS})
from copista.daemon.server import serve
serve(sys.argv[1])
"""


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch, daemon_type):
    monkeypatch.setattr(daemon_type, "PROGRAM", ("-c", PROGRAM))
    for name, value in AS_ON_WINDOWS.items():
        monkeypatch.setattr(system, name, value)


def test_only_the_owner_gets_in_and_outlasts_a_kill(start_daemon, connect, draw, until, tmp_path):
    folder = Folder(tmp_path / "state")
    with socket.create_server(("127.0.0.1", folder.loopback().ports["control"])):
        assert not folder.is_served()
        first = start_daemon(folder.path)
    assert (folder.path / loopback.FILE).stat().st_mode & 0o777 == 0o600
    for name, kind in ("control", zmq.DEALER), ("stream", zmq.PUB), ("events", zmq.SUB):
        stranger = connect(kind)
        stranger.curve_publickey, stranger.curve_secretkey = zmq.curve_keypair()
        stranger.curve_serverkey = folder.loopback().public.encode()
        with stranger.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_AUTH) as refusals:
            stranger.connect(folder.address(name))
            assert refusals.poll(60_000)
            stranger.disable_monitor()
    with Client(folder.path, timeout=60) as client, Publisher(folder.path, timeout=60) as publisher:
        client.teach(draw("on"), "on")
        client.wait()
        for text in ("one", "two"):
            assert client.document(draw(text), []).document
        children = psutil.Process(first.process.pid).children()
        first.kill()
        until(lambda: not any(system.identity(child.pid) for child in children))
        assert not folder.is_served()
        publisher.publish(Teach(draw("at"), "at", v=1, id="between"))
        second = start_daemon(folder.path)
        publisher.flush()
        assert client.read(draw("not")).text == "not"
    assert second.stop() == 0


def test_a_copy_of_a_folder_does_not_lead_to_the_originals_daemon(tmp_path):
    original = Folder(tmp_path / "state").loopback()
    copy = Folder(shutil.copytree(tmp_path / "state", tmp_path / "copy")).loopback()
    assert copy.public != original.public and copy.ports != original.ports
    assert Folder(tmp_path / "copy" / ".." / "state").loopback() == original
