"""Pages as files in a folder: one for each, or one for them all."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from copista.clients.client import Client
from copista.clients.formats import volume
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Format
from copista.clients.formats.volume import (
    PAGE_VERSION,
    AnyFormat,
    VolumeFormat,
    VolumePage,
    is_volume,
)
from copista.clients.formats.writing import SUFFIXES, Output, with_image, write_page
from copista.clients.inputs.files import File
from copista.clients.inputs.source import Source
from copista.clients.workflows.outputs import OutputFolder
from copista.clients.workflows.report import Report
from copista.clients.workflows.stored import StoredPage
from copista.clients.workflows.written import Written, document_id
from copista.proto.replies import Summary

Item = TypeVar("Item")


def export_pages(
    client: Client,
    pages: dict[str, Summary],
    format: AnyFormat,
    outputs: OutputFolder,
    report: Report,
) -> Iterator[Path]:
    """Write a hand's stored pages, which are given by name. Yields the files of text."""
    written = Written(lambda: client)

    def write(name: str, format: Format, version: str = "") -> tuple[StoredPage, Output]:
        stored = StoredPage.fetch(client, written, pages[name].document, name, pages[name].name)
        output = write_page(stored, stored.page(), format, version=version)
        written.add(stored.layout.document, output.fingerprints)
        for problem in stored.damage():
            report.add(problem)
        return stored, output

    def in_volume(name: str) -> VolumePage:
        stored, output = write(name, "page", PAGE_VERSION)
        return VolumePage(
            name, stored.image_name, stored.image, output.page, output.data, pages[name].language
        )

    if is_volume(format):
        whole = Volume(outputs, client.hand, format, written)
        whole.write(list(pages), in_volume, report)
        yield whole.path
        return
    numbers = {page.place: number for number, page in enumerate(client.documents(), 1)}
    for name in report.progress(list(pages), "Writing"):
        try:
            stored, output = write(name, format)
            data = output.data
            if format != "txt":  # With its scan, XML can be taught anywhere.
                outputs.write(stored.image_name, stored.image)
                data = with_image(data, stored.image_name, numbers.get(pages[name].place))
            outputs.write(name + SUFFIXES[format], data)
            yield outputs.path / (name + SUFFIXES[format])
        except BadFile as problem:
            report.add(problem)


@dataclass(frozen=True)
class Volume:
    """The one file that some pages go into."""

    outputs: OutputFolder
    title: str
    format: VolumeFormat
    written: Written

    @property
    def path(self) -> Path:
        return self.outputs.path / (self.title + volume.SUFFIXES[self.format])

    @property
    def _drafts(self) -> Path:
        return self.path.with_name(f".{self.path.name}.pages")

    def write(self, pages: list[Item], load: Callable[[Item], VolumePage], report: Report) -> None:
        """Write the pages, one at a time. One that fails is named, and the rest go on."""
        is_empty = True
        with (
            self.outputs.drafting(self.path.name) as draft,
            volume.open_volume(draft, self.format, self.title) as add,
        ):
            for page in report.progress(pages, "Writing"):
                try:
                    add(load(page))
                    is_empty = False
                except BadFile as problem:
                    report.add(problem)
            if is_empty:
                raise BadFile(f"{self.path}: not written, since it would have no page")

    def prepare(self, sources: Iterable[Source]) -> Path:
        """The folder for a PAGE file of each source, from which a run that is cut off resumes."""
        if self.path.resolve() in {path.resolve() for source in sources for path in source.paths}:
            raise BadFile(f"{self.path}: an input is never overwritten; name another --out")
        self.outputs.present(self.path.name)  # Another's file is refused before any page is read.
        self._drafts.mkdir(exist_ok=True)
        return self._drafts

    def assemble(self, readings: Iterable[tuple[Source, Path]], report: Report) -> None:
        """Write sources with their PAGE files, which then go."""
        sources = [replace(source, xml=File(path)) for source, path in readings]
        self.write(sources, self._page, report)
        shutil.rmtree(self._drafts)

    def _page(self, source: Source) -> VolumePage:
        page = source.page()
        assert page
        output = write_page(source, page, "page", version=PAGE_VERSION)
        self.written.add(document_id(source.image(), source.name), output.fingerprints)
        return VolumePage(source.stem, source.image_name, source.image(), output.page, output.data)
