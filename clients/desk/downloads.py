"""One page, or the whole volume, as a file on its way to the browser."""

import shutil
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from copista.clients.client import Client
from copista.clients.desk.report import PageReport, Progress
from copista.clients.formats.model import Format
from copista.clients.formats.volume import VolumeFormat
from copista.clients.formats.writing import SUFFIXES
from copista.clients.workflows.export import Export
from copista.clients.workflows.outputs import OutputFolder
from copista.proto.errors import Refused


def page_file(client: Client, place: str, wanted: str) -> Response:
    """Under the name that it has in a download of the volume."""
    format, export = (
        msgspec.convert(wanted, Format),
        Export(client, PageReport(Path(), place, Progress())),
    )
    if not (stem := next((stem for stem, x in export.pages.items() if x.place == place), None)):
        raise Refused("not_found", "that page was removed")
    data = export.page_file(stem, format)
    name = quote(stem.replace("/", "_") + SUFFIXES[format], safe="")
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(data, media_type="application/octet-stream", headers=saved_as)


class Volumes:
    """A volume is made first and fetched afterwards, so that the page can name what it lacks."""

    def __init__(self, scratch: Path, progress: Progress) -> None:
        self._scratch, self._progress = scratch, progress
        self._made: dict[str, Path] = {}

    def make(self, client: Client, wanted: str, task: str) -> dict[str, Any]:
        format, folder = (
            msgspec.convert(wanted, VolumeFormat),
            Path(tempfile.mkdtemp(dir=self._scratch)),
        )
        report = PageReport(folder, task, self._progress)
        files = list(Export(client, report).write(OutputFolder(folder), [format]))
        if not files:
            raise Refused("invalid", "; ".join(report.problems) or "there are no pages yet")
        (self._made[folder.name],) = files
        return {"volume": folder.name, "problems": report.problems}

    def hand_over(self, volume: str) -> FileResponse:
        if not (path := self._made.pop(volume, None)):
            raise Refused("not_found", "that file was fetched already; download it anew")
        removal = BackgroundTask(shutil.rmtree, path.parent)
        return FileResponse(path, filename=path.name, background=removal)
