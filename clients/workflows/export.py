"""A hand's stored pages as files in a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Format
from copista.clients.formats.volume import PAGE_VERSION, AnyFormat, VolumePage
from copista.clients.formats.writing import Output, suffixes, with_image, write_page
from copista.clients.workflows.outputs import OutputFolder
from copista.clients.workflows.report import Report
from copista.clients.workflows.stored import StoredPage, stored_pages
from copista.clients.workflows.volumes import plan_volumes, write_volume
from copista.clients.workflows.written import Written


class Export:
    """The pages that match one of `patterns`, or else all."""

    def __init__(self, client: Client, report: Report, patterns: Sequence[str] = ()) -> None:
        self._client, self._report, self._patterns = client, report, sorted(patterns)
        self._written = Written(lambda: client)
        self._damage: set[str] = set()
        self.pages = stored_pages(client, patterns)

    def write(
        self, outputs: OutputFolder, formats: Sequence[AnyFormat], *, each_folder: bool = False
    ) -> Iterator[Path]:
        """Yields the files of text."""
        volumes = plan_volumes(
            outputs,
            dict.fromkeys(self.pages),
            formats,
            title=self._client.hand,
            item=lambda names: self._item(names, each_folder),
            each_folder=each_folder,
        )
        if own := suffixes(formats):
            numbers = {page.place: n for n, page in enumerate(self._client.documents(), 1)}
            for name in self._report.progress(list(self.pages), "Writing"):
                try:
                    yield from self._save(outputs, name, own, numbers.get(self.pages[name].place))
                except BadFile as problem:
                    self._report.add(problem)
        for volume in volumes:
            if write_volume(outputs, volume, self._in_volume, self._written, self._report):
                yield outputs.path / volume.file

    def page_file(self, name: str, format: Format) -> bytes:
        return self._output(self._fetch(name), format).data

    def _item(self, names: list[str], each_folder: bool) -> object:
        """A volume that is named after a folder may be any hand's."""
        in_folder = each_folder and "/" in names[0]
        return (self._client.hand, self._patterns) if in_folder else self._patterns

    def _save(
        self, outputs: OutputFolder, name: str, own: dict[Format, str], number: int | None
    ) -> Iterator[Path]:
        stored = self._fetch(name)
        if set(own) != {"txt"}:  # With its scan, XML can be taught anywhere.
            outputs.write(name + Path(stored.image_name).suffix, stored.image)
        for format, suffix in own.items():
            data = self._output(stored, format).data
            outputs.write(
                name + suffix,
                data if format == "txt" else with_image(data, stored.image_name, number),
            )
            yield outputs.path / (name + suffix)

    def _in_volume(self, name: str) -> VolumePage:
        output = self._output(stored := self._fetch(name), "page", PAGE_VERSION)
        page = name, stored.image_name, stored.image, output.page, output.data
        return VolumePage(*page, self.pages[name].language, fingerprints=output.fingerprints)

    def _fetch(self, name: str) -> StoredPage:
        page = self.pages[name]
        stored = StoredPage.fetch(self._client, self._written, page.document, name, page.name)
        for problem in stored.damage():
            if problem not in self._damage:
                self._damage.add(problem)
                self._report.add(problem)
        return stored

    def _output(self, stored: StoredPage, format: Format, version: str = "") -> Output:
        output = write_page(stored, stored.page(), format, version=version)
        self._written.add(stored.layout.document, output.fingerprints)
        return output
