"""All that differs between Linux, macOS and Windows. No other module asks which one this is."""

import asyncio
import ctypes
import gc
import multiprocessing
import os
import platform
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import portalocker
import psutil

if sys.platform == "win32":
    import ntsecuritycon
    import platformdirs
    import pywintypes
    import win32api
    import win32file
    import win32security
else:
    import fcntl

FORKS = sys.platform == "linux"
"""Whether workers can be forked with the learner loaded. On macOS, BLAS does not survive that."""
SOCKET_PATH_BYTES = 0 if sys.platform == "win32" else 103
"""The longest path of an ipc socket. It is macOS's limit, and ZeroMQ has none on Windows."""
DESCRIPTORS = Path("/proc/self/fd") if sys.platform == "linux" else None
"""Where an open folder has a short path."""
MOST_PROCESSES = 61 if sys.platform == "win32" else sys.maxsize
"""In one `ProcessPoolExecutor`."""

REPLACE_SECONDS = 2.0
EXIT_SECONDS = 10.0
POLL_SECONDS = 0.02


# Files and folders


def default_state() -> Path:
    if sys.platform == "win32":
        return platformdirs.user_state_path("copista", appauthor=False)
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "copista")


def lock(file: BinaryIO, *, shared: bool, wait: bool) -> bool:
    """Lock a file until it is closed. False if another holds it, and we are not to wait."""
    flags = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
    # On Windows, portalocker's default gives up a wait after ten seconds.
    locker = portalocker.portalocker.Win32Locker() if sys.platform == "win32" else portalocker
    try:
        locker.lock(file, flags if wait else flags | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException as error:
        raise OSError(error.strerror) from error
    return True


if sys.platform == "win32":
    _DACL = win32security.DACL_SECURITY_INFORMATION
    _SYSTEM = "S-1-5-18"
    _TRUSTED = (_SYSTEM, "S-1-5-32-544", "S-1-3-0", "S-1-3-4")
    """The system, its administrators, and two names for a file's owner."""

    def is_private(path: Path) -> bool:
        """Whether only this user, and those who run the machine, can open a file or folder."""
        security = _call(win32security.GetFileSecurity, str(path), _DACL)
        if (rules := security.GetSecurityDescriptorDacl()) is None:
            return False
        listed = map(rules.GetAce, range(rules.GetAceCount()))
        allowed = [
            who for (kind, _), *_, who in listed if kind != ntsecuritycon.ACCESS_DENIED_ACE_TYPE
        ]
        return set(map(win32security.ConvertSidToStringSid, allowed)) <= {_user(), *_TRUSTED}

    def make_private(path: Path) -> None:
        """A closed folder hides nothing on Windows, so all that is in it is closed too."""
        for each in (path, *path.rglob("*")):
            inherited = "OICI" if each.is_dir() else ""
            rules = "".join(f"(A;{inherited};FA;;;{who})" for who in (_user(), _SYSTEM))
            # "P" keeps out the rules of the folder above.
            security = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
                f"D:P{rules}", 1
            )
            _call(win32security.SetFileSecurity, str(each), _DACL, security)

    def sync(path: Path) -> None:
        """Put what was written to a file on the disk itself."""
        with path.open("r+b") as file:
            os.fsync(file.fileno())

    def replace(draft: Path, path: Path) -> None:
        """Rename a file, durably. That must wait while a reader or a virus scanner has it open."""
        flags = win32file.MOVEFILE_REPLACE_EXISTING | win32file.MOVEFILE_WRITE_THROUGH
        deadline = time.monotonic() + REPLACE_SECONDS
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                _call(win32file.MoveFileExW, str(draft), str(path), flags)
                return
            time.sleep(POLL_SECONDS)
        raise PermissionError(13, "another program has it open, or it is read-only", str(path))

    def _user() -> str:
        token = win32security.OpenProcessToken(
            win32api.GetCurrentProcess(), win32security.TOKEN_QUERY
        )
        user, _ = win32security.GetTokenInformation(token, win32security.TokenUser)
        return win32security.ConvertSidToStringSid(user)

    def _call(function: Callable[..., Any], path: str, *arguments: object) -> Any:
        try:
            return function(path, *arguments)
        except pywintypes.error as error:
            raise OSError(None, error.strerror, path, error.winerror) from None

else:

    def is_private(path: Path) -> bool:
        return not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)

    def make_private(path: Path) -> None:
        path.chmod(0o700 if path.is_dir() else 0o600)

    def sync(path: Path) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
                with suppress(OSError):  # Network drives can do no more than fsync.
                    fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        finally:
            os.close(descriptor)

    def replace(draft: Path, path: Path) -> None:
        draft.replace(path)
        sync(path.parent)


# Processes


def cores() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def identity(pid: int) -> str | None:
    """What tells a live process from one with its number on another machine, or at another time.

    A host's name would not do, since a Mac's changes with its network.
    """
    try:
        return f"{pid} {psutil.Process(pid).cmdline()!a}"
    except psutil.Error:
        return None


def start_detached(command: Sequence[str], output: BinaryIO) -> subprocess.Popen[bytes]:
    """Start a process that this one's Ctrl-C does not reach, nor the closing of its terminal."""
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":  # With no console at all, each of its children would open a window.
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, **apart
    )


def await_release(process: subprocess.Popen[bytes]) -> None:
    """Return once the files of a process that is ending can be moved or deleted."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(EXIT_SECONDS if sys.platform == "win32" else 0)


def end_with_parent() -> None:
    """Have a child of `multiprocessing` end as soon as its parent does, even if that is killed."""

    def watch() -> None:
        assert parent
        parent.join()
        os._exit(1)

    parent = multiprocessing.parent_process()
    threading.Thread(target=watch, name="parent", daemon=True).start()


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the garbage collector off what is made here for good, such as modules.

    That saves time now and at the exit, and a fork then goes on sharing their memory.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def release_memory() -> None:
    """Give back what large work has freed. On Linux, `malloc` would keep hundreds of megabytes."""
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    if sys.platform == "win32":  # It is TCP there, which would hold small messages back.
        for end in pair:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return pair


if sys.platform == "win32":
    _STOPS = signal.SIGINT, signal.SIGBREAK
else:
    _STOPS = signal.SIGINT, signal.SIGTERM


def on_stop(stop: Callable[[], object]) -> None:
    """Have the running loop call `stop` on Ctrl-C, and on SIGTERM or Ctrl-Break."""
    loop = asyncio.get_running_loop()
    for number in _STOPS:
        if sys.platform == "win32":  # The handler runs when the loop next wakes.
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)


def ignore_stops() -> None:
    for number in _STOPS:
        signal.signal(number, signal.SIG_IGN)


# The browser


def open_browser(address: str, public_address: Callable[[], str]) -> None:
    """Show a secret address in the user's browser, if there is a screen. This may block.

    Linux shows a program's arguments to every user, so a browser there gets `public_address()`.
    """
    import webbrowser

    if sys.platform != "linux":
        webbrowser.open(address)
    elif "microsoft" in platform.release().lower() and (shell := shutil.which("powershell.exe")):
        # Under WSL the browser is that of Windows, and the address goes by standard input.
        command = f"Start-Process '{address}'\n".encode()
        subprocess.run([shell, "-NoProfile", "-Command", "-"], input=command, capture_output=True)
    elif any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):  # Else it starts a text browser.
        webbrowser.open(public_address())
