import json
import re
import signal
import subprocess
import sys

import pytest

from copista.clients.cli import terminal
from copista.proto.folder import Folder

pytestmark = pytest.mark.exact


def test_a_checkpoint_file_restores_where_no_daemon_runs(copista, run, written, tmp_path):
    folder = written("train", ["salt", "wine"])
    copista("teach", folder)
    assert copista("checkpoint", "two", "--out", "clerk.copista").stdout == "two\n"
    run("restore", "clerk.copista", "--hand", "clerk")
    assert not Folder(tmp_path / "state").is_served()
    assert json.loads(run("status", "--json").stdout)["hands"]["clerk"]["labels"] == 2


def test_a_restore_says_how_to_reverse_it(copista, written, hand, monkeypatch):
    monkeypatch.setattr(terminal.out, "_width", 200)

    def labels():
        return re.search(rf"{hand} +(\d+)", copista("status").stdout)[1]

    copista("teach", written("first", ["salt"]))
    name = copista("checkpoint").stdout.strip()
    copista("teach", written("second", ["wine"]))
    previous = re.search(r"restore '(.+)'", copista("restore", name).stderr)[1]
    assert labels() == "1"
    copista("restore", previous)
    assert labels() == "2"


def test_a_file_that_is_no_checkpoint_is_named(copista, tmp_path):
    (tmp_path / "notes.txt").write_text("not a checkpoint")
    assert "notes.txt" in copista("restore", "notes.txt", status=1).stderr
    assert "lost.copista: no such file" in copista("restore", "lost.copista", status=1).stderr


def test_watch_prints_the_events_of_its_hand(spawn, daemon, client, hand, draw):
    as_json, plain = (
        spawn("watch", "--state", daemon.state, "--hand", hand, *flags)
        for flags in (["--json"], [])
    )
    for watch in (as_json, plain):
        assert "Watching" in watch.stderr.readline()
    reading = client.read(draw("salt"), source="folio 3")
    event = json.loads(as_json.stdout.readline())
    assert (event["type"], event["id"]) == ("transcription", reading.id)
    assert plain.stdout.readline().split("\t")[:3] == [hand, "transcription", reading.id]


def test_serve_refuses_a_second_daemon_and_stops_on_sigterm(spawn, run, tmp_path):
    serve = spawn("serve", "--state", tmp_path / "state")
    assert any("Serving" in line for line in serve.stderr)
    assert str(tmp_path / "state") in run("serve", status=1, launched=True).stderr
    serve.send_signal(signal.SIGTERM)
    assert serve.wait(60) == 0


def test_a_bad_hand_name_is_refused_before_anything_is_made(run, tmp_path):
    assert "letters" in run("status", "--hand", "a/b", status=2).stderr
    assert not (tmp_path / "state").exists()


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], set()),
        (["transcribe", "--help"], {"pypdfium2"}),
        (["status", "--help"], {"PIL"}),
    ],
)
def test_the_command_line_starts_without_the_engine(arguments, unneeded):
    done = python(
        f"import atexit, sys, copista.clients.cli as cli; sys.argv[1:] = {arguments};"
        "atexit.register(lambda: print(*sys.modules)); cli.main()"
    )
    assert "Usage" in done.stdout and "typer" in (loaded := set(done.stdout.split()))
    assert not {"numba", "river", "scipy", "onnxruntime", *unneeded} & loaded


def test_a_large_scan_within_the_limit_brings_no_warning(run, page_xml, tmp_path):
    (tmp_path / "p.pbm").write_bytes(b"P4 14000 7000\n")
    (tmp_path / "p.xml").write_text(page_xml())
    assert run("teach", "p.xml", "--dry-run", launched=True).stderr.startswith("Would teach")
