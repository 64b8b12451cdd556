"""Storing, changing and fetching documents."""

import asyncio
from contextlib import closing, suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from copista.daemon.handlers.context import Arrival, Context
from copista.daemon.journal import documents, hands, images
from copista.daemon.journal.checksums import Damaged
from copista.daemon.journal.opening import read_journal
from copista.daemon.supervisor.processes import run_apart
from copista.daemon.worker import pages
from copista.proto import messages
from copista.proto.replies import Layout, Receipt


async def answer(context: Context, request: messages.AboutDocuments, arrival: Arrival) -> Struct:
    match request:
        case messages.Document():
            return await _document(context, request, arrival.sender)
        case messages.Draw():
            pages.check([messages.Block([request.line])])
            async with context.cutting:
                return await context.first_receipt(request) or await _draw(context, request)
        case messages.Discard():
            return await context.record(request, partial(documents.discard, request))
        case messages.Documents():
            return await context.journal.run(documents.listed, request)
        case messages.Layout():
            return await _layout(context, request)
        case messages.Scan():
            if not request.offset:
                await asyncio.to_thread(_verify_scan, context, request.hand, request.target)
            return await context.journal.run(documents.scan, request)


async def _layout(context: Context, asked: messages.Layout) -> Layout:
    layout = await context.journal.run(documents.layout, asked)
    hand = context.supervisor[asked.hand]
    hand.rereader.open(asked.target)
    if not asked.current:
        return layout
    await hand.wait(hand.last_seq)
    await hand.catch_up(asked.target)
    return await context.journal.run(documents.layout, asked)


async def _document(context: Context, page: messages.Document, sender: str | None) -> Layout:
    pages.check(page.blocks or [])
    async with context.cutting:
        receipt = await context.first_receipt(page) or await _store(context, page, sender)
    assert receipt.name
    layout = await context.journal.run(documents.describe, page.hand, receipt.name, receipt.seq)
    given = await asyncio.to_thread(pages.line_ids, receipt.name, page.blocks or [])
    return replace(layout, given=given, kept=receipt.kept)


async def _store(context: Context, page: messages.Document, sender: str | None) -> Receipt:
    await context.journal.run(hands.check_use, page, context.policy)
    scan = page.image
    if scan is None:
        scan = await asyncio.to_thread(context.spool.staged, page)
    file = await asyncio.to_thread(images.scan_digest, scan)
    known = await context.journal.run(documents.names, page.hand)
    name = next((id for id, held in known.items() if held == file), None)
    found = await run_apart(pages.cut_page, scan, page.blocks, set(known), name)
    kept = page.blocks is None and found.document in known
    if found.document in known:
        with suppress(Damaged):  # This file then takes its place.
            await asyncio.to_thread(_verify_scan, context, page.hand, found.document)
            scan = None
    act = partial(documents.store, page, found, kept, file, scan, sender)
    receipt = await context.record(page, act)
    context.spool.unstage(page)
    return receipt


async def _draw(context: Context, draw: messages.Draw) -> Receipt:
    document, scan, lines = await context.journal.run(documents.surroundings, draw)
    await asyncio.to_thread(_verify_scan, context, draw.hand, document)
    blocks = [messages.Block(lines), messages.Block([draw.line])]
    found = await run_apart(pages.cut_page, scan, blocks, set(), document)
    return await context.record(draw, partial(documents.draw, draw, found))


def _verify_scan(context: Context, hand: str, document: str) -> None:
    with closing(read_journal(context.folder)) as db:
        images.verify_scan(db, hand, document)
