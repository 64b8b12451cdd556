"""CURVE keys: the daemon's own, the list of those that it admits, and a client's key file."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import zmq

from copista.proto.errors import Refused, Unavailable
from copista.proto.files import PRIVATE, whole_file
from copista.proto.folder import Folder

Right = Literal["read", "teach", "administer"]
"""Each right includes those before it."""
Z85 = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}\Z")]
Content = TypeVar("Content")


class Pair(msgspec.Struct, frozen=True):
    public: Z85
    secret: Z85


class ClientKey(Pair, frozen=True):
    server: Z85
    """The daemon's public key."""


class Grant(msgspec.Struct, frozen=True):
    public: Z85
    right: Right


class Keyring:
    """A state folder's keys. A daemon reads the list anew for each use, so changes act at once."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._own = folder.path / "daemon.key"
        self._list = folder.path / "keys.json"

    def own(self) -> Pair:
        """The daemon's pair, which is made when it is first needed."""
        with self._folder.hold("keys"):
            if not self._own.exists():
                _write(self._own, Pair(*_new_pair()))
        return read(self._own, Pair)

    def grants(self) -> dict[str, Grant]:
        """The admitted keys, by name."""
        return read(self._list, dict[str, Grant]) if self._list.exists() else {}

    def add(self, name: str, right: Right, file: Path) -> None:
        """Admit a new key. Its secret goes to `file` alone."""
        key = ClientKey(*_new_pair(), self.own().public)
        with self._folder.hold("keys"):
            grants = self.grants()
            if name in grants:
                raise Refused("conflict", f"there is a key {name!r}; revoke it, or choose a name")
            if file.exists():
                raise Refused("conflict", f"{file} exists; name a new file for the key")
            _write(file, key)
            _write(self._list, grants | {name: Grant(key.public, right)})

    def revoke(self, name: str) -> None:
        with self._folder.hold("keys"):
            grants = self.grants()
            if not grants.pop(name, None):
                raise Refused("not_found", f"there is no key {name!r}; see `copista keys list`")
            _write(self._list, grants)


def read(path: Path, kind: type[Content]) -> Content:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except ValueError as error:
        raise Unavailable(f"{path} is not a file that `copista keys` wrote: {error}") from error


def _new_pair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()


def _write(path: Path, content: object) -> None:
    """Whole or not at all, for the owner's eyes, and durably: a revocation must not come undone."""
    with whole_file(path, PRIVATE) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
