"""Which pages go into which one file, and writing those files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.formats.volume import (
    SUFFIXES,
    Add,
    AnyFormat,
    VolumeFormat,
    VolumePage,
    is_volume,
    open_volume,
)
from copista.clients.inputs.files import File
from copista.clients.inputs.naming import numbered
from copista.clients.workflows.outputs import OutputFolder, digest
from copista.clients.workflows.report import Report
from copista.clients.workflows.written import Written, document_id


@dataclass(frozen=True)
class Volume:
    file: str
    """Its name in the output folder."""
    format: VolumeFormat
    pages: list[str]
    item: str
    """A digest of what was asked for. A file is replaced only by a volume of the same item."""
    original: File | None = None
    """The PDF that it is a copy of, with text."""


def plan_volumes(
    outputs: OutputFolder,
    pages: Mapping[str, File | None],
    formats: Iterable[AnyFormat],
    *,
    title: str,
    item: Callable[[list[str]], object],
    each_folder: bool,
) -> list[Volume]:
    """`pages` has each page's name, and any PDF that it is from. Raises if a file is in the way.

    `item` says what was asked for, given the names of a volume's pages.
    """
    volumes: dict[str, Volume] = {}
    for format in filter(is_volume, formats):
        groups: dict[tuple[str, File | None], list[str]] = defaultdict(list)
        for page, pdf in pages.items():
            folder, slash, _ = page.rpartition("/")
            if pdf and format == "pdf":
                groups[folder + slash + pdf.place.stem, pdf].append(page)
            else:
                groups[folder if each_folder and folder else title, None].append(page)
        for (name, pdf), members in groups.items():
            asked = item(members)
            key = digest(ascii(asked).encode()) if asked else ""
            files = (stem + SUFFIXES[format] for stem in numbered(name))
            file = next(f for f in files if f not in volumes and _is_free(outputs, f, key))
            volumes[file] = Volume(file, format, members, key, pdf)
    return list(volumes.values())


def write_volume(
    outputs: OutputFolder,
    volume: Volume,
    load: Callable[[str], VolumePage],
    written: Written,
    report: Report,
) -> bool:
    """Write the pages, one at a time. One that fails is named, and the rest go on."""
    is_empty = True
    try:
        with outputs.drafting(volume.file, volume.item) as draft, _opened(draft, volume) as add:
            for name in report.progress(volume.pages, "Writing"):
                try:
                    page = load(name)
                    add(_for_zip(page, written) if volume.format == "zip" else page)
                    is_empty = False
                except BadFile as problem:
                    report.add(problem)
            if is_empty:
                raise BadFile(
                    f"{outputs.path / volume.file}: not written, since it would have no page"
                )
    except BadFile as problem:
        report.add(problem)
        return False
    return True


def _is_free(outputs: OutputFolder, file: str, item: str) -> bool:
    entry = outputs.present(file)
    return not entry or entry.recipe == item


def _opened(draft: Path, volume: Volume) -> AbstractContextManager[Add]:
    if not volume.original:
        title = volume.file.rpartition("/")[2].removesuffix(SUFFIXES[volume.format])
        return open_volume(draft, volume.format, title)
    from copista.clients.formats import pdf_overlay  # pikepdf is slow to import.

    return pdf_overlay.writer(draft, volume.original.content(), str(volume.original))


def _for_zip(page: VolumePage, written: Written) -> VolumePage:
    """A scan that has to be saved anew may get other pixels, which need the same record."""
    from copista.clients.formats.zip_writer import plain_scan

    if (scan := plain_scan(page.image, page.image_name)) != page.image:
        written.add(document_id(scan, page.image_name), page.fingerprints)
    return replace(page, image=scan)
