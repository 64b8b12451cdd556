"""Requests that store, change and fetch documents."""

import asyncio
import hashlib
from collections.abc import Callable
from functools import partial
from sqlite3 import Connection

from copista.daemon import survey
from copista.daemon.journal import documents, entries, hands, ids, layouts
from copista.daemon.journal.committer import Committer
from copista.daemon.transfers import Transfers
from copista.daemon.worker.errand import run_survey
from copista.proto import messages, replies

SURVEYS = 2
"""How many pages are worked on at once. A large one takes a gigabyte."""


class Filing:
    def __init__(
        self,
        journal: Committer,
        transfers: Transfers,
        policy: hands.Policy,
        check_settled: Callable[[str], None],
        enter: Callable[[str, entries.Entry], object],
    ) -> None:
        self._journal = journal
        self._transfers = transfers
        self._policy = policy
        self._check_settled = check_settled
        self._enter = enter
        self._room = asyncio.Semaphore(SURVEYS)

    async def store(self, page: messages.Document) -> replies.Layout:
        survey.check(page.blocks or [])
        async with self._room:
            receipt = await self._first_receipt(page) or await self._store(page)
        assert receipt.name
        return await self._journal.run(layouts.describe, page.hand, receipt.name, receipt.seq)

    async def draw(self, draw: messages.Draw) -> replies.Receipt:
        survey.check([messages.Block([draw.line])])
        async with self._room:
            if receipt := await self._first_receipt(draw):
                return receipt
            scan, lines = await self._journal.run(documents.surroundings, draw)
            blocks = [messages.Block(lines), messages.Block([draw.line])]
            found = await run_survey(scan, blocks, set())
            return await self._record(draw, partial(documents.draw, draw, found))

    async def discard(self, discard: messages.Discard) -> replies.Receipt:
        return await self._record(discard, partial(documents.discard, discard))

    async def _store(self, page: messages.Document) -> replies.Receipt:
        await self._journal.run(hands.check_use, page, self._policy)
        scan = page.image
        if scan is None:
            scan = await asyncio.to_thread(self._transfers.staged, page)
        file = (await asyncio.to_thread(hashlib.sha256, scan)).digest()
        known = await self._journal.run(documents.names, page.hand)
        found = await run_survey(scan, page.blocks, known)
        kept = page.blocks is None and found.document in known
        receipt = await self._record(page, partial(documents.store, page, found, kept, file, scan))
        self._transfers.unstage(page)
        return receipt

    async def _first_receipt(self, write: messages.Filing) -> replies.Receipt | None:
        content = await asyncio.to_thread(ids.fingerprint, write)
        return await self._journal.run(ids.first_receipt, write, content)

    async def _record(
        self, write: messages.Filing, act: Callable[[Connection, int], entries.Effect]
    ) -> replies.Receipt:
        self._check_settled(write.hand)
        entry = await self._journal.run(entries.record, write, self._policy, act, durable=True)
        self._enter(write.hand, entry)
        return entry.receipt
