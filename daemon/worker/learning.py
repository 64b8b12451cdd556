"""The thread that changes a hand's model by following the journal, and the one that refits it."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from copista.daemon.journal import outcomes
from copista.daemon.journal.hands import checkpoints, starts, surveys, word_lists
from copista.daemon.journal.outcomes import FirstSight, ModelStatus, Outcome, Work
from copista.daemon.journal.pages import documents
from copista.daemon.journal.storage import checksums, entries, images, model_files
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text import labels, recent
from copista.daemon.worker import link
from copista.daemon.worker.pages import survey_stored
from copista.daemon.worker.saved_models import SavedModels, save
from copista.daemon.worker.scoring import score
from copista.learner.errors import BadImage, Misfit, Unsupported
from copista.learner.hand import Hand
from copista.learner.language.general import load_language
from copista.learner.results import Survey
from copista.learner.text import as_written, says_something
from copista.proto import system
from copista.proto.errors import OUT_OF_MEMORY, Error, Refused

SAVE_ENTRIES = 500
"""A restart replays at most this many entries."""
SAVE_IDLE_SECONDS = 30.0

log = logging.getLogger(__name__)


class Unlearned:
    """Which labels the model has not learned so far, which the journal is told as it changes.

    Labels go by the names that they have in the hand: their images' digests, in hex.
    """

    def __init__(self, hand: Hand, journalled: dict[bytes, Error]) -> None:
        self._told = {image.hex(): error for image, error in journalled.items()}
        self._unsure: set[str] = set()
        self.skipped = {name: self._told[name] for name in self._told.keys() - hand.labels}
        """Those that the hand does not even hold, as when they crashed it."""

    def meet(self, name: str, *, has_error: bool) -> None:
        """A label is about to be the image's. Its row may differ from the one that was told of."""
        self.skipped.pop(name, None)
        if has_error or name in self._told:
            self._unsure.add(name)

    def now(self, hand: Hand) -> dict[str, Error]:
        aside = {name: Error("invalid", reason) for name, reason in hand.set_aside.items()}
        return aside | self.skipped

    def changes(self, hand: Hand) -> dict[bytes, Error | None]:
        """What the journal has yet to hear, by image."""
        told, self._told = self._told, self.now(hand)
        names = self._unsure | {name for name, _ in told.items() ^ self._told.items()}
        self._unsure = set()
        return {bytes.fromhex(name): self._told.get(name) for name in names}


def _settle(hand: Hand) -> None:
    try:
        hand.settle()
    except Exception:  # The model may be half changed, so it counts as a crash.
        log.exception("A refit failed")
        os._exit(1)
    load_language.cache_clear()  # An untaught hand tries them all, and a taught one needs few.
    system.release_memory()


class Refitter:
    """Settles one model at a time, on a thread of its own, so that no label waits for a refit."""

    def __init__(self) -> None:
        self.is_busy = False
        """Whether a refit has begun whose end its caller has not yet taken in."""
        self.progress: Callable[[], int] | None = None
        """Gives a count that keeps rising, while a refit is under way."""

    def start(self, hand: Hand, done: Callable[[Hand], None]) -> None:
        """Settle a hand. `done` is called from the refit's thread."""

        def settle() -> None:
            _settle(hand)
            self.progress = None
            done(hand)

        self.is_busy, self.progress = True, lambda: hand.progress
        threading.Thread(target=settle, name="refitter", daemon=True).start()


