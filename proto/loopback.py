"""The owner's way to a daemon where ipc sockets cannot be had: TCP on this machine, with a key."""

from contextlib import suppress
from pathlib import Path
from random import SystemRandom

import msgspec
import zmq

from copista.proto.files import PRIVATE, whole_file

FILE = "loopback.key"
PORTS = range(20_000, 32_000)
"""Below those that systems give to outgoing connections."""


class Loopback(msgspec.Struct, frozen=True):
    """It outlasts the daemon, so that clients find the next one where they left the last."""

    folder: bytes
    """Where it was made. In a copy of the folder it is void, or it would lead to the original."""
    ports: dict[str, int]
    public: str
    secret: str
    """Both ends use this one CURVE pair, since both are the owner's."""


def load(folder: Path, taken: str | None = None) -> Loopback:
    """The folder's record, made if need be, and with a new port for the socket that is `taken`.

    The caller holds the folder's `keys` lock.
    """
    path, here = folder / FILE, bytes(folder.resolve())
    found, random = None, SystemRandom()
    with suppress(FileNotFoundError, msgspec.DecodeError):
        found = msgspec.json.decode(path.read_bytes(), type=Loopback)
    if not found or found.folder != here:
        ports = dict(zip(("control", "stream", "events"), random.sample(PORTS, 3), strict=True))
        found = Loopback(here, ports, *(half.decode() for half in zmq.curve_keypair()))
    elif taken:
        found.ports[taken] = random.choice(PORTS)
    else:
        return found
    with whole_file(path, PRIVATE) as draft:
        draft.write_bytes(msgspec.json.encode(found))
    return found
