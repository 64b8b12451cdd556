"""The files that a run writes for each page, which tell a second run what is left to do."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from copista.clients.formats.errors import BadFile
from copista.clients.formats.volume import PAGE_VERSION, AnyFormat, VolumePage, is_volume
from copista.clients.formats.writing import Origin, suffixes, write_page
from copista.clients.inputs.scans import DRAWING
from copista.clients.inputs.source import Source
from copista.clients.workflows.outputs import OutputFolder
from copista.clients.workflows.transcribe.job import Reading
from copista.clients.workflows.trust import Evidence
from copista.clients.workflows.written import Written

DRAFT = ".page"


@dataclass(frozen=True)
class Done:
    source: Source
    outputs: list[Path]
    confidence: float | None
    evidence: Evidence
    earlier: bool = False
    """Whether an earlier run made the outputs."""


class PageFiles:
    """A page that goes into a volume waits in a hidden folder until that is written."""

    def __init__(
        self,
        outputs: OutputFolder,
        formats: Sequence[AnyFormat],
        title: str,
        sources: Sequence[Source],
        written: Written,
        *,
        draw: bool,
    ) -> None:
        self._outputs, self._suffixes, self._written, self._draw = (
            outputs,
            suffixes(formats),
            written,
            draw,
        )
        self._drafts = OutputFolder(outputs.path / f".{title}.pages")
        self._is_drafting = any(map(is_volume, formats))
        # Only a text output can be a .txt, and `transcribe` reads none.
        paths = (path for source in sources for path in source.paths)
        self._inputs = {path.resolve() for path in paths if path.suffix.lower() != ".txt"}

    def check_not_input(self, name: str) -> None:
        if (path := self._outputs.path / name).resolve() in self._inputs:
            raise BadFile(f"{path}: an input is never overwritten; name another --out")

    def earlier(self, source: Source, recipe: str) -> Done | None:
        """The page's outcome, if all its files are up to date. Raises if one is in the way."""
        names = [source.within(source.stem) + suffix for suffix in self._suffixes.values()]
        names += [source.within(source.image_name)] * self._needs_image(source)
        names += [source.within(source.stem) + DRAWING] * self._draw
        for name in names:
            self.check_not_input(name)
        entries = [self._outputs.present(name) for name in names]
        if self._is_drafting:
            entries.insert(0, self._drafts.present(source.within(source.stem) + DRAFT))
        text = entries[0]
        if text and text.evidence and all(entry and entry.recipe == recipe for entry in entries):
            return Done(source, self._paths(source), text.confidence, text.evidence, earlier=True)
        return None

    def write(self, source: Source, origin: Origin, reading: Reading, recipe: str) -> Done:
        stem, about = source.within(source.stem), (recipe, reading.confidence, reading.evidence)
        if self._needs_image(source):
            self._outputs.write(source.within(source.image_name), source.image(), recipe)
        if reading.drawing:
            self._outputs.write(stem + DRAWING, reading.drawing, recipe)
        for format, suffix in self._suffixes.items():
            output = write_page(origin, reading.page, format)
            self._written.add(reading.document, output.fingerprints)
            self._outputs.write(stem + suffix, output.data, *about)
        if self._is_drafting:
            output = write_page(origin, reading.page, "page", version=PAGE_VERSION)
            self._written.add(reading.document, output.fingerprints)
            language, number = reading.evidence.language, source.scan.number
            page = VolumePage(
                "", "", b"", output.page, output.data, language, number, output.fingerprints
            )
            self._drafts.write(stem + DRAFT, msgspec.msgpack.encode(page), *about)
        return Done(source, self._paths(source), reading.confidence, reading.evidence)

    def in_volume(self, source: Source, *, with_image: bool) -> VolumePage:
        stem = source.within(source.stem)
        page = msgspec.msgpack.decode(
            (self._drafts.path / (stem + DRAFT)).read_bytes(), type=VolumePage
        )
        image = source.image() if with_image else b""
        name = stem.encode(errors="replace").decode()
        return replace(page, stem=name, image_name=source.image_name, image=image)

    def drop_drafts(self) -> None:
        shutil.rmtree(self._drafts.path, ignore_errors=True)

    def _paths(self, source: Source) -> list[Path]:
        stem = source.within(source.stem)
        return [self._outputs.path / (stem + suffix) for suffix in self._suffixes.values()]

    def _needs_image(self, source: Source) -> bool:
        """XML must name an image, and a page of a PDF or TIFF has no file of its own."""
        return source.embedded and bool(self._suffixes.keys() - {"txt"})
