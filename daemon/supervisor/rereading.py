"""Reading unconfirmed words and lines again, as the model gets better."""

import asyncio
import logging
import sqlite3
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from itertools import dropwhile, islice

from copista.daemon.journal.hands import surveys
from copista.daemon.journal.pages import documents
from copista.daemon.journal.reading import sketches, staleness
from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.journal.text import lookup, regions
from copista.daemon.supervisor.locks import Locks
from copista.daemon.supervisor.processes import Worker, run_apart
from copista.daemon.supervisor.recorder import Publish
from copista.daemon.worker.pages import cut_again, survey_stored, uncovered_stored
from copista.daemon.worker.sketching import sketch_stored
from copista.proto import system
from copista.proto.errors import Refused

OPEN_PAGES = 4
"""How many of the pages that were last fetched count as open."""
NEXT_LINES = 4
"""How many unconfirmed lines, from a corrected one on, are read again with no pause."""

log = logging.getLogger(__name__)
_cutting = Locks()


async def provide_crop(
    journal: Committer, hand: str, id: str, *, page: bool, room: asyncio.Semaphore | None = None
) -> None:
    """Have a target's image at hand. With `page`, also its neighbours' and their page's survey.

    The journal stores no image of a region until it has a label. Those who need the same page share
    one cutting of it, which waits for `room`.
    """
    if not (document := await journal.run(_cold_page, hand, id, page)):
        return
    async with _cutting[hand, document], room or nullcontext():
        if missing := await journal.run(lookup.uncut, hand, id, page):
            crops = await run_apart(cut_again, journal.folder, hand, missing)
            await journal.run(images.cache, crops)
        if page and (unsurveyed := await journal.run(surveys.unsurveyed, hand, id)):
            await _survey(journal, hand, unsurveyed)


def _cold_page(db: sqlite3.Connection, hand: str, id: str, page: bool) -> str | None:
    """A target's document, if `provide_crop` has work to do on it."""
    if missing := lookup.uncut(db, hand, id, page=False):
        return missing[0].document
    return surveys.unsurveyed(db, hand, id) if page else None


async def _survey(journal: Committer, hand: str, document: str) -> bool:
    """Returns whether the page could be surveyed. If not, its lines are read as if it were none."""
    try:
        outlines = await journal.run(documents.outlines, hand, document)
        survey = await run_apart(survey_stored, journal.folder, hand, document, *outlines)
        await journal.run(documents.note_survey, hand, document, outlines, survey)
    except Refused:
        return False
    return True


def next_lines(db: sqlite3.Connection, hand: str, id: str) -> list[str]:
    """The lines that a person comes to after correcting `id`. Its own is first, if unfinished."""
    if not (region := lookup.region_of(db, hand, id)):
        return []
    own = regions.line_of(db, hand, region).id
    blocks = regions.children(db, hand, region.document)
    lines = (line for block in blocks for line in regions.children(db, hand, block.id))
    unconfirmed = (
        each.id
        for each in dropwhile(lambda each: each.id != own, lines)
        if (line := lookup.of_region(each)) and lookup.label(db, hand, line) is None
    )
    return list(islice(unconfirmed, NEXT_LINES))


