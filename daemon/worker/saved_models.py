"""Saving and loading a hand's models. No failure here loses a label."""

from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import BinaryIO

from copista.daemon.journal.storage import model_files
from copista.learner.errors import OtherVersion
from copista.learner.hand import Hand
from copista.proto.errors import Error
from copista.proto.files import whole_file

AUTOMATIC_MODELS = 2


def save(write: Callable[[BinaryIO], None], path: Path) -> Error | None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as draft, draft.open("wb") as file:
            write(file)
    except OSError as error:
        return Error(
            "storage",
            f"cannot save the model ({error.strerror or error}); check the disk. "
            "The journal still holds every label, and a model can be learned from it again",
        )
    return None


class SavedModels:
    def __init__(
        self, db: Connection, folder: Path, name: str, warn: Callable[[str], None]
    ) -> None:
        self._db = db
        self._folder = folder
        self._name = name
        self._warn = warn
        self._automatic = model_files.automatic_models(folder, name)

    def resume(self, reached: int) -> tuple[Hand, int]:
        """The newest sound model, and its last entry.

        One from beyond `reached` is passed over, since the outcomes in between are still owed.
        """
        for seq, path in self._newest_first():
            if seq <= reached:
                if hand := self._load(path, "an older checkpoint or the journal"):
                    return hand, seq
                path.unlink(missing_ok=True)
        return Hand(), 0

    def save_automatic(self, hand: Hand, seq: int) -> bool:
        if not (path := self._automatic_path(seq)):
            return False
        if error := save(hand.save, path):
            self._warn(error.message)
            return False
        kept = [path for _, path in self._newest_first()[:AUTOMATIC_MODELS]]
        for old in set(self._automatic.iterdir()).difference(kept):
            old.unlink(missing_ok=True)
        return True

    def load_named(self, model: str) -> Hand | None:
        return self._load(model_files.named_model(self._folder, model), "its labels")

    def _automatic_path(self, seq: int) -> Path | None:
        """The name holds the entry's fingerprint, so that another journal's model is not taken."""
        query = "SELECT fingerprint FROM entries WHERE hand = ? AND seq = ?"
        row = self._db.execute(query, (self._name, seq)).fetchone()
        return self._automatic / f"{seq:012}-{row[0].hex()[:16]}.npz" if row else None

    def _newest_first(self) -> list[tuple[int, Path]]:
        found = [(int(p.name[:12]), p) for p in self._automatic.glob(f"{'[0-9]' * 12}-*.npz")]
        return sorted((c for c in found if c[1] == self._automatic_path(c[0])), reverse=True)

    def _load(self, path: Path, fallback: str) -> Hand | None:
        try:
            return Hand.load(path, refit=False)
        except MemoryError:
            raise  # This says nothing about the file.
        except OtherVersion:
            return None  # After an upgrade, that is no fault.
        except Exception as error:  # Damage can surface as nearly any error.
            self._warn(f"cannot use checkpoint {path.name} ({error}); falling back to {fallback}")
            return None
