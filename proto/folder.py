"""The state folder, as both a daemon and its clients see it."""

import os
import socket
import sys
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Literal

from copista.proto.errors import Unavailable

StatePath = str | os.PathLike[str] | None
Socket = Literal["control", "stream", "events", "workers"]
Lock = Literal["daemon", "temporary", "users", "keys"]
"""Every daemon holds `daemon`. One that a command started also holds `temporary`, and lives while
any command shares `users`. Whoever changes a key holds `keys`."""

SOCKET_PATH_BYTES = 103  # macOS's limit; Linux allows 107.


class Folder:
    """`state`, else `COPISTA_STATE`, else `$XDG_STATE_HOME/copista`."""

    def __init__(self, state: StatePath = None) -> None:
        if os.name == "nt":
            raise Unavailable("Copista needs ipc sockets, which Windows lacks; run it in WSL")
        home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
        chosen = state or os.environ.get("COPISTA_STATE") or home / "copista"
        self.path = Path(chosen).expanduser().absolute()

    def __str__(self) -> str:
        return str(self.path)

    def create(self) -> None:
        """Make the folder, and close it to everyone but its owner."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
        except OSError as error:
            raise Unavailable(
                f"{self.path} cannot be a state folder ({error.strerror}); choose another"
            ) from error

    def address(self, name: Socket) -> str:
        """A socket's ZeroMQ endpoint, good for as long as this object lives."""
        return f"ipc://{self.socket_path(name)}"

    def is_served(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(self.socket_path("control")) == 0

    def lock(self, name: Lock, *, shared: bool = False, wait: bool = False) -> BinaryIO | None:
        """A file that holds the lock until it is closed, or None if another holds it."""
        import fcntl  # Windows lacks it, and must get as far as the message in `__init__`.

        # NFS takes a shared lock only on a file that is open for reading, and others for writing.
        file = (self.path / f"{name}.lock").open("a+b")
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(file, mode if wait else mode | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        except OSError as error:
            file.close()
            raise Unavailable(
                f"cannot lock {file.name} ({error.strerror}); keep the state on a local disk"
            ) from error
        return file

    def hold(self, name: Lock, *, shared: bool = False) -> BinaryIO:
        """A file that holds the lock until it is closed, once the lock is free."""
        file = self.lock(name, shared=shared, wait=True)
        assert file
        return file

    def is_locked(self, name: Lock) -> bool:
        file = self.lock(name)
        if file:
            file.close()
        return file is None

    def claim(self) -> BinaryIO | None:
        """Take the `daemon` lock, and write in it who has it."""
        if file := self.lock("daemon"):
            with suppress(OSError):  # A daemon starts on a full disk too.
                file.truncate(0)
                os.write(file.fileno(), f"{os.getpid()} {socket.gethostname()}".encode())
        return file

    def is_claimed_here(self) -> bool:
        """Whether the last daemon to claim the folder is alive, and on this machine."""
        pid, _, host = (self.path / "daemon.lock").read_text(errors="replace").partition(" ")
        try:
            os.kill(int(pid), 0)
        except (ValueError, ProcessLookupError, PermissionError):
            return False
        return host == socket.gethostname()

    def socket_path(self, name: Socket) -> str:
        path = self.path / f"{name}.sock"
        return str(path if len(bytes(path)) <= SOCKET_PATH_BYTES else self._shortcut / path.name)

    @cached_property
    def _shortcut(self) -> Path:
        if sys.platform != "linux":
            raise Unavailable(f"{self.path} is too long a path for sockets; choose a shorter one")
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise Unavailable(f"cannot open {self.path}: {error.strerror}") from error
        weakref.finalize(self, os.close, descriptor)
        return Path(f"/proc/self/fd/{descriptor}")
