"""Giving labels, taking them back and looking them up."""

from functools import partial
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from copista.daemon.handlers.context import Arrival, Context, cropped
from copista.daemon.journal import outcomes, writes
from copista.daemon.journal.hands import hands
from copista.daemon.journal.reading import requests
from copista.daemon.journal.storage import images, written
from copista.daemon.journal.storage.checksums import Damaged
from copista.daemon.journal.text import labels, lookup
from copista.proto import limits, messages, wire
from copista.proto.errors import Refused
from copista.proto.replies import Label, LabelPage, Receipt, Record


async def answer(context: Context, request: messages.AboutLabels, arrival: Arrival) -> Struct:
    journal = context.journal
    match request:
        case messages.Teach() | messages.Correct():
            return await _label(context, request, arrival)
        case messages.Undo() | messages.Redo():
            return await context.record(request, partial(writes.reverse, request, arrival.sender))
        case messages.History():
            return await journal.run(requests.history, request)
        case messages.Get():
            return await _get(context, request, arrival.sender)
        case messages.Labels():
            return await context.journal.query(page, request)
        case messages.Shown():
            return await journal.run(requests.note_shown, request, context.policy, arrival.sender)
        case messages.Wrote():
            wrote = request.hand, request.scan, request.fingerprints
            return await journal.run(written.add, *wrote, durable=True)
        case messages.Written():
            return await journal.run(written.page, request)
    return await context.record(request)


def page(db: Connection, asked: messages.Labels) -> LabelPage:
    hands.require(db, asked.hand)
    listed, size = [], 0
    for rank, label, seq in labels.listed(db, asked):
        listed.append(_shown(db, label, seq, asked))
        if (size := size + len(wire.encode(listed[-1]))) >= limits.PAGE_BYTES:
            return LabelPage(listed, rank)
    return LabelPage(listed, None)


async def _get(context: Context, get: messages.Get, sender: str | None) -> Record:
    """Its image is cut only if it is missing, so that other requests need not wait for that."""
    try:
        record, box = await context.journal.run(requests.look_up, get, sender)
    except lookup.Uncut:
        await context.provide(get.hand, get.target)
        record, box = await context.journal.run(requests.look_up, get, sender)
    return replace(record, image=await cropped(record.image, box))


async def _label(
    context: Context, write: messages.Teach | messages.Correct, arrival: Arrival
) -> Receipt:
    act = partial(writes.label, arrival.signed(write), arrival.image, arrival.sender)
    receipt = await context.record(write, act)
    hand = context.supervisor[write.hand]
    if write.target and not (isinstance(write, messages.Teach) and write.merge):
        hand.rereader.note_correction(write.target)
    recorder = hand.recorder
    if arrival.streamed and receipt.seq <= recorder.reached:
        # A publisher that repeats itself has missed the event, which is its only reply.
        recorder.announce(await context.journal.run(outcomes.recall, receipt.seq))
    return receipt


def _shown(db: Connection, label: labels.Label, seq: int, asked: messages.Labels) -> Label:
    shown = label.shown(seq, in_force=True)
    if not shown.damage and (asked.images or asked.damaged):
        if not (data := images.salvage(db, label.image)):
            damage = Damaged(f"the image of the label {label.id!r}", "teach it again")
            shown = replace(shown, damage=damage.error)
        elif asked.images:
            # A plain PNG, because other tools ignore EXIF rotation, or blacken transparent paper.
            shown = replace(shown, image=images.png(images.pixels(data)))
    if shown.damage and not asked.damaged:
        raise Refused.of(shown.damage)
    return shown
