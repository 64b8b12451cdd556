"""What each request does."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from copista.daemon import portable
from copista.daemon.config import Config
from copista.daemon.events import Events
from copista.daemon.filing import Filing
from copista.daemon.hands import Hands
from copista.daemon.journal import (
    checksums,
    entries,
    hands,
    hits,
    ids,
    layouts,
    listing,
    outcomes,
    reads,
    shown,
    states,
    transcriptions,
    written,
)
from copista.daemon.journal.committer import Committer
from copista.daemon.journal.opening import open_journal
from copista.daemon.keeper import Keeper
from copista.daemon.seats import Seats
from copista.daemon.transfers import Transfers
from copista.proto import messages, replies
from copista.proto.errors import Refused

DECODED_READS = 64
"""How many reads under way may hold their pixels, which can far outweigh their files."""


class Service:
    """Requests reach the journal in the order in which `answer` is called for them."""

    def __init__(self, folder: Path, events: Events, config: Config) -> None:
        db = open_journal(folder)
        histories = dict(outcomes.histories(db))
        damage = {
            name: list(checksums.damaged(db, "labels", "hand = ?", name)) for name in histories
        }
        self._last_seq = hands.last_seq(db)
        self._policy = hands.Policy(
            config.create_hands, config.max_hands, config.defaults, config.unlabelled_bytes
        )
        self._reads = 0
        self._folder = folder
        self._events = events
        self._transfers = Transfers(folder)
        self._transferring = asyncio.Lock()
        self._seats = Seats(config)
        self._journal = Committer(db)
        self._hands = Hands(folder, self._journal, histories, self._keeper)
        for name, damaged in damage.items():
            for what in damaged:
                self._hands[name].ledger.warn(f"{what} is damaged; give its text again")
        # Whatever finds no room now is still in its file at the next start.
        self._journal.run(written.adopt, folder).add_done_callback(asyncio.Future.exception)
        self._filing = Filing(
            folder,
            self._journal,
            self._transfers,
            self._policy,
            self._hands.check_in_place,
            self._enter,
        )

    def is_stuck(self) -> bool:
        """Whether a learner makes no progress, although its keeper has tried to replace it."""
        return any(hand.is_stuck for hand in self._hands.keepers.values())

    async def close(self) -> None:
        await self._hands.close()
        self._journal.close()

    async def answer(
        self, request: messages.Request, *, streamed: bool, sender: str | None = None
    ) -> msgspec.Struct:
        """`sender` is the public key that sent it, unless that key may administer."""
        if isinstance(request, messages.Status):
            keepers = self._hands.keepers.values()
            return replies.DaemonStatus({k.name: k.status() for k in keepers if k.last_seq})
        self._hands.check_in_place(request.hand)
        match request:
            case messages.Labels():
                return await asyncio.to_thread(listing.page, self._folder, request)
            case messages.Transcriptions():
                return await self._journal.run(transcriptions.page, request)
            case messages.Settings():
                return await self._journal.run(hands.settings, request.hand)
            case messages.Copy():
                return await self._copy(request)
            case messages.Rename() | messages.Remove():
                receipt = await self._hands.depart(request)
                self._last_seq = max(self._last_seq, receipt.seq)
                return receipt
            case messages.Wrote():
                return await self._journal.run(written.add, request.fingerprints, durable=True)
            case messages.Written():
                return await self._journal.run(written.page, request)
            case messages.Backup():
                await self._adopt_written(request)
                async with self._transferring:
                    return await asyncio.to_thread(self._transfers.send_backup, request)
            case messages.Search() | messages.Queue() | messages.Suspects() | messages.Alphabet():
                await self._journal.run(hands.check_use, request, self._policy)
                findings = await self._hands[request.hand].ask(request)
                return await self._journal.run(hits.describe, request, findings)
            case messages.Read() if request.prefix is not None:
                return await self._complete(request, streamed=streamed)
            case messages.Read():
                return await self._read(request)
            case messages.Get():
                return await self._journal.run(reads.look_up, request, sender)
            case messages.Shown():
                return await self._journal.run(shown.note, request, self._policy, sender)
            case messages.Wait():
                return await self._wait(request)
            case messages.Download():
                return await self._download(request)
            case messages.Upload():
                return await self._upload(request)
            case messages.Model():
                return await self._model(request)
            case messages.Stage():
                async with self._transferring:
                    return await asyncio.to_thread(self._transfers.stage, request)
            case messages.Document():
                return await self._filing.store(request, sender)
            case messages.Draw():
                return await self._filing.draw(request)
            case messages.Discard():
                return await self._filing.discard(request)
            case messages.Documents():
                return await self._journal.run(layouts.page, request)
            case messages.Layout():
                return await self._journal.run(layouts.fetch, request)
            case messages.Scan():
                return await self._filing.scan(request)
        entry = await self._journal.run(
            entries.record, request, self._policy, None, sender, durable=True
        )
        hand = self._enter(request.hand, entry)
        if streamed and entry.receipt.seq <= hand.ledger.reached:
            # A publisher that repeats itself has missed the event, which is its only reply.
            hand.ledger.announce(await self._journal.run(outcomes.recall, entry.receipt.seq))
        return entry.receipt

    def _keeper(self, name: str, history: outcomes.History) -> Keeper:
        return Keeper(name, history, self._folder, self._journal, self._events, self._seats)

    def _enter(self, name: str, entry: entries.Entry) -> Keeper:
        hand = self._hands[name]
        if entry.labels is not None:
            self._last_seq = entry.receipt.seq
            hand.append(entry.receipt.seq, entry.labels)
        return hand

    def _check_seq(self, seq: int | None) -> None:
        if seq and seq > self._last_seq:
            raise Refused("invalid", f"there is no seq {seq}; the journal ends at {self._last_seq}")

    async def _read(self, read: messages.Read) -> replies.Transcription:
        self._reads += 1
        try:
            result, free, trace = await self._transcribe(read)
        finally:
            self._reads -= 1
        result, event = await self._journal.run(reads.finish, read, result, free, trace)
        if event:
            self._events.publish("transcription", read.hand, **event)
        return result

    async def _complete(self, read: messages.Read, *, streamed: bool) -> replies.Transcription:
        if streamed:
            raise Refused("invalid", "a completion has no event; send it to the control socket")
        sent, _, after, _ = await self._journal.run(reads.admit_completion, read, self._policy)
        self._check_seq(after)
        result, _ = await self._hands[read.hand].read(sent, after, None)
        return msgspec.structs.replace(result, words=[])

    async def _transcribe(self, read: messages.Read) -> tuple[replies.Transcription, bool, bytes]:
        """The model's reading, whether it was free of any expected text, and its trace."""
        sent, label, after, pixels = await self._journal.run(
            reads.admit, read, self._policy, self._reads <= DECODED_READS
        )
        self._check_seq(after)
        hand, result, trace = self._hands[read.hand], None, b""
        if label:
            with suppress(Refused):  # A label that does not fit is laid over a free reading.
                fitted = msgspec.structs.replace(sent, expect=label)
                result, _ = await hand.read(fitted, after, pixels)
        free = read.expect is None and not (result and result.words)
        if free or not result:
            result, trace = await hand.read(sent, after, pixels)
        return result, free, trace

    async def _copy(self, copy: messages.Copy) -> replies.Receipt:
        first = await self._journal.run(entries.begin_copy, copy, self._policy, durable=True)
        await self._enter(copy.hand, first).wait(first.receipt.seq)
        self._hands.check_in_place(copy.hand, copy.to)
        entry = await self._journal.run(
            entries.finish_copy, copy, self._policy, first.receipt.seq, durable=True
        )
        self._enter(copy.to, entry)
        return entry.receipt

    async def _wait(self, wait: messages.Wait) -> replies.Applied:
        self._check_seq(wait.seq)
        hand = self._hands[wait.hand]
        last = hand.last_seq if wait.seq is None else wait.seq
        await (hand.settle if wait.settled else hand.wait)(last)
        first = last if wait.since is None else wait.since
        set_aside = await self._journal.run(outcomes.set_aside, wait.hand, first, last)
        return replies.Applied(hand.model.learned, set_aside)

    async def _download(self, download: messages.Download) -> replies.Chunk:
        found = await self._journal.run(states.find_checkpoint, download.hand, download.name)
        await self._hands[download.hand].wait_for_checkpoint(found[0])
        await self._adopt_written(download)
        async with self._transferring:
            return await asyncio.to_thread(self._transfers.send, download, *found)

    async def _adopt_written(self, transfer: messages.Backup | messages.Download) -> None:
        if not transfer.offset:
            await self._journal.run(written.adopt, self._folder)

    async def _model(self, model: messages.Model) -> replies.Chunk:
        await self._journal.run(hands.check_use, model, self._policy)
        if model.offset == 0:
            await self._hands[model.hand].export(self._transfers.model_file(model))
        async with self._transferring:
            return await asyncio.to_thread(self._transfers.send_model, model)

    async def _upload(self, upload: messages.Upload) -> msgspec.Struct:
        async with self._transferring:
            content = await asyncio.to_thread(ids.fingerprint, upload)
            if receipt := await self._journal.run(ids.first_receipt, upload, content):
                return receipt
            path = await asyncio.to_thread(self._transfers.receive, upload)
            if path is None:
                return replies.Received(upload.offset + len(upload.data))
            try:
                arrival = await asyncio.to_thread(portable.unpack, self._folder, path)
                admit = partial(arrival.admit, upload.hand, upload.name)
                self._hands.check_in_place(upload.hand)
                entry = await self._journal.run(
                    entries.record, upload, self._policy, admit, durable=True
                )
                self._enter(upload.hand, entry)
                return entry.receipt
            finally:
                path.unlink()
