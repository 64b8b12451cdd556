"""What all of a client's calls stand on."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

from copista.clients.channel import Channel, Reply
from copista.clients.place import Place, Remote, locate
from copista.proto import limits, messages, wire
from copista.proto.errors import Refused
from copista.proto.folder import Folder
from copista.proto.messages import DEFAULT_HAND, VERSION, Message
from copista.proto.replies import (
    Applied,
    Chunk,
    DaemonStatus,
    SetAside,
)

Item = TypeVar("Item")
FilePath = str | os.PathLike[str]
Image = bytes | FilePath
"""An image file's bytes, or its path."""


def new_id() -> str:
    return secrets.token_hex(8)


def image_bytes(image: Image) -> bytes:
    return image if isinstance(image, bytes) else Path(image).read_bytes()


def portions(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The items, in lists that each fit into a message."""
    portion: list[Item] = []
    size = 0
    for item in items:
        portion.append(item)
        if (size := size + len(wire.encode(item))) > limits.FIELD_BYTES // 2:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


class Connection:
    """A channel to a daemon, and the name of one of its hands."""

    def __init__(
        self,
        state: Place = None,
        hand: str = DEFAULT_HAND,
        *,
        endpoint: str | None = None,
        key: FilePath | None = None,
        timeout: float = 10.0,
    ) -> None:
        self.place = locate(state, endpoint, key)
        self.hand = hand
        self._channel = Channel(self.place, timeout)

    @property
    def folder(self) -> Folder:
        """The state folder of a daemon on this machine."""
        if isinstance(self.place, Remote):
            raise ValueError(f"{self.place} is reached by its endpoint, so it has no folder here")
        return self.place

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def head(self, id: str | None = None) -> dict[str, Any]:
        """The fields that every message has, as in `Teach(image, text, **client.head())`."""
        return {"v": VERSION, "id": id or new_id(), "hand": self.hand}

    def wait(self, seq: int | None = None, *, since: int | None = None) -> list[SetAside]:
        """Wait until the entry `seq`, or every entry so far, is applied.

        Returns the entries from `since` (by default `seq`) to `seq` that are not learned so far.
        """
        return self._ask(messages.Wait(seq, since, **self.head()), Applied).set_aside

    def settle(self) -> None:
        """Wait until every entry so far is applied, and no refit is due or under way."""
        self._ask(messages.Wait(settled=True, **self.head()), Applied)

    def status(self) -> DaemonStatus:
        """Every hand of the daemon."""
        return self._ask(messages.Status(**self.head()), DaemonStatus)

    def _fetch(self, path: Path, request: Callable[[int], Message], mode: int = 0o666) -> None:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".copista-") as scratch:
            (draft := Path(scratch, "draft")).touch(mode)
            with draft.open("wb") as out:
                out.writelines(self._chunks(request))
                out.flush()
                os.fsync(out.fileno())
            draft.replace(path)

    def _chunks(self, request: Callable[[int], Message]) -> Iterator[bytes]:
        offset, size = 0, None
        while offset != size:
            chunk = self._ask(request(offset), Chunk)
            if size not in (None, chunk.size):
                raise Refused("conflict", "it changed on its way; fetch it again")
            offset, size = offset + len(chunk.data), chunk.size
            yield chunk.data

    def _ask(self, message: Message, kind: type[Reply]) -> Reply:
        (outcome,) = self._channel.exchange([message], kind)
        if isinstance(outcome, Refused):
            raise outcome
        return outcome
