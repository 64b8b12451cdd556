"""A daemon for the length of a command."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from copista.clients.client import Client
from copista.clients.place import Place, Remote
from copista.proto import system
from copista.proto.errors import Unavailable
from copista.proto.folder import Folder
from copista.proto.messages import DEFAULT_HAND

POLL_SECONDS = 0.02
CLAIM_SECONDS = 5.0
"""How long the folder may be locked with no sign that its holder is on this machine."""


@contextmanager
def connect(state: Place = None, hand: str = DEFAULT_HAND) -> Iterator[Client]:
    """A client of the folder's daemon, which is started if none runs.

    Commands share a daemon that was started in this way. It stops when the last one leaves, and
    that one waits for it, so that the folder can then be moved or copied.
    """
    if isinstance(state, Remote):
        with Client(state, hand) as client:
            yield client
        return
    folder = Folder(state)
    folder.create()
    share = folder.hold("users", shared=True)
    process = None
    try:
        while not _await_daemon(folder):
            process = _start(folder)
        with Client(folder.path, hand) as client:
            yield client
    finally:
        share.close()
        while folder.is_locked("temporary") and folder.is_claimed_here() and not _has_users(folder):
            time.sleep(POLL_SECONDS)
        if process and not folder.is_locked("daemon"):
            system.await_release(process)


def _await_daemon(folder: Folder) -> bool:
    """Whether a daemon listens, once any that holds the folder has started or stopped."""
    deadline = time.monotonic() + CLAIM_SECONDS
    while not folder.is_served():
        if not folder.is_locked("daemon"):
            return False
        if folder.is_claimed_here():
            deadline = time.monotonic() + CLAIM_SECONDS
        elif time.monotonic() > deadline:
            raise Unavailable(
                f"a daemon holds {folder.path} but does not answer here, as when it runs on "
                "another machine; use it with --endpoint and --key, or stop it first"
            )
        time.sleep(POLL_SECONDS)
    return True


def _has_users(folder: Folder) -> bool:
    """A daemon that is stopping also holds the lock, but alone, where commands share it."""
    return folder.is_locked("users") and not folder.is_locked("users", shared=True)


def _start(folder: Folder) -> subprocess.Popen[bytes]:
    """Start a daemon, and return when one listens or this one has given way to another."""
    log = folder.path / "daemon.log"
    with log.open("ab") as output:
        start = output.tell()
        command = [sys.executable, "-P", "-m", "copista.daemon", "--temporary", str(folder.path)]
        process = system.start_detached(command, output)  # Other commands may come to use it.
    while process.poll() is None and not folder.is_served():
        time.sleep(POLL_SECONDS)
    if process.returncode:
        reason = log.read_bytes()[start:].decode(errors="replace").strip()
        raise Unavailable(reason or f"the daemon on {folder.path} ended as it started")
    return process