class Learning:
    def __init__(self, charge: link.Charge, report: Callable[[link.Report], None]) -> None:
        self.hand = self._changing = Hand()
        self.learned = 0
        self._charge = charge
        self._report = report
        self._refitter = Refitter()
        self._place = Work(0, 0)
        self._surveyed: tuple[object, Survey | None] = None, None
        self._unsaved = 0
        self._goal = 0
        self._chores: deque[Callable[[], None]] = deque()
        self._is_awaited = False
        self._resting = False
        self._stopping = False
        self._news = threading.Event()

    @property
    def progress(self) -> object:
        """Something that keeps changing while work goes on, or None if there is no work."""
        refit = self._refitter.progress
        if self._resting and not refit:
            return None
        return self._place, self._changing.progress, refit and refit()

    def follow(self, seq: int) -> None:
        self._goal = seq
        self._news.set()

    def export(self, order: link.Export) -> None:
        self._between_entries(self._export, order)

    def refit(self) -> None:
        self._between_entries(self._begin_refit)

    def stop(self) -> None:
        self._stopping = True
        self._news.set()

    def run(self) -> None:
        """After an error the model may be half changed, so it must be neither saved nor used."""
        folder, name = self._charge.folder, self._charge.hand
        self._db = read_journal(folder)
        self._faults = outcomes.faults(self._db, name)
        self._saved = SavedModels(self._db, folder, name, self._warn)
        self.hand, self.learned = self._saved.resume(self._charge.reached)
        self.hand.deferring = True
        self._unlearned = Unlearned(self.hand, outcomes.unlearned(self._db, name))
        if self._charge.hurries and not self.learned and self._charge.reached:
            self.hand.hurry()
        self._tell(link.Loaded(self._model()))
        while not self._stopping:
            if self._chores:
                self._chores.popleft()()
            elif self.learned < self._goal:
                self._apply_next()
                if self._unsaved >= SAVE_ENTRIES:
                    self._save()
            elif not self._rest():
                self._save()
        self._save()

    def _between_entries(self, chore: Callable[..., None], *arguments: object) -> None:
        self._chores.append(partial(chore, *arguments))
        self._news.set()

    def _rest(self) -> bool:
        self._resting = True
        if news := self._news.wait(SAVE_IDLE_SECONDS):
            self._news.clear()
        self._resting = False
        return news

    @property
    def _owes_refit(self) -> bool:
        return self._charge.refits and not self.hand.settled

    def _model(self) -> ModelStatus:
        """A refit counts until its end is reported, as it may yet change what is set aside."""
        settled = not (self._owes_refit or self._refitter.is_busy)
        sizes = self.hand.classes, self.hand.support_vectors
        stalled = not (self._charge.refits or self.hand.settled)
        return ModelStatus(self.learned, *sizes, settled, self.hand.scribes, stalled)

    def _tell(self, report: link.Report) -> None:
        if not self.hand.hurried and (changes := self._unlearned.changes(self.hand)):
            self._report(link.Unlearned(changes))
        self._report(report)

    def _warn(self, problem: str | Error | None) -> None:
        if problem:
            self._report(link.Warned(problem if isinstance(problem, str) else problem.message))

    def _save(self) -> None:
        if self.hand.hurried:
            return  # It has learned nothing yet.
        model = self._model()  # Taken first, as a refit may end during the save.
        if self._unsaved and self._saved.save_automatic(self.hand, self.learned):
            self._report(link.Saved(model))
            system.release_memory()
        self._unsaved = 0

    def _export(self, order: link.Export) -> None:
        def write(file: BinaryIO) -> None:
            if terms := order.terms:
                file.write(
                    self.hand.export(cer=order.cer, licence=terms.licence, credit=terms.credit)
                )
            else:
                self.hand.save(file, labels=False)

        try:
            error = save(write, Path(order.path))
        except Unsupported as unsupported:
            error = explain(unsupported)
        self._report(link.Transcribed(order.ticket, error=error))

    def _save_named(self, model: str) -> Error | None:
        """The file carries any refit that is still due. A replay leaves it as it is."""
        path = model_files.named_model(self._charge.folder, model)
        if self._place.seq <= self._charge.reached and path.exists():
            return None
        self._warn(error := save(self.hand.save, path))
        return error

    def _begin_refit(self) -> None:
        self._refitter.start(self.hand, partial(self._between_entries, self._end_refit))

    def _end_refit(self, hand: Hand) -> None:
        self._refitter.is_busy = False
        if swapped := hand is self.hand:
            self._unsaved += 1
        self._tell(link.Refitted(self._model(), swapped))

    def _apply_next(self) -> None:
        *entry, packed = self._db.execute(
            "SELECT seq, id, action, text, steps FROM entries WHERE hand = ? AND seq > ?"
            " ORDER BY seq LIMIT 1",
            (self._charge.hand, self.learned),
        ).fetchone()
        outcome = Outcome(*entry)
        self._is_awaited = outcome.seq >= self._charge.reached
        checksums.verify(self._db, "entries", "seq = ?", outcome.seq)
        for number, step in enumerate(msgspec.msgpack.decode(packed, type=list[entries.Step])):
            self._changing = self.hand
            error = self._begin(Work(outcome.seq, number)) or self._take(step, outcome)
            outcome.error = outcome.error or error
        self._catch_up(self.hand)
        self.learned = outcome.seq
        self._unsaved += 1
        self._tell(link.Applied(self._model(), outcome))

    def _catch_up(self, hand: Hand) -> None:
        """A hand that has hurried must settle before it reads, which it does once a replay ends."""
        if hand.hurried and self._is_awaited:
            self._changing = hand
            self._report(link.Begun(None))  # No one label is to blame.
            _settle(hand)
            self._report(link.Begun(self._place))

    def _begin(self, place: Work) -> Error | None:
        """Say what to blame if the worker now ends. Returns why to skip it, if it is set aside."""
        self._place = place
        self._report(link.Begun(place))
        return next((error for fault, error in self._faults if fault.covers(place)), None)

    def _take(self, step: entries.Step, outcome: Outcome) -> Error | None:
        match step:
            case entries.Learn():
                return self._learn(step, outcome)
            case entries.Forget():
                self.hand.forget(*(image.hex() for image in step.images))
            case entries.SetLexicon():
                self.hand.set_lexicon(step.name, word_lists.load_words(self._db, step.key))
            case entries.SetText():
                self._set_text(step.name, step.key)
            case entries.Save():
                return self._save_named(step.model)
            case entries.Become(manifest):
                return self._become(manifest)
        return None

    def _become(self, manifest: entries.Manifest) -> Error | None:
        """Replace the model. The old one answers reads until the new one has every label."""
        self.hand.abandon()
        error, hand = None, manifest.model and self._saved.load_named(manifest.model)
        if hand and (self._charge.hurries or not hand.hurried):
            self._changing = hand
        else:
            error = self._start_afresh(manifest)
        self._changing.deferring = True
        known, refusals = set(self._changing.labels), []
        ranked = {
            (label := labels.load(self._db, key)).image: (key, label) for key in manifest.labels
        }
        for key, label in ranked.values():
            if (name := label.image.hex()) in known:
                self._unlearned.meet(name, has_error=bool(label.error))
            elif label.text and (refusal := self._learn(entries.Learn(key))):
                refusals.append(refusal)
        self._catch_up(self._changing)
        self.hand = self._changing
        broke = (error for fault, error in self._faults if fault.seq == self._place.seq)
        return error or next(broke, None) or self._unsuited(refusals)

    def _start_afresh(self, manifest: entries.Manifest) -> Error | None:
        settings, error = checkpoints.check_settings(manifest.settings), None
        start = starts.load(self._db, manifest.start) if manifest.start else None
        try:
            self._changing = Hand(settings, start)
        except Unsupported as unsupported:
            # A checkpoint may name a language that is not installed here. Its labels must count.
            self._changing = Hand(msgspec.structs.replace(settings, language=None), start)
            error = explain(unsupported)
        if self._charge.hurries:
            self._changing.hurry()
        for name, key in manifest.lexicons.items():
            self._changing.set_lexicon(name, word_lists.load_words(self._db, key))
        for name, key in manifest.texts.items():
            self._set_text(name, key)
        return error

    def _unsuited(self, refusals: list[Error]) -> Error | None:
        """Say how many labels the new settings cannot learn."""
        known = [error for _, error in self._faults]
        unsuited = [each for each in refusals if each.code == "unsupported" and each not in known]
        if not unsuited:
            return None
        message = (
            f"these settings leave {len(unsuited):,} of the hand's labels unlearned, "
            f"though none is lost: {unsuited[0].message}"
        )
        return Error("unsupported", message)

    def _set_text(self, name: str, key: int | None) -> None:
        words = [] if key is None else word_lists.load_words(self._db, key)
        self._changing.set_text(name, " ".join(words))

    def _survey(self, label: int, document: str | None) -> Survey | None:
        """A label's page decides its scribe, so a survey that the journal lacks is made here."""
        hand = self._charge.hand
        if document is None:
            return None
        if survey := surveys.former(self._db, label) or surveys.find(self._db, hand, document):
            return survey
        with suppress(Refused):  # The page is gone or damaged.
            turn, lines = documents.outlines(self._db, hand, document)
            if self._surveyed[0] != (page := (document, turn, lines)):
                self._surveyed = page, survey_stored(self._charge.folder, hand, *page)
            return self._surveyed[1]
        return None

    def _learn(self, step: entries.Learn, outcome: Outcome | None = None) -> Error | None:
        label = labels.load(self._db, step.label)
        name = label.image.hex()  # An image has one label at a time, so this holds on any machine.
        self._unlearned.meet(name, has_error=bool(label.error))
        whole_step = Work(self._place.seq, self._place.step)
        error = self._begin(msgspec.structs.replace(whole_step, label=step.label)) or label.damage
        if not (error or says_something(as_written(label.text))):
            self._changing.forget(name)  # It is all editorial marks.
            return None
        if not error:
            try:
                image = images.load(self._db, label.image)
                page = self._survey(step.label, label.document)
                lesson = self._changing.learn(image, label.text, label.unit, label=name, page=page)
            except (Misfit, BadImage, Unsupported, Refused) as refusal:
                error = explain(refusal)
        if error:
            self._begin(whole_step)
            self._changing.forget(name)  # The image's older label is no longer in force.
            self._unlearned.skipped[name] = error
            return error
        if reason := self._changing.set_aside.get(name):
            return Error("invalid", reason)
        if not (outcome and step.scored):
            return None
        if step.published is None:
            outcome.sight = FirstSight(
                label.image, label.unit, recent.guesses(lesson.before, label.unit)
            )
        if step.correction:
            reading = lesson.before.text if step.published is None else step.published
            unit = "line" if step.word else label.unit
            outcome.scores = score(unit, reading, as_written(step.word or label.text))
        return None


def explain(error: Exception) -> Error:
    """Why the learner would not take an image."""
    if isinstance(error, Refused):
        return error.error
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, Misfit | BadImage):
        return Error("invalid", str(error))
    if isinstance(error, Unsupported):
        return Error("unsupported", str(error))
    log.error("The learner failed", exc_info=error)
    return Error("unsupported", f"the learner failed on this ({error!r}); see the daemon's log")
