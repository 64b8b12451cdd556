"""The one thread that changes a hand's model, by following the journal."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec

from copista.daemon import models
from copista.daemon.journal import images, labels, outcomes, states, steps
from copista.daemon.journal.opening import read_journal
from copista.daemon.rolling import Score, score
from copista.daemon.worker import link
from copista.daemon.worker.checkpoints import Checkpoints
from copista.daemon.worker.drift import Detector
from copista.learner.errors import BadImage, Misfit, Unsupported
from copista.learner.hand import Hand
from copista.proto.errors import Error

SAVE_ENTRIES = 500
"""A restart replays at most this many entries."""
SAVE_IDLE_SECONDS = 30.0

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, name: str, report: Callable[[link.Report], None]) -> None:
        self.hand = self._changing = Hand()
        self.learned = 0
        self._name = name
        self._report = report
        self._drift = Detector()
        self._place = link.Place(0, 0)
        self._unsaved = 0
        self._goal = 0
        self._exports: deque[link.Export] = deque()
        self._resting = False
        self._stopping = False
        self._news = threading.Event()

    @property
    def progress(self) -> object:
        """Something that keeps changing while work goes on, or None if there is no work."""
        return None if self._resting else (self._place, self._changing.progress)

    def follow(self, seq: int) -> None:
        self._goal = seq
        self._news.set()

    def export(self, order: link.Export) -> None:
        self._exports.append(order)
        self._news.set()

    def stop(self) -> None:
        self._stopping = True
        self._news.set()

    def run(self, folder: Path, reached: int) -> None:
        """After an error the model may be half changed, so it must be neither saved nor used."""
        self._db = read_journal(folder)
        self._faults = outcomes.faults(self._db, self._name)
        self._checkpoints = Checkpoints(
            self._db, folder, self._name, lambda text: self._report(link.Warned(text))
        )
        self.hand, self.learned = self._checkpoints.resume(reached)
        for earlier in outcomes.scores(self._db, self._name, self.learned):
            self._drift.add(earlier)
        self._report(link.Loaded(self._model()))
        while not self._stopping:
            if self._exports:
                self._export(self._exports.popleft())
            elif self.learned < self._goal:
                self._apply_next()
                if self._unsaved >= SAVE_ENTRIES:
                    self._save()
            elif not self._rest():
                self._save()
        self._save()

    def _rest(self) -> bool:
        self._resting = True
        if news := self._news.wait(SAVE_IDLE_SECONDS):
            self._news.clear()
        self._resting = False
        return news

    def _model(self) -> link.Model:
        return link.Model(self.learned, self.hand.classes, self.hand.support_vectors)

    def _save(self) -> None:
        if self._unsaved and self._checkpoints.save_automatic(self.hand, self.learned):
            self._report(link.Saved(self._model()))
        self._unsaved = 0

    def _export(self, order: link.Export) -> None:
        error = None
        try:
            with models.whole_file(Path(order.path)) as file:
                self.hand.save(file)
        except OSError as failure:
            error = Error("storage", f"cannot write the model ({failure}); check the disk")
        self._report(link.Transcribed(order.ticket, error=error))

    def _apply_next(self) -> None:
        *entry, packed = self._db.execute(
            "SELECT seq, id, action, text, steps FROM entries WHERE hand = ? AND seq > ?"
            " ORDER BY seq LIMIT 1",
            (self._name, self.learned),
        ).fetchone()
        outcome = link.Outcome(*entry)
        for number, step in enumerate(msgspec.msgpack.decode(packed, type=list[steps.Step])):
            self._changing = self.hand
            error = self._begin(link.Place(outcome.seq, number)) or self._take(step, outcome)
            outcome.error = outcome.error or error
        self.learned = outcome.seq
        self._unsaved += 1
        self._report(link.Applied(self._model(), outcome))

    def _begin(self, place: link.Place) -> Error | None:
        """Say what to blame if the worker now ends. Returns why to skip it, if it is set aside."""
        self._place = place
        self._report(link.Begun(place))
        return next((error for fault, error in self._faults if fault.covers(place)), None)

    def _take(self, step: steps.Step, outcome: link.Outcome) -> Error | None:
        match step:
            case steps.Learn():
                result = self._learn(step)
                if isinstance(result, Error):
                    return result
                outcome.scores = result
                for each in result:
                    outcome.drift = self._drift.add(each) or outcome.drift
            case steps.Forget():
                self.hand.forget(*(image.hex() for image in step.images))
            case steps.SetLexicon():
                self.hand.set_lexicon(step.name, states.load_words(self._db, step.key))
            case steps.SetText():
                self._set_text(step.name, step.key)
            case steps.Save():
                self._checkpoints.save_named(self.hand, step.model)
            case steps.Become(manifest):
                return self._become(manifest)
        return None

    def _become(self, manifest: steps.Manifest) -> Error | None:
        """Replace the model. The old one answers reads until the new one is whole."""
        if manifest.model and (hand := self._checkpoints.load_named(manifest.model)):
            self.hand = self._changing = hand
            return None
        settings, error = states.check_settings(manifest.settings), None
        try:
            self._changing = Hand(settings)
        except Unsupported as unsupported:
            # A checkpoint may name a language that is not installed here. Its labels must count.
            self._changing = Hand(msgspec.structs.replace(settings, language=None))
            error = explain(unsupported)
        for name, key in manifest.lexicons.items():
            self._changing.set_lexicon(name, states.load_words(self._db, key))
        for name, key in manifest.texts.items():
            self._set_text(name, key)
        for key in {labels.load(self._db, key).image: key for key in manifest.labels}.values():
            if labels.load(self._db, key).text:
                self._learn(steps.Learn(key))
        self.hand = self._changing
        broke = (error for fault, error in self._faults if fault.seq == self._place.seq)
        return error or next(broke, None)

    def _set_text(self, name: str, key: int | None) -> None:
        words = [] if key is None else states.load_words(self._db, key)
        self._changing.set_text(name, " ".join(words))

    def _learn(self, step: steps.Learn) -> list[Score] | Error:
        label = labels.load(self._db, step.label)
        image = images.load(self._db, label.image)
        name = label.image.hex()  # An image has one label at a time, so this holds on any machine.
        whole_step = link.Place(self._place.seq, self._place.step)
        if not (error := self._begin(msgspec.structs.replace(whole_step, label=step.label))):
            try:
                lesson = self._changing.learn(image, label.text, label.unit, label=name)
            except (Misfit, BadImage, Unsupported) as refusal:
                error = explain(refusal)
        if error:
            self._begin(whole_step)
            self._changing.forget(name)  # The image's older label is no longer in force.
            return error
        if not step.scored:
            return []
        reading = lesson.before.text if step.published is None else step.published
        if step.word:
            return score("line", reading, step.word, correction=step.correction)
        return score(label.unit, reading, label.text, correction=step.correction)


def explain(error: Exception) -> Error:
    """Why the learner would not take an image."""
    if isinstance(error, Misfit | BadImage):
        return Error("invalid", str(error))
    if isinstance(error, Unsupported):
        return Error("unsupported", str(error))
    log.error("The learner failed", exc_info=error)
    return Error("unsupported", f"the learner failed on this ({error!r}); see the daemon's log")
