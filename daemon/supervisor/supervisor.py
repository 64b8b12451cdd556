"""All of a daemon's hands, by name."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from copista.daemon.journal import outcomes
from copista.daemon.journal.hands import checkpoints, hands
from copista.daemon.journal.storage import model_files
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.journal.storage.opening import purge_log
from copista.daemon.journal.writes import Appended
from copista.daemon.supervisor.hand import SupervisedHand
from copista.daemon.supervisor.pool import Pool
from copista.daemon.supervisor.recorder import Publish
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import DaemonStatus, Receipt

EMPTY_HANDS = 64
"""How many names that were read, but have no entry, are remembered."""
PURGES = 3
"""How often emptying the write-ahead log is tried. Each try waits five seconds for its readers."""


class Supervisor:
    def __init__(self, journal: Committer, publish: Publish, pool: Pool) -> None:
        self._folder = journal.folder
        self._journal = journal
        self._publish = publish
        self._pool = pool
        self._hands: dict[str, SupervisedHand] = {}
        self._last_seq = 0
        self._moving: set[str] = set()
        self._closing: set[asyncio.Task[None]] = set()

    def __getitem__(self, name: str) -> SupervisedHand:
        if name not in self._hands:
            self._drop_empty()
            self._open(name, outcomes.History())
        return self._hands[name]

    async def start(self) -> None:
        """Take up the journal's hands, and start a worker for each that has work left."""
        self._last_seq = await self._journal.run(hands.last_seq)
        for name, history in (await self._journal.run(outcomes.histories)).items():
            self._open(name, history)

    async def status(self) -> DaemonStatus:
        known = [each for each in self._hands.values() if each.last_seq]
        for each in known:
            await each.recorder.scoreboard.figures()
        return DaemonStatus({each.name: each.status() for each in known})

    def is_stuck(self) -> bool:
        """Whether a learner makes no progress, although replacing it has been tried."""
        return any(each.is_stuck for each in self._hands.values())

    def append(self, name: str, entry: Appended) -> None:
        """Take note of an entry that has been committed, unless it was a repeat."""
        if entry.labels is not None:
            self._last_seq = entry.receipt.seq
            self[name].append(entry.receipt.seq, entry.labels)

    def check_seq(self, seq: int | None) -> None:
        if seq and seq > self._last_seq:
            raise Refused("invalid", f"there is no seq {seq}; the journal ends at {self._last_seq}")

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(each.close() for each in self._hands.values()))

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
                receipt = await self._journal.run(hands.depart, departure, durable=True)
                self._last_seq = max(self._last_seq, receipt.seq)
                await asyncio.to_thread(_move_models, self._folder, old, new)
                if not new:
                    await self.sweep_models()
                    await self._purge()
                return receipt
            finally:
                await self._reopen(names)
        finally:
            self._moving -= names

    async def sweep_models(self) -> None:
        """Delete the models of the checkpoints that are gone."""
        files = await asyncio.to_thread(model_files.named_models, self._folder)
        for name in files.keys() - await self._journal.run(checkpoints.needed_models):
            await asyncio.to_thread(files[name].unlink, missing_ok=True)

    async def _purge(self) -> None:
        """Leave no trace of a removed hand in the log. Failing that, the next start does so."""
        for _ in range(PURGES):
            with suppress(Refused):
                if await self._journal.between(purge_log):
                    return

    async def _reopen(self, names: set[str]) -> None:
        histories = await self._journal.run(outcomes.histories)
        stale = [self._hands.pop(name) for name in names & self._hands.keys()]
        await asyncio.gather(*(each.close() for each in stale))
        for name in names & histories.keys():
            self._open(name, histories[name])

    def _open(self, name: str, history: outcomes.History) -> None:
        hand = SupervisedHand(name, history, self._journal, self._publish, self._pool)
        self._hands[name] = hand
        hand.wake()

    def _drop_empty(self) -> None:
        empty = [each for each in self._hands.values() if not each.last_seq]
        if len(empty) >= EMPTY_HANDS:
            oldest = self._hands.pop(min(empty, key=lambda each: each.last_used).name)
            self._closing.add(task := asyncio.create_task(oldest.close()))
            task.add_done_callback(self._closing.discard)


def _move_models(folder: Path, old: str, new: str | None) -> None:
    """Models are caches, so one that is lost here only costs a replay."""
    automatic = model_files.automatic_models(folder, old)
    with suppress(OSError):
        if new:
            automatic.rename(model_files.automatic_models(folder, new))
    shutil.rmtree(automatic, ignore_errors=True)
