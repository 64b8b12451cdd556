"""The daemon's own CURVE key, the keys and tokens that it admits, and a client's key file."""

import hashlib
import secrets
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import zmq
from zmq.utils import z85

from copista.proto.errors import Refused, Unavailable
from copista.proto.files import PRIVATE, whole_file
from copista.proto.folder import Folder

Right = Literal["read", "teach", "administer"]
"""Each right includes those before it."""
Kind = Literal["key", "token"]
"""A key is for TCP, and a token for HTTP."""
Z85 = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}\Z")]
Content = TypeVar("Content")


class Pair(msgspec.Struct, frozen=True):
    public: Z85
    secret: Z85


class ClientKey(Pair, frozen=True):
    server: Z85
    """The daemon's public key."""


class Grant(msgspec.Struct, frozen=True, omit_defaults=True):
    public: Z85
    """A key's public half, or a token's digest."""
    right: Right
    kind: Kind = "key"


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
        """The admitted keys and tokens, by name."""
        return read(self._list, dict[str, Grant]) if self._list.exists() else {}

    def add(self, name: str, right: Right, file: Path) -> None:
        """Admit a new key. Its secret goes to `file` alone."""
        key = ClientKey(*_new_pair(), self.own().public)
        with self._folder.hold("keys"):
            grants = self._grants_without(name)
            if file.exists():
                raise Refused("conflict", f"{file} exists; name a new file for the key")
            _write(file, key)
            _write(self._list, grants | {name: Grant(key.public, right)})

    def add_token(self, name: str, right: Right) -> str:
        """Admit a new token, of which only the digest is kept."""
        token = f"copista_{secrets.token_urlsafe(32)}"
        with self._folder.hold("keys"):
            grant = Grant(token_digest(token), right, "token")
            _write(self._list, self._grants_without(name) | {name: grant})
        return token

    def revoke(self, name: str) -> None:
        with self._folder.hold("keys"):
            grants = self.grants()
            if not grants.pop(name, None):
                raise Refused("not_found", f"there is no key {name!r}; see `copista keys list`")
            _write(self._list, grants)

    def _grants_without(self, name: str) -> dict[str, Grant]:
        if name in (grants := self.grants()):
            raise Refused("conflict", f"there is a key {name!r}; revoke it, or choose a name")
        return grants


def token_digest(token: str) -> str:
    """A token has 256 random bits, so a fast hash with no salt hides it."""
    return str(z85.encode(hashlib.sha256(token.encode()).digest()).decode())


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
