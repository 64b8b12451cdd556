"""A hand's pages as one file, on its way to the browser."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import msgspec
from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from copista.clients.client import Client
from copista.clients.desk.notes import Notes
from copista.clients.formats.volume import VolumeFormat
from copista.clients.workflows.export import export_pages
from copista.clients.workflows.outputs import OutputFolder, Written
from copista.clients.workflows.stored import stored_pages
from copista.proto.errors import Refused


class Volumes:
    """A volume is made first and fetched afterwards, so that the page can name what it lacks."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._made: dict[str, Path] = {}

    def make(self, client: Client, wanted: str) -> dict[str, Any]:
        format, folder = (
            msgspec.convert(wanted, VolumeFormat),
            Path(tempfile.mkdtemp(dir=self._scratch)),
        )
        written, notes = Written(client.folder.path), Notes(folder)
        files = export_pages(
            client, stored_pages(client), format, OutputFolder(folder), written, notes
        )
        (self._made[folder.name],) = files
        return {"volume": folder.name, "problems": notes.problems}

    def hand_over(self, volume: str) -> FileResponse:
        if not (path := self._made.pop(volume, None)):
            raise Refused("not_found", "that file was fetched already; download it anew")
        removal = BackgroundTask(shutil.rmtree, path.parent)
        return FileResponse(path, filename=path.name, background=removal)
