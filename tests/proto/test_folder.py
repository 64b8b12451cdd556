import os
from pathlib import Path

import pytest

from copista.proto.errors import Unavailable
from copista.proto.folder import Folder


def test_the_folder_is_the_one_given_else_copista_state_else_xdgs(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ana")
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    monkeypatch.setenv("COPISTA_STATE", "/chosen")
    assert Folder("given").path == Path.cwd() / "given"
    assert Folder().path == Path("/chosen")
    monkeypatch.delenv("COPISTA_STATE")
    assert Folder().path == Path("/xdg/copista")
    monkeypatch.delenv("XDG_STATE_HOME")
    assert Folder().path == Path("/home/ana/.local/state/copista")


def test_a_lock_is_open_both_ways_as_nfs_needs(tmp_path):
    with Folder(tmp_path).hold("users", shared=True) as lock:
        assert (lock.readable(), lock.writable()) == (True, True)


def opened(folder, *names):
    folder.chmod(0o755)
    for name in names:
        (folder / name).touch()
    return Folder(folder)


def test_a_folder_with_another_use_is_refused_and_left_as_it_is(tmp_path):
    with pytest.raises(Unavailable, match=r"other things, like 'notes\.txt'"):
        opened(tmp_path, "copista.toml", "notes.txt").create()
    assert tmp_path.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("names", [(), ("copista.toml",), ("journal.sqlite", "notes.txt")])
def test_an_empty_folder_is_closed_and_so_is_a_restored_one_with_a_word(tmp_path, caplog, names):
    opened(tmp_path, *names).create()
    assert tmp_path.stat().st_mode & 0o777 == 0o700
    assert ("closed to other users" in caplog.text) == ("journal.sqlite" in names)


def test_a_claim_is_known_by_its_process_and_not_by_its_number_alone(tmp_path):
    with (folder := Folder(tmp_path)).claim():
        assert folder.is_claimed_here()
        (tmp_path / "daemon.pid").write_text(f"{os.getpid()} ['copista', 'serve']")
        assert not folder.is_claimed_here()
