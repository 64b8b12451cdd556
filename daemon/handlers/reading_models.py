"""The last answer to a hand's `model`, kept so that asking again needs no worker.

The file lies among the hand's automatic checkpoints, and goes when the next of those is saved.
These calls block.
"""

import hashlib
import shutil
from contextlib import closing, suppress
from pathlib import Path

from copista.daemon.journal.storage import model_files
from copista.daemon.journal.storage.opening import read_journal
from copista.learner.version import VERSION
from copista.proto.files import whole_file


class ReadingModel:
    """A hand's settled model at the entry `seq`."""

    def __init__(self, folder: Path, hand: str, seq: int) -> None:
        with closing(read_journal(folder)) as db:
            query = "SELECT seq, fingerprint FROM entries WHERE hand = ? AND seq = ?"
            self._made_from = repr((VERSION, db.execute(query, (hand, seq)).fetchone()))
        self._place = model_files.automatic_models(folder, hand)

    def recall(self, file: Path) -> bool:
        """Copy it to `file`. Returns whether it was kept, and is sound."""
        with suppress(OSError):
            for kept in self._place.glob("reading-*"):
                if self._path(shutil.copyfile(kept, file)) == kept:
                    return True
        return False

    def keep(self, file: Path) -> None:
        """Failing costs only time. No folder is made here, as its hand may just have gone."""
        with suppress(OSError):
            for old in self._place.glob("reading-*"):
                old.unlink()
            with whole_file(self._path(file)) as draft:
                shutil.copyfile(file, draft)

    def _path(self, file: Path) -> Path:
        """The name covers the content too, so that damage shows."""
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        return self._place / f"reading-{model_files.file_name(self._made_from, digest)}"
