"""The files of checkpoints, scans, models and backups on their way in or out. These calls block."""

import asyncio
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from copista.daemon.journal.hands import checkpoint_file
from copista.daemon.journal.storage import model_files
from copista.daemon.journal.storage.entries import Manifest
from copista.daemon.journal.storage.opening import read_journal
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Backup, Document, Download, Export, Model, Stage, Upload
from copista.proto.replies import Chunk, Received

ABANDONED_SECONDS = 3_600
"""A transfer that nobody has touched for this long is dropped when another starts."""

_KINDS = {"upload": ("checkpoint", limits.CHECKPOINT_BYTES), "stage": ("scan", limits.SCAN_BYTES)}


class Spool:
    def __init__(self, folder: Path) -> None:
        self.lock = asyncio.Lock()
        """Held for each chunk."""
        self._folder = folder
        self._path = folder / "transfers"
        shutil.rmtree(self._path, ignore_errors=True)
        self._path.mkdir(exist_ok=True)

    def send(self, download: Download, seq: int, manifest: Manifest) -> Chunk:
        path = self._path / f"out-{seq}"
        if not path.exists():
            self._drop_abandoned()
            checkpoint_file.pack(self._folder, download.hand, manifest, path)
        return _chunk(path, download.offset)

    def send_backup(self, backup: Backup) -> Chunk:
        path = self._path / f"backup-{model_files.file_name(backup.name)}"
        if backup.offset == 0:
            self._drop_abandoned()
            path.unlink(missing_ok=True)
            try:
                _copy_journal(self._folder, path)
            except sqlite3.Error as error:
                path.unlink(missing_ok=True)
                raise Refused(
                    "storage", f"cannot copy the journal ({error}); check the disk"
                ) from None
        elif not path.exists():
            raise Refused("conflict", "that backup is no longer held; start again from offset 0")
        return _chunk(path, backup.offset)

    def model_file(self, model: Model | Export) -> Path:
        """Where a hand's worker writes the model that `send_model` then sends."""
        return self._path / f"model-{model_files.file_name(model.type, model.hand, model.name)}"

    def send_model(self, model: Model | Export) -> Chunk:
        if not (path := self.model_file(model)).exists():
            raise Refused("conflict", "that model is no longer held; start again from offset 0")
        path.touch()
        self._drop_abandoned()
        return _chunk(path, model.offset)

    def receive(self, upload: Upload | Stage) -> Path | None:
        """Take a chunk. Returns the file once it is whole, for the caller to delete."""
        what, limit = _KINDS[upload.type]
        if upload.size > limit:
            raise Refused("too_large", f"a {what} may have {limit:,} bytes")
        end = upload.offset + len(upload.data)
        if end > upload.size:
            raise Refused("invalid", "`data` runs past `size`")
        path = self._path / f"{what}-{model_files.file_name(upload.hand, upload.name)}"
        self._drop_abandoned()
        if upload.offset > (path.stat().st_size if path.exists() else 0):
            raise Refused("conflict", "an earlier chunk is missing; upload again from offset 0")
        with path.open("ab") as file:
            file.truncate(upload.offset)
            file.write(upload.data)
        return path if end == upload.size else None

    def stage(self, stage: Stage) -> Received:
        """Take a chunk of a scan. The whole of one waits for its `document`."""
        end = stage.offset + len(stage.data)
        whole = self._staged(stage.hand, stage.name)
        if not stage.offset:
            whole.unlink(missing_ok=True)
        if not whole.exists() and (path := self.receive(stage)):
            path.replace(whole)
        return Received(end)

    def staged(self, page: Document) -> bytes:
        assert page.staged
        try:
            return self._staged(page.hand, page.staged).read_bytes()
        except FileNotFoundError:
            raise Refused(
                "not_found", f"no whole scan is staged as {page.staged!r}; send it again"
            ) from None

    def unstage(self, page: Document) -> None:
        if page.staged:
            self._staged(page.hand, page.staged).unlink(missing_ok=True)

    def _staged(self, hand: str, name: str) -> Path:
        return self._path / f"staged-{model_files.file_name(hand, name)}"

    def _drop_abandoned(self) -> None:
        for path in self._path.iterdir():
            with suppress(FileNotFoundError):  # A worker may have just renamed its draft.
                if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    path.unlink()


def _copy_journal(folder: Path, path: Path) -> None:
    """Copy the journal as it is at one moment, while writes go on, and none of its free space."""
    with closing(read_journal(folder)) as db:
        db.execute("VACUUM INTO CAST(? AS TEXT)", (bytes(path),))
    with closing(sqlite3.connect(path)) as copy, copy:  # No model goes with it.
        copy.execute("UPDATE hands SET learner = NULL")


def _chunk(path: Path, offset: int) -> Chunk:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(min(offset, size))
        data = file.read(limits.CHUNK_BYTES)
    if offset + len(data) >= size:
        path.unlink()
    else:
        path.touch()
    return Chunk(data, size)
