"""Storing, changing and fetching documents."""

import asyncio
import zlib
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from copista.daemon.handlers.context import Arrival, Context
from copista.daemon.journal.hands import hands, summaries, volume
from copista.daemon.journal.pages import documents, drawing
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.checksums import Damaged
from copista.daemon.journal.text.regions import CutPage
from copista.daemon.supervisor.processes import run_apart
from copista.daemon.worker import pages
from copista.proto import messages
from copista.proto.replies import Layout, Receipt


async def answer(context: Context, request: messages.AboutDocuments, arrival: Arrival) -> Struct:
    match request:
        case messages.Document():
            return await _document(context, request, arrival.sender)
        case messages.Draw() | messages.Redraw() | messages.Turn():
            return await context.first_receipt(request) or await _change(context, request, arrival)
        case messages.Move():
            return await context.record(request, partial(drawing.move, request))
        case messages.Regroup():
            return await context.record(request, partial(documents.regroup, request))
        case messages.Retitle():
            return await context.record(request, partial(volume.retitle, request))
        case messages.Discard():
            return await context.record(request, partial(documents.discard, request))
        case messages.Documents():
            taught = context.supervisor[request.hand].model.scribes
            return await context.journal.query(summaries.listed, request, taught)
        case messages.Layout():
            return await _layout(context, request)
        case messages.Scan():
            if not request.offset:
                await context.journal.query(images.verify_scan, request.hand, request.target)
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
    known, name = await context.journal.query(documents.known, page.hand, file)
    found = await run_apart(pages.cut_page, scan, page.blocks, known, name)
    kept = page.blocks is None and found.document in known
    if found.document in known:
        with suppress(Damaged):  # This file then takes its place.
            await context.journal.query(images.verify_scan, page.hand, found.document)
            scan = None
    xml = page.xml and await asyncio.to_thread(zlib.compress, page.xml)
    act = partial(documents.store, replace(page, xml=xml), found, kept, file, scan, sender)
    receipt = await context.record(page, act)
    context.spool.unstage(page)
    return receipt


async def _change(
    context: Context, write: messages.Draw | messages.Redraw | messages.Turn, arrival: Arrival
) -> Receipt:
    document, turn, lines = await context.journal.run(documents.surroundings, write)

    async def cut(drawn: list[messages.Region] | None, turn: int) -> CutPage:
        """The page's other lines set the scale."""
        blocks = None if drawn is None else [messages.Block(lines), messages.Block(drawn)]
        pages.check([messages.Block(drawn or [])])
        async with context.cutting:
            page = (context.folder, write.hand, document)
            return await run_apart(pages.cut_stored, *page, blocks, turn)

    match write:
        case messages.Draw():
            act = partial(drawing.draw, write, await cut([write.line], turn))
        case messages.Redraw():
            found = await cut(write.lines, turn) if write.lines else None
            act = partial(drawing.redraw, arrival.signed(write), found, arrival.sender)
        case messages.Turn():
            found = await cut(None, write.degrees) if write.find else None
            act = partial(documents.turn, write, found)
    return await context.record(write, act)
