"""The keepers of a daemon's hands, by name."""

import asyncio
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from copista.daemon import models
from copista.daemon.journal import hands, outcomes
from copista.daemon.journal.committer import Committer
from copista.daemon.journal.opening import purge_log
from copista.daemon.keeper import Keeper
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Receipt

EMPTY_KEEPERS = 64
"""How many names that were read, but have no entry, keep their keeper."""
PURGES = 3
"""How often emptying the write-ahead log is tried. Each try waits five seconds for its readers."""


class Hands:
    def __init__(
        self,
        folder: Path,
        journal: Committer,
        histories: dict[str, outcomes.History],
        keeper: Callable[[str, outcomes.History], Keeper],
    ) -> None:
        self.keepers = {name: keeper(name, history) for name, history in histories.items()}
        self._folder = folder
        self._journal = journal
        self._keeper = keeper
        self._moving: set[str] = set()
        self._closing: set[asyncio.Task[None]] = set()
        for each in self.keepers.values():
            each.wake()

    def __getitem__(self, name: str) -> Keeper:
        if name not in self.keepers:
            self._drop_empty()
            self.keepers[name] = self._keeper(name, outcomes.History())
        return self.keepers[name]

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(each.close() for each in self.keepers.values()))

    def check_in_place(self, *names: str) -> None:
        if moving := self._moving.intersection(names):
            raise Refused("busy", f"hand {min(moving)!r} is being moved; send it again shortly")

    async def depart(self, departure: messages.Departure) -> Receipt:
        """Rename or remove a hand, while no worker follows it and no new request reaches it."""
        old = departure.hand
        new = departure.to if isinstance(departure, messages.Rename) else None
        names = {old, new or old}
        self.check_in_place(*names)
        self._moving |= names
        try:
            if receipt := await self._journal.run(hands.check_departure, departure):
                return receipt
            try:
                await asyncio.gather(*(self[name].close() for name in names))
                receipt, unused = await self._journal.run(hands.depart, departure, durable=True)
                await asyncio.to_thread(_move_models, self._folder, old, new, unused)
                if not new:
                    await self._purge()
                return receipt
            finally:
                await self._reopen(names)
        finally:
            self._moving -= names

    async def _purge(self) -> None:
        """Leave no trace of a removed hand in the log. Failing that, the next start does so."""
        for _ in range(PURGES):
            with suppress(Refused):
                if await self._journal.between(purge_log):
                    return

    async def _reopen(self, names: set[str]) -> None:
        histories = await self._journal.run(_histories)
        stale = [self.keepers.pop(name) for name in names & self.keepers.keys()]
        await asyncio.gather(*(each.close() for each in stale))
        for name in names & histories.keys():
            self.keepers[name] = self._keeper(name, histories[name])
            self.keepers[name].wake()

    def _drop_empty(self) -> None:
        empty = [each for each in self.keepers.values() if not each.last_seq]
        if len(empty) >= EMPTY_KEEPERS:
            oldest = self.keepers.pop(min(empty, key=lambda each: each.last_used).name)
            self._closing.add(task := asyncio.create_task(oldest.close()))
            task.add_done_callback(self._closing.discard)


def _histories(db: Connection) -> dict[str, outcomes.History]:
    return dict(outcomes.histories(db))


def _move_models(folder: Path, old: str, new: str | None, unused: set[str]) -> None:
    """Models are caches, so one that is lost here only costs a replay."""
    automatic = models.automatic_checkpoints(folder, old)
    with suppress(OSError):
        if new:
            automatic.rename(models.automatic_checkpoints(folder, new))
        for model in unused:
            models.named_model(folder, model).unlink(missing_ok=True)
    shutil.rmtree(automatic, ignore_errors=True)
