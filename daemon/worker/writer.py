"""The one thread that changes a hand's model, by following the journal."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection

import msgspec

from copista.daemon import models
from copista.daemon.journal import images, labels, states, steps
from copista.daemon.journal.schema import read_journal
from copista.daemon.rolling import Score
from copista.daemon.worker import link
from copista.learner.errors import BadImage, BadModel, Misfit, Unsupported
from copista.learner.hand import Hand
from copista.proto.errors import Error

SAVE_ENTRIES = 500
"""A restart replays at most this many entries."""
SAVE_IDLE_SECONDS = 30.0
AUTOMATIC_CHECKPOINTS = 2

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, folder: Path, name: str, report: Callable[[link.Report], None]) -> None:
        self.hand = Hand()
        self.learned = 0
        self._folder = folder
        self._name = name
        self._report = report
        self._automatic = models.automatic_checkpoints(folder, name)
        self._unsaved = 0
        self._goal = 0
        self._stopping = False
        self._news = threading.Event()

    def follow(self, seq: int) -> None:
        self._goal = seq
        self._news.set()

    def stop(self) -> None:
        self._stopping = True
        self._news.set()

    def run(self) -> None:
        db = read_journal(self._folder)
        self._resume(db)
        self._report(link.Loaded(self._model()))
        while not self._stopping:
            if self.learned < self._goal:
                self._apply_next(db)
                if self._unsaved >= SAVE_ENTRIES:
                    self._save(db)
            elif self._news.wait(SAVE_IDLE_SECONDS):
                self._news.clear()
            else:
                self._save(db)
        self._save(db)

    def _model(self) -> link.Model:
        return link.Model(self.learned, self.hand.classes, self.hand.support_vectors)

    def _apply_next(self, db: Connection) -> None:
        *entry, packed = db.execute(
            "SELECT seq, id, action, text, steps FROM entries WHERE hand = ? AND seq > ?"
            " ORDER BY seq LIMIT 1",
            (self._name, self.learned),
        ).fetchone()
        outcome = link.Outcome(*entry)
        for step in msgspec.msgpack.decode(packed, type=list[steps.Step]):
            match step:
                case steps.Learn():
                    outcome.score, outcome.error = _learn(db, self.hand, step)
                case steps.Forget():
                    self.hand.forget(*(image.hex() for image in step.images))
                case steps.SetLexicon():
                    self.hand.set_lexicon(step.name, states.load_words(db, step.key))
                case steps.Save():
                    self._write(models.named_model(self._folder, step.model))
                case steps.Become(manifest):
                    outcome.error = self._become(db, manifest)
        self.learned = outcome.seq
        self._unsaved += 1
        self._report(link.Applied(self._model(), outcome))

    def _become(self, db: Connection, manifest: steps.Manifest) -> Error | None:
        """Replace the model. The old one answers reads until the new one is whole."""
        if manifest.model and (hand := _load(models.named_model(self._folder, manifest.model))):
            self.hand = hand
            return None
        settings, error = states.check_settings(manifest.settings), None
        try:
            hand = Hand(settings)
        except Unsupported as unsupported:
            # Only the learner knows which languages it has here. The labels must count regardless.
            hand, error = (
                Hand(msgspec.structs.replace(settings, language=None)),
                explain(unsupported),
            )
        for name, key in manifest.lexicons.items():
            hand.set_lexicon(name, states.load_words(db, key))
        for key in {labels.load(db, key).image: key for key in manifest.labels}.values():
            _learn(db, hand, steps.Learn(key))
        self.hand = hand
        return error

    def _automatic_path(self, db: Connection, seq: int) -> Path | None:
        """The name holds the entry's fingerprint, so that another journal's model is not taken."""
        query = "SELECT fingerprint FROM entries WHERE hand = ? AND seq = ?"
        row = db.execute(query, (self._name, seq)).fetchone()
        return self._automatic / f"{seq:012}-{row[0].hex()[:16]}.npz" if row else None

    def _automatic_checkpoints(self, db: Connection) -> list[tuple[int, Path]]:
        """Newest first."""
        found = [(int(p.name[:12]), p) for p in self._automatic.glob(f"{'[0-9]' * 12}-*.npz")]
        return sorted((c for c in found if c[1] == self._automatic_path(db, c[0])), reverse=True)

    def _resume(self, db: Connection) -> None:
        for seq, path in self._automatic_checkpoints(db):
            if hand := _load(path):
                self.hand, self.learned = hand, seq
                return
            path.unlink(missing_ok=True)

    def _save(self, db: Connection) -> None:
        path = self._unsaved and self._automatic_path(db, self.learned)
        self._unsaved = 0
        if path and self._write(path):
            self._report(link.Saved(self._model()))
            kept = [path for _, path in self._automatic_checkpoints(db)[:AUTOMATIC_CHECKPOINTS]]
            for old in set(self._automatic.iterdir()).difference(kept):
                old.unlink(missing_ok=True)

    def _write(self, path: Path) -> bool:
        try:
            with models.whole_file(path) as file:
                self.hand.save(file)
        except OSError as error:
            log.warning("Cannot save %s (%s); the journal still holds every label", path, error)
            return False
        return True


def explain(error: Exception) -> Error:
    """Why the learner would not take an image."""
    if isinstance(error, Misfit | BadImage):
        return Error("invalid", str(error))
    if isinstance(error, Unsupported):
        return Error("unsupported", str(error))
    log.error("The learner failed", exc_info=error)
    return Error("unsupported", f"the learner failed on this ({error!r}); see the daemon's log")


def _learn(db: Connection, hand: Hand, step: steps.Learn) -> tuple[Score | None, Error | None]:
    label = labels.load(db, step.label)
    image = images.load(db, label.image)
    try:
        # An image has one label at a time, so its digest names the label on any machine.
        lesson = hand.learn(image, label.text, label.unit, label=label.image.hex())
    except MemoryError:
        raise  # This says nothing about the label, which a new worker will try again.
    except Exception as error:  # One bad label must not block all those behind it.
        hand.forget(label.image.hex())
        return None, explain(error)
    if not step.scored:
        return None, None
    reading = lesson.before.text if step.published is None else step.published
    return Score.of(label.unit, reading, label.text, correction=step.correction), None


def _load(path: Path) -> Hand | None:
    try:
        return Hand.load(path)
    except (BadModel, Unsupported, OSError) as error:
        log.warning("Cannot use %s (%s); learning again from the journal", path, error)
        return None