class Rereader:
    """It reads one line at a time on each core that it uses, so other work waits for one at most.

    Pages that nobody is looking at get one core.
    """

    def __init__(self, hand: str, journal: Committer, publish: Publish) -> None:
        self._hand = hand
        self._journal = journal
        self._publish = publish
        self.refitted = False
        """Whether a refit has changed the model since the readings were last marked as stale."""
        self._open: deque[str] = deque(maxlen=OPEN_PAGES)
        self._unsurveyable: set[str] = set()
        self._news = asyncio.Event()
        self._corrections: asyncio.Queue[str] = asyncio.Queue(1)
        """The target of the latest correction, until its next lines are taken up."""

    def wake(self) -> None:
        self._news.set()

    def open(self, document: str) -> None:
        """Keep a page up to date, since someone is looking at it."""
        if document not in self._open:
            self._open.appendleft(document)
            self.wake()

    def note_correction(self, target: str) -> None:
        if self._corrections.full():
            self._corrections.get_nowait()
        self._corrections.put_nowait(target)

    async def follow(self, worker: Worker, caught_up: Callable[[], Awaitable[int]]) -> None:
        """Read the lines after each correction, once `caught_up` says that it is learned."""
        while True:
            target = await self._corrections.get()
            with suppress(Refused, sqlite3.Error):  # `run` comes to the same lines, and warns.
                ids = await self._find(next_lines, target)
                await self._provide(ids)  # While the label is being learned.
                for start in range(0, len(ids), size := system.cores()):
                    learned = await caught_up()
                    if self._corrections.full():
                        break
                    await asyncio.shield(self._reread(worker, ids[start : start + size], learned))

    async def run(self, worker: Worker, lull: Callable[[], Awaitable[int]]) -> None:
        """Use a worker's idle time. `lull` waits for some, and returns the last entry learned."""
        while True:
            learned = await lull()
            self._news.clear()
            try:
                due = await self._due(learned)
                ids = await self._find(staleness.in_use, list(self._open), due.strictly)
                enough = None if ids or due.loosely == due.strictly else due.loosely
                size = system.cores() if ids else 1
                ids = ids or await self._find(staleness.anywhere, due.loosely)
                for start in range(0, len(ids), size):
                    if await lull() != learned or self._news.is_set():
                        break
                    some = ids[start : start + size]
                    # If the worker ends, a revision is still published, or a fatal image skipped.
                    await asyncio.shield(self._reread(worker, some, learned, enough))
                if await self._measure_one() or (not ids and await self._survey_one()):
                    continue
                if await self._sketch_some():
                    continue
            except (Refused, sqlite3.Error) as error:
                log.warning("Hand %r stops re-reading until its next entry: %s", self._hand, error)
                ids = []
            if not ids:
                await self._news.wait()

    async def catch_up(self, worker: Worker, learned: int, document: str | None) -> None:
        """Read at once a page's stale lines, or else all that was never read, and index it."""
        before = (await self._due(learned)).strictly
        stale = partial(self._find, staleness.on_page, document, before)
        unread = partial(self._find, staleness.unread, before)
        while worker.is_open and (ids := await (stale if document else unread)()):
            for start in range(0, len(ids), size := system.cores()):
                await self._reread(worker, ids[start : start + size], learned)
        with suppress(Refused):  # A search needs no sketches, but is slower without them.
            while not document and await self._sketch_some():
                pass

    async def _sketch_some(self) -> bool:
        """Add pages to the search index. Returns whether any were due."""
        if due := await self._find(sketches.due):
            keys = await self._journal.run(sketches.claim, self._hand, due)
            made = await run_apart(sketch_stored, self._journal.folder, keys)
            await self._journal.run(sketches.store, made)
        return bool(due)

    async def _survey_one(self) -> bool:
        """Returns whether there was a page to survey. One that fails is not tried again."""
        lacking = set(await self._find(surveys.lacking)) - self._unsurveyable
        if lacking and not await _survey(self._journal, self._hand, document := min(lacking)):
            self._unsurveyable.add(document)
        return bool(lacking)

    async def _measure_one(self) -> bool:
        """Measure the writing that lies in no line of a page whose lines have changed."""
        for document in await self._find(documents.any_unmeasured):
            page, changed, share = (self._hand, document), None, None
            with suppress(Refused):  # A damaged page has no answer.
                changed, lines = await self._journal.query(documents.extents, *page)
                share = await run_apart(uncovered_stored, self._journal.folder, *page, lines)
            await self._journal.run(documents.note_uncovered, *page, changed, share)
            return True
        return False

    async def _due(self, learned: int) -> staleness.Due:
        if self.refitted:
            self.refitted = False
            await self._journal.run(staleness.outdate, self._hand)
        return await self._journal.run(staleness.due, self._hand, learned)

    async def _find(self, query: Callable[..., list[str]], *arguments: object) -> list[str]:
        return await self._journal.query(query, self._hand, *arguments)

    async def _reread(
        self, worker: Worker, ids: list[str], learned: int, enough: int | None = None
    ) -> None:
        await self._provide(ids)
        await asyncio.gather(*(self._revise(worker, id, learned, enough) for id in ids))

    async def _provide(self, ids: list[str]) -> None:
        for id in ids:
            with suppress(Refused):  # A damaged scan's lines are passed over.
                await provide_crop(self._journal, self._hand, id, page=True)

    async def _revise(self, worker: Worker, id: str, learned: int, enough: int | None) -> None:
        prepared = await self._journal.run(staleness.prepare, self._hand, id)
        if not worker.is_open:
            return
        report = await worker.read(*prepared) if prepared else None
        if not (report and report.transcription):
            await self._journal.run(staleness.pass_over, self._hand, id, learned)
            return
        revised = (self._hand, id, report.transcription, report.trace, enough)
        if event := await self._journal.run(staleness.revise, *revised):
            self._publish("revised", self._hand, **event)
