"""Files that travel in chunks."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from copista.daemon.handlers.context import Context
from copista.daemon.handlers.reading_models import ReadingModel
from copista.daemon.journal import writes
from copista.daemon.journal.hands import checkpoint_file, checkpoints, hands
from copista.daemon.supervisor.hand import SupervisedHand
from copista.daemon.supervisor.processes import run_apart
from copista.daemon.worker.imported import facts_of
from copista.proto import messages
from copista.proto.replies import Chunk, Received


async def answer(context: Context, request: messages.Transfer) -> Struct:
    journal, spool = context.journal, context.spool
    match request:
        case messages.Download():
            seq, manifest = await journal.run(
                checkpoints.find_checkpoint, request.hand, request.name
            )
            await context.supervisor[request.hand].wait(seq)
            return await _chunk(context, spool.send, request, seq, manifest)
        case messages.Model() | messages.Export():
            await journal.run(hands.check_use, request, context.policy)
            hand = context.supervisor[request.hand]
            if isinstance(request, messages.Model) and request.unless_new and not hand.last_seq:
                return Chunk(b"", 0)
            if not request.offset:
                await _write_model(context, hand, request)
            return await _chunk(context, spool.send_model, request)
        case messages.Import():
            if receipt := await context.first_receipt(request):
                return receipt
            facts = await run_apart(facts_of, request.data)
            return await context.record(request, partial(writes.begin_with, request, facts))
        case messages.Backup():
            return await _chunk(context, spool.send_backup, request)
        case messages.Stage():
            return await _chunk(context, spool.stage, request)
        case messages.Upload():
            async with spool.lock:
                return await context.first_receipt(request) or await _upload(context, request)


async def _write_model(
    context: Context, hand: SupervisedHand, asked: messages.Model | messages.Export
) -> None:
    file, seq = context.spool.model_file(asked), hand.last_seq
    if isinstance(asked, messages.Export):
        await hand.export(file, asked)
        return
    kept = await asyncio.to_thread(ReadingModel, context.folder, hand.name, seq)
    if not await asyncio.to_thread(kept.recall, file):
        await hand.export(file, asked)
        if hand.last_seq == seq and not hand.model.stalled:
            await asyncio.to_thread(kept.keep, file)


async def _chunk(context: Context, move: Callable[..., Struct], *arguments: Any) -> Struct:
    async with context.spool.lock:
        return await asyncio.to_thread(move, *arguments)


async def _upload(context: Context, upload: messages.Upload) -> Struct:
    if not (path := await asyncio.to_thread(context.spool.receive, upload)):
        return Received(upload.offset + len(upload.data))
    try:
        file = await asyncio.to_thread(checkpoint_file.unpack, context.folder, path)
        return await context.record(upload, partial(file.admit, upload.hand, upload.name))
    finally:
        path.unlink()
