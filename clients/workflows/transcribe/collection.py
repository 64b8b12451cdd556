"""Passing pages to the workers, and their readings to the files."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from importlib.metadata import version

from copista.clients.formats.errors import BadFile
from copista.clients.formats.writing import Origin
from copista.clients.inputs.files import MAX_TEXT_BYTES, Remark
from copista.clients.inputs.source import Source
from copista.clients.workflows.outputs import digest
from copista.clients.workflows.transcribe.files import Done, PageFiles
from copista.clients.workflows.transcribe.held import Held
from copista.clients.workflows.transcribe.job import Job, Reading, Unworkable
from copista.clients.workflows.transcribe.workers import Workers

PAGES_PER_WORKER = 2
"""How many pages are under way for each worker: enough that none waits, and few to hold."""
GLANCE_SECONDS = 1.0
"""While no page is finished, the workers are counted this often."""
PATIENCE_SECONDS = 60.0
"""How long a cluster that has lost every worker is given to start one again."""


class _Watch:
    """Tells why pages wait: the learner is being compiled, or a cluster has no workers."""

    def __init__(self, workers: Workers, remark: Remark) -> None:
        self._workers, self._remark = workers, remark
        self._last_seen = time.monotonic() if workers.count() else None
        self._told = self._told_of_compiling = False

    def count(self) -> int:
        """How many workers to keep busy, which is at least one."""
        if not self._told_of_compiling and self._workers.have_compiled():
            self._told_of_compiling = True
            self._remark("Compiling the learner for this machine. Later runs start at once.")
        if count := self._workers.count():
            self._last_seen, self._told = time.monotonic(), False
            return count
        if not self._told:
            self._told = True
            cause = "has no worker yet" if self._last_seen is None else "has lost every worker"
            self._remark(f"The cluster {cause}; waiting for one to join.")
        if self._last_seen is not None and time.monotonic() > self._last_seen + PATIENCE_SECONDS:
            raise Unworkable(
                "every worker of the cluster has died; start some, and run this again to resume"
            )
        return 1


class Collection:
    def __init__(self, sources: Sequence[Source], files: PageFiles, job: Job, held: Held) -> None:
        self._sources, self._files, self._held = sources, files, held
        options = repr((version("copista"), replace(job, model=b"", draw=False)))
        self._recipe = digest(job.model, options.encode()).encode()

    def transcribe(self, workers: Workers, remark: Remark) -> Iterator[Done | BadFile]:
        """One outcome for each page, in the order in which they finish."""
        running: dict[Future[Reading], tuple[Source, Origin, str]] = {}
        watch = _Watch(workers, remark)

        def finish_some() -> Iterator[Done | BadFile]:
            for future in wait(running, GLANCE_SECONDS, FIRST_COMPLETED).done:
                try:
                    yield self._finish(future, *running.pop(future))
                except BadFile as problem:
                    yield problem

        for source in self._sources:
            try:
                image = source.image()
                xml = source.xml.read(MAX_TEXT_BYTES) if source.xml else b""
                stored = self._held.find(source, image)
                page = self._held.page(stored) if stored else None
                recipe = digest(self._recipe, image, xml, repr(page).encode())
                if done := self._files.earlier(source, recipe):
                    yield done
                    continue
                if not stored and (given := source.page()) and any(given.lines):
                    page = given
                running[workers.submit(image, page)] = source, stored or source, recipe
            except BadFile as problem:
                yield problem
            while len(running) >= PAGES_PER_WORKER * watch.count():
                yield from finish_some()
        while running and watch.count():
            yield from finish_some()

    def _finish(self, future: Future[Reading], source: Source, origin: Origin, recipe: str) -> Done:
        try:
            reading = future.result()
        except (Unworkable, BrokenExecutor):
            raise  # Every other page would fail in the same way.
        except MemoryError:
            raise BadFile(f"{source.name}: out of memory; resume with fewer --workers") from None
        except Exception as error:  # One page must not end a run of thousands.
            raise BadFile(f"{source.name}: {str(error) or type(error).__name__}") from error
        return self._files.write(source, origin, reading, recipe)
