"""Reads, and the other questions that the model answers."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from copista.daemon.handlers.context import Arrival, Context, cropped
from copista.daemon.journal.hands import hands
from copista.daemon.journal.reading import event_log, requests, search
from copista.proto import messages
from copista.proto.errors import Refused
from copista.proto.replies import Transcription


async def answer(context: Context, request: messages.AboutReads, arrival: Arrival) -> Struct:
    match request:
        case messages.Read(prefix=None):
            return await _read(context, request, arrival)
        case messages.Read():
            return await _complete(context, request, arrival)
        case messages.Transcriptions():
            return await context.journal.run(event_log.transcriptions, request)
    await context.journal.run(hands.check_use, request, context.policy)
    findings = await context.supervisor[request.hand].ask(request)
    if findings.damaged:  # A search first reads whatever has no trace.
        await context.journal.run(search.drop_traces, request.hand, findings.damaged)
        findings = await context.supervisor[request.hand].ask(request)
    return await context.journal.run(search.describe, request, findings)


async def _read(context: Context, read: messages.Read, arrival: Arrival) -> Transcription:
    admission = await context.journal.run(requests.admit, read, arrival.image, context.policy)
    if arrival.streamed and read.after is None:  # A publisher has no seq to wait for.
        admission = admission._replace(after=context.supervisor[read.hand].last_seq)
    result, trace = None, b""
    if admission.label:
        with suppress(Refused):  # A label that does not fit is laid over a free reading.
            result, _ = await _transcribe(context, admission, arrival, admission.label)
    free = read.expect is None and not (result and result.words)
    if free or not result:
        result, trace = await _transcribe(context, admission, arrival, read.expect)
    result, event = await context.journal.run(requests.finish, read, result, free, trace)
    if event:
        context.supervisor[read.hand].note_read()
        context.publish("transcription", read.hand, **event)
    return result


async def _complete(context: Context, read: messages.Read, arrival: Arrival) -> Transcription:
    if arrival.streamed:
        raise Refused("invalid", "a completion has no event; send it to the control socket")
    admission = await context.journal.run(requests.admit_completion, read, context.policy)
    result, _ = await _transcribe(context, admission, arrival, None)
    return replace(result, words=[])


async def _transcribe(
    context: Context, admission: requests.Admission, arrival: Arrival, expect: str | None
) -> tuple[Transcription, bytes]:
    read, box, after, _, page = admission
    assert read.image
    context.supervisor.check_seq(after)
    read = replace(read, image=await cropped(read.image, box), expect=expect)
    return await context.supervisor[read.hand].read(read, after, arrival.pixels, page)
