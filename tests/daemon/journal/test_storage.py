import os
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from copista.clients.client import Client
from copista.daemon.journal.storage.opening import open_journal
from copista.daemon.journal.storage.schema import FILE
from copista.proto.errors import Refused, Unavailable


@pytest.fixture(autouse=True)
def exact_learner(all_traps, monkeypatch):
    for name, value in all_traps.environment.items():
        monkeypatch.setenv(name, value)


def require(*command):
    if not shutil.which(command[0]) or subprocess.run([*command, "true"]).returncode:
        pytest.skip(f"`{' '.join(command)}` does not run here")


@contextmanager
def serving(wrapper, state, until):
    process = psutil.Popen([*wrapper, sys.executable, "-m", "copista.daemon", state])
    try:
        until((state / "control.sock").exists)
        yield process
    finally:
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.terminate()
        process.wait(60)


def test_a_label_is_synced_before_it_is_acknowledged(tmp_path, draw, until):
    require("strace", "-o", os.devnull)
    trace, state = tmp_path / "trace", tmp_path / "state"
    calls = "trace=pwrite64,fsync,fdatasync,sendto"
    strace = ["strace", "-f", "--seccomp-bpf", "-y", "-s", "5000", "-e", calls, "-o", trace]
    with serving(strace, state, until), Client(state) as client:
        for id in ("first-label", "second-label"):  # Beginning a log syncs it in any case.
            client.teach(draw(id), "on", id=id)
    lines = trace.read_text().splitlines()

    def first(pattern, start=0):
        return next(n for n in range(start, len(lines)) if re.search(pattern, lines[n]))

    written = first(r"pwrite64\(\d+<[^>]*-wal>.*second-label")
    syncing = first(r"sync\(\d+<[^>]*-wal>", written)
    synced = first(rf"^{lines[syncing].split()[0]} .*sync.* = 0", syncing)
    assert synced < first(r"sendto\(.*second-label")


def test_a_full_disk_refuses_labels_until_there_is_room(tmp_path, draw, until):
    require("unshare", "-Urm")
    (state := tmp_path / "state").mkdir()
    mount = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"'
    command = ["unshare", "-Urm", "sh", "-c", mount, state, sys.executable, "-m", "copista.daemon"]
    process = subprocess.Popen([*command, state])
    try:
        inside = Path(f"/proc/{process.pid}/root{state}")
        until((inside / "control.sock").exists)
        with Client(inside) as client:
            client.teach(draw("on"), "on")
            client.wait()
            with pytest.raises(OSError, match="No space"):
                (inside / "ballast").write_bytes(bytes(16 << 20))
            with pytest.raises(Refused) as refusal:
                client.teach(draw("no"), "no", id="refused")
            assert refusal.value.code == "storage"
            assert client.status().hands["default"].labels == 1
            (inside / "ballast").unlink()
            client.teach(draw("no"), "no", id="refused")
            assert client.wait(since=1) == []
            assert client.status().hands["default"].labels == 2
    finally:
        process.terminate()
        process.wait(60)


def test_a_checkpoint_whose_model_cannot_be_written_says_so(start_daemon, draw, tmp_path):
    state = start_daemon(tmp_path / "state").state
    (state / "models").touch()
    with Client(state) as client:
        client.teach(draw("on"), "on")
        (entry,) = client.wait(client.checkpoint("mine").seq)
        assert entry.error.code == "storage"
        assert entry.error.message in client.status().hands["default"].warnings


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"not a database" + content[14:],
        lambda content: content[:8192] + b"\xff" * 4096 + content[12288:],
    ],
    ids=["emptied", "truncated", "header", "page"],
)
def test_a_damaged_journal_is_reported_and_left_untouched(tmp_path, damage):
    open_journal(tmp_path).close()
    journal = tmp_path / FILE
    journal.write_bytes(damaged := damage(journal.read_bytes()))
    with pytest.raises(Unavailable, match="damaged"):
        open_journal(tmp_path)
    assert journal.read_bytes() == damaged


def test_the_log_of_a_newer_format_is_not_folded_into_its_journal(tmp_path):
    (crashed := tmp_path / "crashed").mkdir()
    with closing(open_journal(tmp_path)) as db:
        db.execute("PRAGMA user_version = 99")
        files = {name: (tmp_path / name).read_bytes() for name in (FILE, f"{FILE}-wal")}
    for name, content in files.items():
        (crashed / name).write_bytes(content)
    with pytest.raises(Unavailable, match="format 99"):
        open_journal(crashed)
    assert {name: (crashed / name).read_bytes() for name in files} == files
