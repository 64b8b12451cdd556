"""What can be checked of other systems from Linux. `make test-windows` does more."""

import fcntl
import platform
import sys
import webbrowser

import pytest

from copista.proto import system
from copista.proto.files import whole_file

SECRET = "http://127.0.0.1:1/?token=secret"


@pytest.mark.parametrize(
    ("name", "screen", "shown"),
    [
        ("win32", "", [SECRET]),
        ("darwin", "", [SECRET]),
        ("linux", ":0", ["public"]),
        ("linux", "", []),
    ],
)
def test_a_browser_gets_the_secret_only_where_others_cannot_see_it(
    monkeypatch, name, screen, shown
):
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    monkeypatch.setattr(platform, "release", lambda: "6.1")
    monkeypatch.setattr(sys, "platform", name)
    monkeypatch.setenv("DISPLAY", screen)
    monkeypatch.setenv("WAYLAND_DISPLAY", "")
    system.open_browser(SECRET, lambda: "public")
    assert opened == shown


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_under_wsl_the_address_goes_to_windows_and_into_no_argument(monkeypatch, tmp_path):
    (shell := tmp_path / "powershell.exe").write_text('#!/bin/sh\necho "$@" >"$0.1"; cat >"$0.2"')
    shell.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(platform, "release", lambda: "5.15.167.4-microsoft-standard-WSL2")
    system.open_browser(SECRET, lambda: "public")
    arguments, given = (path.read_text() for path in sorted(tmp_path.glob("*.exe.?")))
    assert "secret" not in arguments and given == f"Start-Process '{SECRET}'\n"


def test_on_macos_a_file_and_its_folder_are_flushed_past_the_drives_cache(monkeypatch, tmp_path):
    commands = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: commands.append(command))
    with whole_file(tmp_path / "file") as draft:
        draft.write_text("text")
    assert commands == [51, 51]
