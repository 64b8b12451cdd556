import json

import pytest

from copista.clients.client import Client
from copista.clients.inputs.samples import find_samples

pytestmark = pytest.mark.exact


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def test_labels_are_listed_and_undone_by_author_or_time(copista, client, draw):
    for text, author in [("on", "ana"), ("no", "bo"), ("in", "ana"), ("it", None)]:
        client.teach(draw(text), text, author=author, id=text)
    listed = rows(copista("labels"))
    assert [(row[0], row[2]) for row in listed] == [
        ("on", "ana"),
        ("no", "bo"),
        ("in", "ana"),
        ("it", ""),
    ]
    copista("undo", status=2)
    assert "Undid 2 labels" in copista("undo", "--author", "ana").stderr
    saved = copista("undo", "--since", "2001-01-01").stderr.split("'")[-2]
    assert not list(client.labels())
    client.restore(saved)
    assert [label.id for label in client.labels(since=list(client.labels())[1].time)] == ["it"]


def test_an_export_reads_back_without_what_was_set_aside(copista, client, draw, tmp_path):
    taught = [
        ("007", "word"),
        ("A", "character"),
        ("a", "character"),
        ("/", "character"),
        ("q̃", "character"),
    ]
    for text, unit in taught:
        client.teach(draw(text[0] if unit == "character" else text, format="JPEG"), text, unit)
    for _ in range(2):
        assert client.wait(client.teach(draw(" "), "nothing").seq)
    assert rows(copista("labels"))[-1][-1].startswith("set aside: ")
    assert "set aside" in copista("export", "--out", "out").stderr
    samples = list(find_samples([tmp_path / "out"]))
    assert sorted((sample.text, sample.unit) for sample in samples) == sorted(taught)
    assert all(client.read(sample.load()).confirmed for sample in samples)
    assert (tmp_path / "out/000001.gt.txt").read_text() == "007\n"
    assert "not empty" in copista("export", "--out", "out", status=1).stderr


def test_a_backup_of_a_running_daemon_serves_as_a_state_folder(run, start_daemon, draw, tmp_path):
    with Client(start_daemon(tmp_path / "state").state) as client:
        client.wait(client.teach(draw("on"), "on").seq)
        run("backup", "--out", "copy")
        client.teach(draw("no"), "no")
    with Client(start_daemon(tmp_path / "copy").state) as client:
        assert [label.text for label in client.labels()] == ["on"]
        assert client.read(draw("on", 1)).text == "on"


def test_a_hand_is_configured_moved_and_removed_only_on_purpose(run, copista, daemon, hand):
    state = ("--state", daemon.state)
    assert json.loads(copista("configure", "C=5", "engine=svm", "--json").stdout)["C"] == 5
    run("hands", "copy", hand, f"{hand}-b", *state)
    run("hands", "rename", f"{hand}-b", f"{hand}-c", *state)
    run("hands", *state, "remove", hand, "--yes", status=2)
    run("hands", "remove", hand, *state, status=2)
    run("hands", "remove", hand, "--yes", *state)
    assert [row for row in rows(run("hands", *state)) if hand in row[0]] == [[f"{hand}-c", "0"]]
