"""Where a client finds its daemon: in a state folder, or over TCP."""

import os
import re
from pathlib import Path
from typing import Any

import zmq

from copista.proto import keys, wire
from copista.proto.errors import Refused, Unavailable
from copista.proto.folder import Folder, Socket, StatePath


class Remote:
    """A daemon at `tcp://HOST:PORT`, and a key file that `copista keys add` made for it."""

    def __init__(self, endpoint: str, key: str | os.PathLike[str]) -> None:
        match = re.fullmatch(
            r"(tcp://(?:\w[\w.-]*|\[[\da-fA-F:.]+(?:%[\w.-]+)?\])):(\d{1,5})", endpoint, re.ASCII
        )
        if not (match and 0 < int(match[2]) < 65_535):
            raise Unavailable(
                f"{endpoint!r} is not an endpoint; write it as tcp://HOST:PORT"
                ", with an IPv6 address in square brackets"
            )
        self._host, self._port = match[1], int(match[2])
        self.key = keys.read(Path(key).expanduser(), keys.ClientKey)

    def __str__(self) -> str:
        return self.address("control")

    def address(self, name: Socket) -> str:
        if name == "stream":
            raise Unavailable("the stream is not offered over TCP; use `Client.teach_many`")
        return f"{self._host}:{self._port + (name == 'events')}"


Place = StatePath | Remote


def locate(
    place: Place, endpoint: str | None = None, key: str | os.PathLike[str] | None = None
) -> Folder | Remote:
    if endpoint is None and key is None:
        return place if isinstance(place, Remote) else Folder(place)
    if endpoint is None or key is None or place is not None:
        raise Unavailable("give either a state folder, or both an endpoint and a key")
    return Remote(endpoint, key)


def open_socket(place: Folder | Remote, kind: int) -> zmq.Socket[Any]:
    """A socket that is ready to connect to one of the place's addresses."""
    socket = zmq.SyncContext.instance().socket(kind)
    socket.linger = 0
    if isinstance(place, Remote):
        socket.ipv6 = wire.is_ipv6(str(place))
        _use_key(socket, place.key.public, place.key.secret, place.key.server)
        socket.tcp_keepalive = 1
        socket.tcp_keepalive_idle = 60
    elif not place.has_ipc:
        own = place.loopback()
        _use_key(socket, own.public, own.secret, own.public)
    return socket


def _use_key(socket: zmq.Socket[Any], public: str, secret: str, server: str) -> None:
    socket.curve_publickey = public.encode()
    socket.curve_secretkey = secret.encode()
    socket.curve_serverkey = server.encode()


def unanswered(place: Folder | Remote) -> Unavailable:
    if isinstance(place, Remote):
        return Unavailable(
            f"no daemon answers on {place}; check the endpoint, and the key's origin"
        )
    return Unavailable(f"no daemon answers on {place}; start one with `copista serve`")


class TurnedAway(Refused):
    """The key is at fault, and not the message."""


def turned_away(place: Folder | Remote) -> Refused:
    return TurnedAway("forbidden", f"{place} does not admit this key; ask its owner for a new one")
