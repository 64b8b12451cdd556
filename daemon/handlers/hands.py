"""A hand's settings, lexicons and checkpoints, and the hand as a whole."""

from functools import partial

from msgspec import Struct

from copista.daemon.handlers.context import Arrival, Context
from copista.daemon.journal import outcomes, writes
from copista.daemon.journal.hands import hands
from copista.proto import messages
from copista.proto.replies import Applied, Receipt


async def answer(context: Context, request: messages.AboutHands, arrival: Arrival) -> Struct:
    match request:
        case messages.Settings():
            return await context.journal.run(hands.settings, request.hand)
        case messages.Checkpoints():
            return await context.journal.run(hands.list_checkpoints, request.hand)
        case messages.Delete(checkpoint=str()):
            return await _delete_checkpoint(context, request)
        case messages.Lexicon() | messages.Text() | messages.Checkpoint():
            return await context.record(
                request, partial(writes.replace_named, request, arrival.sender)
            )
        case messages.Wait():
            return await _wait(context, request)
        case messages.Copy():
            return await _copy(context, request)
        case messages.Rename() | messages.Remove():
            return await context.supervisor.depart(request)
    return await context.record(request)


async def _wait(context: Context, wait: messages.Wait) -> Applied:
    context.supervisor.check_seq(wait.seq)
    hand = context.supervisor[wait.hand]
    last = hand.last_seq if wait.seq is None else wait.seq
    await (hand.settle if wait.settled else hand.wait)(last)
    first = last if wait.since is None else wait.since
    set_aside = await context.journal.run(outcomes.set_aside, wait.hand, first, last)
    return Applied(hand.model.learned, set_aside)


async def _delete_checkpoint(context: Context, delete: messages.Delete) -> Receipt:
    receipt = await context.record(delete)
    await context.supervisor[delete.hand].wait(receipt.seq)  # It may yet be written.
    await context.supervisor.sweep_models()
    return receipt


async def _copy(context: Context, copy: messages.Copy) -> Receipt:
    journal, supervisor, policy = context.journal, context.supervisor, context.policy
    first = await journal.run(writes.begin_copy, copy, policy, durable=True)
    supervisor.append(copy.hand, first)
    await supervisor[copy.hand].wait(first.receipt.seq)
    supervisor.check_in_place(copy.hand, copy.to)
    second = await journal.run(writes.finish_copy, copy, policy, first.receipt.seq, durable=True)
    supervisor.append(copy.to, second)
    return second.receipt
