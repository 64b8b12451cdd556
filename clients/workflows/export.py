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
from copista.clients.formats.writing import SUFFIXES, with_image, write_page
from copista.clients.inputs.files import File
from copista.clients.inputs.source import Source
from copista.clients.workflows.outputs import OutputFolder, Written
from copista.clients.workflows.report import Report
from copista.clients.workflows.stored import StoredPage
from copista.proto.replies import Summary

Item = TypeVar("Item")


def export_pages(
    client: Client,
    pages: dict[str, Summary],
    format: AnyFormat,
    outputs: OutputFolder,
    written: Written,
    report: Report,
) -> Iterator[Path]:
    """Write a hand's stored pages, which are given by name. Yields the files of text."""

    def fetch(name: str) -> StoredPage:
        return StoredPage.fetch(client, pages[name].document, name, pages[name].name)

    if is_volume(format):
        whole = Volume(outputs, client.hand, format, written)
        whole.write(list(pages), lambda name: fetch(name).in_volume(written), report)
        yield whole.path
        return
    numbers = {page.place: number for number, page in enumerate(client.documents(), 1)}
    for name in report.progress(list(pages), "Writing"):
        try:
            yield _save(fetch(name), numbers.get(pages[name].place), format, outputs, written)
        except BadFile as problem:
            report.add(problem)


def _save(
    page: StoredPage, number: int | None, format: Format, outputs: OutputFolder, written: Written
) -> Path:
    data, name = page.write(format, written).data, page.stem + SUFFIXES[format]
    if format != "txt":  # With its scan, XML can be taught anywhere.
        outputs.write(page.image_name, page.image)
        data = with_image(data, page.image_name, number)
    outputs.write(name, data)
    return outputs.path / name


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
        page = source.page(self.written)
        assert page
        output = write_page(source, page, "page", written=self.written, version=PAGE_VERSION)
        self.written.add(output.fingerprints)
        return VolumePage(source.stem, source.image_name, source.image(), output.page, output.data)
