"""The state folder, as both a daemon and its clients see it."""

import logging
import os
import socket
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Literal, get_args

from copista.proto import loopback, system
from copista.proto.errors import Unavailable
from copista.proto.wire import JOURNAL_FILE

StatePath = str | os.PathLike[str] | None
Socket = Literal["control", "stream", "events", "workers"]
Lock = Literal["daemon", "temporary", "users", "keys", "served"]
"""Every daemon holds `daemon`. One that a command started also holds `temporary`, and lives while
any command shares `users`. Whoever changes a key holds `keys`. A daemon that listens on loopback
holds `served`."""

CONFIG_FILE = "copista.toml"
"""The file in the state folder that is read when no other is named."""
_EXPECTED = {
    *(CONFIG_FILE, "keys.json", "daemon.key", "daemon.log", "daemon.pid", loopback.FILE),
    *(f"{name}.lock" for name in get_args(Lock)),
    *("lost+found", ".DS_Store", "desktop.ini"),
}
"""What a state folder may hold before it has a journal."""

log = logging.getLogger(__name__)


class Folder:
    """`state`, else `COPISTA_STATE`, else the system's place for it."""

    def __init__(self, state: StatePath = None) -> None:
        chosen = state or os.environ.get("COPISTA_STATE") or system.default_state()
        self.path = Path(chosen).expanduser().absolute()

    def __str__(self) -> str:
        return str(self.path)

    def create(self) -> None:
        """Make the folder, closed to everyone but its owner."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            if not system.is_private(self.path):
                self._close()
        except OSError as error:
            raise Unavailable(
                f"{self.path} cannot be a state folder ({error.strerror or error}); "
                "name a new or empty one"
            ) from error

    def _close(self) -> None:
        """A folder that has another use is left as it is, since others may need it."""
        held = {path.name for path in self.path.iterdir()} - _EXPECTED
        if held and JOURNAL_FILE not in held:
            raise OSError(f"other users can open it, and it holds other things, like {min(held)!r}")
        system.make_private(self.path)
        if not system.is_private(self.path):
            raise OSError("its disk cannot keep other users out")
        if held:
            log.warning("%s is a state folder, so it is now closed to other users", self.path)

    @cached_property
    def has_ipc(self) -> bool:
        """Whether its sockets are files in it. Otherwise they are on `loopback`."""
        return self._is_short or system.DESCRIPTORS is not None

    def loopback(self, taken: Socket | None = None) -> loopback.Loopback:
        self.create()
        with self.hold("keys"):
            return loopback.load(self.path, taken)

    def address(self, name: Socket) -> str:
        """A socket's ZeroMQ endpoint, good for as long as this object lives."""
        if self.has_ipc:
            return f"ipc://{self.socket_path(name)}"
        return f"tcp://127.0.0.1:{self.loopback().ports[name]}"

    def is_served(self) -> bool:
        if self.has_ipc:
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(self.socket_path("control")) == 0
        # An open port would prove nothing, since any program may have taken it.
        return (self.path / "served.lock").exists() and self.is_locked("served", shared=True)

    def lock(self, name: Lock, *, shared: bool = False, wait: bool = False) -> BinaryIO | None:
        """A file that holds the lock until it is closed, or None if another holds it."""
        # NFS takes a shared lock only on a file that is open for reading, and others for writing.
        file = (self.path / f"{name}.lock").open("a+b")
        try:
            if system.lock(file, shared=shared, wait=wait):
                return file
        except OSError as error:
            file.close()
            raise Unavailable(
                f"cannot lock {file.name} ({error}); keep the state on a local disk"
            ) from error
        file.close()
        return None

    def hold(self, name: Lock, *, shared: bool = False) -> BinaryIO:
        """A file that holds the lock until it is closed, once the lock is free."""
        file = self.lock(name, shared=shared, wait=True)
        assert file
        return file

    def is_locked(self, name: Lock, *, shared: bool = False) -> bool:
        """Whether `lock` would fail."""
        file = self.lock(name, shared=shared)
        if file:
            file.close()
        return file is None

    def claim(self) -> BinaryIO | None:
        """Take the `daemon` lock, and write down who has it."""
        if file := self.lock("daemon"):
            with suppress(OSError):  # A daemon starts on a full disk too.
                (self.path / "daemon.pid").write_text(str(system.identity(os.getpid())), "ascii")
        return file

    def is_claimed_here(self) -> bool:
        """Whether the last daemon to claim the folder is alive, and on this machine."""
        try:
            claimant = (self.path / "daemon.pid").read_text("ascii")
            return system.identity(int(claimant.partition(" ")[0])) == claimant
        except (OSError, ValueError):
            return False

    def socket_path(self, name: Socket) -> str:
        return str((self.path if self._is_short else self._shortcut) / f"{name}.sock")

    @property
    def _is_short(self) -> bool:
        return len(bytes(self.path / "control.sock")) <= system.SOCKET_PATH_BYTES

    @cached_property
    def _shortcut(self) -> Path:
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise Unavailable(f"cannot open {self.path}: {error.strerror}") from error
        weakref.finalize(self, os.close, descriptor)
        return Path(f"{system.DESCRIPTORS}/{descriptor}")
