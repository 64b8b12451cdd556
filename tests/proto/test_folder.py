from pathlib import Path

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
