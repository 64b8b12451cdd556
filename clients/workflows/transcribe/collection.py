"""Turning pages into output files, so that a second run does only what is left to do."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Format
from copista.clients.formats.writing import SUFFIXES, Origin, write_page
from copista.clients.inputs.files import MAX_TEXT_BYTES, Remark
from copista.clients.inputs.scans import DRAWING
from copista.clients.inputs.source import Source
from copista.clients.workflows.outputs import OutputFolder, digest
from copista.clients.workflows.transcribe.held import Held
from copista.clients.workflows.transcribe.job import Job, Reading, Unworkable
from copista.clients.workflows.transcribe.workers import Workers
from copista.clients.workflows.trust import Evidence
from copista.clients.workflows.written import Written

PAGES_PER_WORKER = 2
"""How many pages are under way for each worker: enough that none waits, and few to hold."""
GLANCE_SECONDS = 1.0
"""While no page is finished, the workers are counted this often."""
PATIENCE_SECONDS = 60.0
"""How long a cluster that has lost every worker is given to start one again."""


@dataclass(frozen=True)
class Done:
    source: Source
    output: Path
    confidence: float | None
    evidence: Evidence
    earlier: bool = False
    """Whether an earlier run made the output."""


class _Watch:
    """Tells of a cluster that has no workers, since its pages would wait in silence."""

    def __init__(self, workers: Workers, remark: Remark) -> None:
        self._workers, self._remark = workers, remark
        self._last_seen = time.monotonic() if workers.count() else None
        self._told = False

    def count(self) -> int:
        """How many workers to keep busy, which is at least one."""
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
    def __init__(
        self,
        sources: Sequence[Source],
        out: Path,
        format: Format,
        job: Job,
        written: Written,
        held: Held,
    ) -> None:
        self._sources, self._format, self._job, self._written = sources, format, job, written
        self._outputs, self._held = OutputFolder(out), held
        options = repr((version("copista"), format, replace(job, model=b"", draw=False)))
        self._recipe = digest(job.model, options.encode()).encode()
        # Only a text output can be a .txt, and `transcribe` reads none.
        self._inputs = {
            path.resolve()
            for source in sources
            for path in source.paths
            if path.suffix.lower() != ".txt"
        }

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
                if done := self._earlier(source, recipe):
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

    def _earlier(self, source: Source, recipe: str) -> Done | None:
        """The page's outcome, if all its files are up to date. Raises if one is in the way."""
        names = [source.stem + SUFFIXES[self._format]]
        names += [source.image_name] if self._needs_image(source) else []
        names += [source.stem + DRAWING] if self._job.draw else []
        paths = [self._outputs.path / name for name in names]
        for path in paths:
            if path.resolve() in self._inputs:
                raise BadFile(f"{path}: an input is never overwritten; name another --out")
        entries = [self._outputs.present(name) for name in names]
        text = entries[0]
        if text and text.evidence and all(entry and entry.recipe == recipe for entry in entries):
            return Done(source, paths[0], text.confidence, text.evidence, earlier=True)
        return None

    def _finish(self, future: Future[Reading], source: Source, origin: Origin, recipe: str) -> Done:
        try:
            reading = future.result()
        except (Unworkable, BrokenExecutor):
            raise  # Every other page would fail in the same way.
        except MemoryError:
            raise BadFile(f"{source.name}: out of memory; resume with fewer --workers") from None
        except Exception as error:  # One page must not end a run of thousands.
            raise BadFile(f"{source.name}: {str(error) or type(error).__name__}") from error
        output = write_page(origin, reading.page, self._format)
        self._written.add(reading.document, output.fingerprints)
        if self._needs_image(source):
            self._outputs.write(source.image_name, source.image(), recipe)
        if reading.drawing:
            self._outputs.write(source.stem + DRAWING, reading.drawing, recipe)
        name = source.stem + SUFFIXES[self._format]
        self._outputs.write(name, output.data, recipe, reading.confidence, reading.evidence)
        return Done(source, self._outputs.path / name, reading.confidence, reading.evidence)

    def _needs_image(self, source: Source) -> bool:
        """XML must name an image, and a page of a PDF or TIFF has no file of its own."""
        return source.embedded and self._format != "txt"
