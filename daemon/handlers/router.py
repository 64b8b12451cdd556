"""From a request to its handler."""

import asyncio
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from copista.daemon.handlers import documents, hands, labels, reads, transfers
from copista.daemon.handlers.context import Arrival, Context
from copista.daemon.journal.storage import images
from copista.daemon.supervisor.locks import Locks
from copista.daemon.worker.link import Pixels
from copista.learner.imaging.decoding import digest
from copista.proto import messages

DECODED_READS = 64
"""How many requests under way may hold their pixels, which can far outweigh their files."""
SMALL_PIXELS = 1 << 18

_Decoded = tuple[bytes, Pixels | None]


class Router:
    """Requests for one hand on one `connection` reach the journal in the order of their arrival.

    One may first have to wait for its line to be cut from a scan, which holds up only those.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._decoder = ThreadPoolExecutor(1, "decoder")
        self._order = Locks()
        self._under_way = 0

    async def answer(
        self,
        request: messages.Request,
        *,
        streamed: bool,
        connection: Hashable = None,
        sender: str | None = None,
        author: str | None = None,
    ) -> Struct:
        if isinstance(request, messages.Status):
            return await self._context.supervisor.status()
        self._under_way += 1
        try:
            decoding = self._decode(request)
            # The next request wakes only once this one's handler has queued its first job.
            async with self._order[connection, request.hand]:
                arrival = Arrival(streamed, sender, author, *(await decoding if decoding else ()))
                if isinstance(request, messages.Streamed) and request.target:
                    # Reads of one page's lines mostly come together.
                    page = isinstance(request, messages.Read) and request.prefix is None
                    await self._context.provide(request.hand, request.target, page=page)
            self._context.supervisor.check_in_place(request.hand)
            if isinstance(request, messages.AboutReads):
                return await reads.answer(self._context, request, arrival)
            if isinstance(request, messages.AboutLabels):
                return await labels.answer(self._context, request, arrival)
            if isinstance(request, messages.AboutDocuments):
                return await documents.answer(self._context, request, arrival)
            if isinstance(request, messages.AboutHands):
                return await hands.answer(self._context, request, arrival)
            return await transfers.answer(self._context, request)
        finally:
            self._under_way -= 1

    def _decode(self, request: messages.Request) -> asyncio.Future[_Decoded] | None:
        if not isinstance(request, messages.Streamed) or request.image is None:
            return None
        has_room = isinstance(request, messages.Read) and self._under_way <= DECODED_READS
        return asyncio.wrap_future(self._decoder.submit(_identify, request.image, has_room))


def _identify(data: bytes, with_pixels: bool) -> _Decoded:
    grey = images.pixels(data)
    is_kept = with_pixels and grey.size <= SMALL_PIXELS
    return digest(grey), Pixels(grey.shape[1], grey.tobytes()) if is_kept else None
