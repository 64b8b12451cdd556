import asyncio
import re
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from copista.daemon.net import systemd
from copista.daemon.server import Config, load_config
from copista.proto.errors import Unavailable

ROOT = Path(__file__).parents[2]


@pytest.fixture
def manager(tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(path := str(tmp_path / "notify"))
        notices.settimeout(180)
        monkeypatch.setenv("NOTIFY_SOCKET", path)
        monkeypatch.setenv("WATCHDOG_USEC", "400000")
        yield notices


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("idle_second = 1", "idle_second"),
        ("[tcp]\nport = 1\nplain = true", "plain"),
        ("[defaults]\ncolour = 1", "colour"),
        ("[defaults]\nlanguage = 'klingon'", "no model of the language 'klingon'"),
        ("# Año", "not in UTF-8"),
        ("max_hands = 0", "max_hands"),
        ("max_hands =", "line 1|end of document"),
    ],
)
def test_a_fault_in_the_configuration_is_named(tmp_path, text, named):
    (tmp_path / "copista.toml").write_text(text, "cp1252")
    with pytest.raises(Unavailable, match=named):
        load_config(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_manuals_configuration_loads_and_shows_every_key(tmp_path, encoding):
    text = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs/operations.md").read_text())[1]
    (file := tmp_path / "example.toml").write_text(text, encoding)
    assert load_config(tmp_path, file).tcp.port == 7460
    assert all(name in text for name in Config.__struct_fields__)


def test_a_daemon_opens_no_port_by_default(daemon):
    assert psutil.Process(daemon.process.pid).net_connections("inet") == []


def test_systemd_hears_of_the_start_the_health_and_the_stop(manager, start_daemon, tmp_path):
    daemon = start_daemon(tmp_path / "state")
    for notice in (b"READY=1", b"WATCHDOG=1"):
        while manager.recv(100) != notice:
            pass
    daemon.process.terminate()
    while manager.recv(100) != b"STOPPING=1":
        pass
    assert daemon.process.wait(60) == 0


def test_the_watchdog_goes_unfed_while_a_learner_is_stuck(manager):
    answers = [True, False, True]
    with pytest.raises(IndexError):
        asyncio.run(systemd.feed_watchdog(answers.pop))
    manager.setblocking(False)
    assert manager.recv(100) == b"WATCHDOG=1"
    with pytest.raises(BlockingIOError):
        manager.recv(100)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("kind", ["system", "user"])
def test_a_unit_is_valid_and_scores_two_or_better(kind, tmp_path):
    text = (ROOT / "systemd" / kind / "copista.service").read_text()
    text = re.sub(r"(?m)^ExecStart=\S+", "ExecStart=/bin/true", text)
    if kind == "user":  # Scored with no user's manager, it would be taken to run as root.
        text = text.replace("[Service]", "[Service]\nUser=someone")
    (unit := tmp_path / "copista.service").write_text(text)
    for check in (
        ["verify", "--recursive-errors=no"],
        ["security", "--offline=true", "--threshold=20"],
    ):
        result = subprocess.run(["systemd-analyze", *check, unit], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
