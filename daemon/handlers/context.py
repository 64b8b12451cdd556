"""What every handler works with."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from copista.daemon.handlers.spool import Spool
from copista.daemon.journal import writes
from copista.daemon.journal.hands.hands import Policy
from copista.daemon.journal.storage import entries, images
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.supervisor.recorder import Publish
from copista.daemon.supervisor.rereading import provide_crop
from copista.daemon.supervisor.supervisor import Supervisor
from copista.daemon.worker.link import Pixels
from copista.proto.messages import Correct, Redraw, Teach, Write
from copista.proto.replies import Box, Receipt

PAGES_AT_ONCE = 2
"""How many new pages are cut at a time, and how many stored ones. A large one takes a gigabyte."""

NAME_CHARACTERS = 200
"""How much is kept of a name that goes before a key's."""

Signed = TypeVar("Signed", bound=Teach | Correct | Redraw)


@dataclass(frozen=True)
class Arrival:
    """What is known of a request, besides its fields."""

    streamed: bool
    sender: str | None
    """The public key that sent it, unless that key may administer."""
    author: str | None
    """The name of the key that sent it."""
    image: bytes | None = None
    """The digest of its image."""
    pixels: Pixels | None = None
    """Those of a small image, which spare the worker decoding it again."""

    def signed(self, write: Signed) -> Signed:
        """A write has its key's name, beside any other unless the key may administer."""
        if self.sender and write.author and write.author != self.author:
            return replace(write, author=f"{write.author[:NAME_CHARACTERS]} ({self.author})")
        return replace(write, author=write.author or self.author)


@dataclass
class Context:
    folder: Path
    journal: Committer
    supervisor: Supervisor
    policy: Policy
    publish: Publish

    def __post_init__(self) -> None:
        self.spool = Spool(self.folder)
        self.cutting = asyncio.Semaphore(PAGES_AT_ONCE)
        self._cutting_again = asyncio.Semaphore(PAGES_AT_ONCE)

    async def record(self, write: Write, act: writes.Act | None = None) -> Receipt:
        """Make a write an entry, on disk, and have its hand apply it."""
        self.supervisor.check_in_place(write.hand)
        entry = await self.journal.run(writes.record, write, self.policy, act, durable=True)
        self.supervisor.append(write.hand, entry)
        return entry.receipt

    async def provide(self, hand: str, target: str, *, page: bool = False) -> None:
        await provide_crop(self.journal, hand, target, page=page, room=self._cutting_again)

    async def first_receipt(self, write: Write) -> Receipt | None:
        """A repeated write's receipt, which spares a large one all its work."""
        content = await asyncio.to_thread(entries.fingerprint, write)
        return await self.journal.run(entries.first_receipt, write, content)


async def cropped(image: bytes, box: Box | None) -> bytes:
    return await asyncio.to_thread(images.crop, image, box) if box else image
