"""Checkpoint files on their way in or out, in chunks. These calls block."""

import shutil
from pathlib import Path

from copista.daemon import models, portable
from copista.daemon.journal.steps import Manifest
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Download, Upload
from copista.proto.replies import Chunk


class Transfers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spool = folder / "transfers"
        shutil.rmtree(self._spool, ignore_errors=True)
        self._spool.mkdir(exist_ok=True)

    def send(self, download: Download, seq: int, manifest: Manifest) -> Chunk:
        path = self._spool / f"out-{seq}"
        if not path.exists():
            portable.pack(self._folder, manifest, path)
        size = path.stat().st_size
        with path.open("rb") as file:
            file.seek(min(download.offset, size))
            data = file.read(limits.CHUNK_BYTES)
        if download.offset + len(data) >= size:
            path.unlink()
        return Chunk(data, size)

    def receive(self, upload: Upload) -> Path | None:
        """Take a chunk. Returns the file once it is whole, for the caller to delete."""
        if upload.size > limits.CHECKPOINT_BYTES:
            raise Refused("too_large", f"a checkpoint may have {limits.CHECKPOINT_BYTES:,} bytes")
        end = upload.offset + len(upload.data)
        if end > upload.size:
            raise Refused("invalid", "`data` runs past `size`")
        path = self._spool / f"in-{models.file_name(upload.hand, upload.name)}"
        if upload.offset > (path.stat().st_size if path.exists() else 0):
            raise Refused("conflict", "an earlier chunk is missing; upload again from offset 0")
        with path.open("ab") as file:
            file.truncate(upload.offset)
            file.write(upload.data)
        return path if end == upload.size else None
