"""Requests that store, change and fetch documents."""

import asyncio
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from msgspec.structs import replace

from copista.daemon import survey
from copista.daemon.journal import documents, entries, hands, ids, layouts, scans
from copista.daemon.journal.checksums import Damaged
from copista.daemon.journal.committer import Committer
from copista.daemon.journal.opening import read_journal
from copista.daemon.transfers import Transfers
from copista.daemon.worker.errand import run_survey
from copista.proto import messages, replies

SURVEYS = 2
"""How many pages are worked on at once. A large one takes a gigabyte."""


class Filing:
    def __init__(
        self,
        folder: Path,
        journal: Committer,
        transfers: Transfers,
        policy: hands.Policy,
        check_in_place: Callable[[str], None],
        enter: Callable[[str, entries.Entry], object],
    ) -> None:
        self._folder = folder
        self._journal = journal
        self._transfers = transfers
        self._policy = policy
        self._check_in_place = check_in_place
        self._enter = enter
        self._room = asyncio.Semaphore(SURVEYS)

    async def store(self, page: messages.Document, sender: str | None) -> replies.Layout:
        survey.check(page.blocks or [])
        async with self._room:
            receipt = await self._first_receipt(page) or await self._store(page, sender)
        assert receipt.name
        layout = await self._journal.run(layouts.describe, page.hand, receipt.name, receipt.seq)
        given = await asyncio.to_thread(survey.line_ids, receipt.name, page.blocks or [])
        return replace(layout, given=given, kept=receipt.kept)

    async def scan(self, asked: messages.Scan) -> replies.Chunk:
        if not asked.offset:
            await asyncio.to_thread(self._verify_scan, asked.hand, asked.target)
        return await self._journal.run(layouts.scan, asked)

    async def draw(self, draw: messages.Draw) -> replies.Receipt:
        survey.check([messages.Block([draw.line])])
        async with self._room:
            if receipt := await self._first_receipt(draw):
                return receipt
            document, scan, lines = await self._journal.run(documents.surroundings, draw)
            await asyncio.to_thread(self._verify_scan, draw.hand, document)
            blocks = [messages.Block(lines), messages.Block([draw.line])]
            found = await run_survey(scan, blocks, set(), document)
            return await self._record(draw, partial(documents.draw, draw, found))

    async def discard(self, discard: messages.Discard) -> replies.Receipt:
        return await self._record(discard, partial(documents.discard, discard))

    async def _store(self, page: messages.Document, sender: str | None) -> replies.Receipt:
        await self._journal.run(hands.check_use, page, self._policy)
        scan = page.image
        if scan is None:
            scan = await asyncio.to_thread(self._transfers.staged, page)
        file = await asyncio.to_thread(scans.digest, scan)
        known = await self._journal.run(documents.names, page.hand)
        name = next((id for id, held in known.items() if held == file), None)
        found = await run_survey(scan, page.blocks, set(known), name)
        kept = page.blocks is None and found.document in known
        if found.document in known:
            with suppress(Damaged):  # This file then takes its place.
                await asyncio.to_thread(self._verify_scan, page.hand, found.document)
                scan = None
        act = partial(documents.store, page, found, kept, file, scan, sender)
        receipt = await self._record(page, act)
        self._transfers.unstage(page)
        return receipt

    def _verify_scan(self, hand: str, document: str) -> None:
        with closing(read_journal(self._folder)) as db:
            scans.verify(db, hand, document)

    async def _first_receipt(self, write: messages.Filing) -> replies.Receipt | None:
        content = await asyncio.to_thread(ids.fingerprint, write)
        return await self._journal.run(ids.first_receipt, write, content)

    async def _record(
        self, write: messages.Filing, act: Callable[[Connection, int], entries.Effect]
    ) -> replies.Receipt:
        self._check_in_place(write.hand)
        entry = await self._journal.run(entries.record, write, self._policy, act, durable=True)
        self._enter(write.hand, entry)
        return entry.receipt
