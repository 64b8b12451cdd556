"""The default engine: an online SVM over a graph of candidate characters."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import msgspec
import numpy as np

from copista.learner.arrays import Bytes, State, nested, part
from copista.learner.engine import Expectation
from copista.learner.errors import Misfit
from copista.learner.imaging.ink import Ink, find_ink
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.reading.comparing import compare
from copista.learner.reading.confidence import Calibration, Case
from copista.learner.reading.decoder import Decoded, Decoder
from copista.learner.reading.graph import FIXED_CLASSES
from copista.learner.reading.model import Model
from copista.learner.results import Transcription, Unit
from copista.learner.settings import Settings
from copista.learner.text import GAP
from copista.learner.training.opinion import Opinion
from copista.learner.training.plausibility import check_fit
from copista.learner.training.refit import refit
from copista.learner.training.sample import Sample
from copista.learner.training.schedule import Schedule, worth_fitting
from copista.learner.training.update import Update
from copista.learner.turns import Turns

MOST_CLASSES = 500
"""Pairs of classes, and so time and memory, grow with the square of this."""
REMINDERS = 3
"""Samples that are taught again when forgetting leaves a character of theirs with no examples."""


class Reader:
    units: tuple[Unit, ...] = ("character", "word", "line")

    def __init__(self, settings: Settings) -> None:
        self.progress = 0
        self._settings = settings
        self._samples: dict[int, Sample] = {}
        self._opinions: dict[int, Opinion] = {}
        self._written: Counter[str] = Counter()
        self._vocabulary = Vocabulary()
        self._calibration = Calibration()
        self._schedule = Schedule()
        self._model: Model | None = None
        self._turns = Turns()

    @property
    def classes(self) -> int:
        return len(self._written.keys() - set(FIXED_CLASSES))

    @property
    def support_vectors(self) -> int:
        return self._model.machine.support_vectors if self._model else 0

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription:
        ink = find_ink(grey)
        with self._turns.reading():
            return self._decode(ink, unit, expectation).transcription

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        ink = find_ink(grey)
        with self._turns.reading():
            if ink is None or self._model is None:
                return Transcription(prefix)
            decoder = Decoder(self._model, self._calibration, self._vocabulary, expectation)
            return decoder.complete(ink, unit, prefix)

    def suspects(self) -> dict[int, tuple[float, str]]:
        with self._turns.reading():
            return dict(self._opinions)

    def compare(self, grey: Bytes, text: str, unit: Unit) -> Transcription:
        ink = find_ink(grey)
        with self._turns.reading():
            if ink is None or self._model is None:
                return Transcription(text)
            return compare(self._model, Sample.of(0, ink, text, unit), ink)

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        ink = find_ink(grey)
        if ink is None:
            raise Misfit(f"the image is blank, so it cannot show {text!r}")
        sample = Sample.of(number, ink, text, unit)
        if len(self._written.keys() | set(sample.characters)) > MOST_CLASSES:
            raise Misfit(f"a hand can learn {MOST_CLASSES} different characters, and no more")
        check_fit(sample, self._model if self._schedule.trusted else None)
        before = self._decode(ink, unit, expectation)
        self._change([sample], replaces, [] if replaces else before.cases(text))
        return before.transcription

    def forget(self, numbers: Sequence[int]) -> None:
        self._change([], numbers, [])

    def _change(self, added: list[Sample], forgotten: Sequence[int], cases: list[Case]) -> None:
        """Do the slow work aside while reads go on, then make the whole change in one turn."""
        gone = {number: self._samples[number] for number in forgotten}
        model, updates = self._model, []
        lost = model.machine.held(np.array(forgotten)).sum() if model and not added else 0
        budget = self._settings.support_vectors
        schedule = self._schedule.after(added, list(gone.values()), int(lost) / budget)
        if model:
            updates = [Update.prepare(model, sample, self._neighbours(sample)) for sample in added]
            if self._schedule.discerning and any(update.discordant for update in updates):
                raise Misfit(
                    f"{added[0].text!r} does not match the writing; it may belong to another line, "
                    f"or leave words out (put {GAP} for those)"
                )
        opinions = {update.number: update.opinion for update in updates}
        if model is None or schedule.due:
            kept = [sample for sample in self._samples.values() if sample.number not in gone]
            (model, schedule, opinions), updates = self._refit(kept + added, schedule), []
        with self._turns.writing():
            self._model, self._schedule = model, schedule
            for sample in gone.values():
                self._discount(sample)
            self._count(added)
            self._opinions.update(opinions)
            for sample in added:
                self._calibration.observe(cases, sample.number)
            if model:
                if gone:
                    model.machine.forget(np.array(forgotten))
                    self._calibration.forget(np.array(forgotten))
                for update in updates:
                    update.apply(model)
                self._remind(model)
            else:
                self._calibration = Calibration()
        self._tick()

    def state(self) -> State:
        record = msgspec.msgpack.encode(
            (list(self._samples.values()), self._schedule, self._opinions)
        )
        return {
            "samples": np.frombuffer(record, np.uint8),
            **nested("calibration", self._calibration.state()),
            **nested("model", self._model.state() if self._model else {}),
        }

    def restore(self, state: State) -> None:
        record = state["samples"].tobytes()
        kinds = tuple[list[Sample], Schedule, dict[int, Opinion]]
        samples, self._schedule, self._opinions = msgspec.msgpack.decode(record, type=kinds)
        self._count(samples)
        self._calibration = Calibration.restore(part("calibration", state))
        self._model = Model.restore(part("model", state)) if samples else None

    def _decode(self, ink: Ink | None, unit: Unit, expectation: Expectation) -> Decoded:
        if ink is None or self._model is None:
            return Decoded(Transcription())
        return Decoder(self._model, self._calibration, self._vocabulary, expectation).read(
            ink, unit
        )

    def _refit(
        self, samples: list[Sample], schedule: Schedule
    ) -> tuple[Model | None, Schedule, dict[int, Opinion]]:
        if not samples:
            return None, Schedule(), {}
        previous = self._model if schedule.warm else None
        model, opinions = refit(worth_fitting(samples), previous, self._settings, self._tick)
        return model, Schedule.fitted_to(samples), opinions

    def _remind(self, model: Model) -> None:
        """The SVM keeps few examples of an easy character, and all of those may be forgotten."""
        known = {model.characters[c] for c in model.machine.classes}
        for character in sorted(self._written.keys() - known - {GAP}):
            showing = (s for s in reversed(self._samples.values()) if character in s.characters)
            for sample in islice(showing, REMINDERS):
                Update.prepare(model, sample, self._neighbours(sample)).apply(model)

    def _neighbours(self, sample: Sample) -> list[Sample]:
        """Two lone characters from among the latest samples, to set another between."""
        latest = islice(reversed(self._samples.values()), 50 * (sample.unit == "character"))
        lone = [other for other in latest if other.unit == "character" and other != sample]
        return [lone[k] for k in np.random.default_rng(sample.number).permutation(len(lone))[:2]]

    def _count(self, samples: list[Sample]) -> None:
        for sample in samples:
            self._samples[sample.number] = sample
            self._written.update(sample.characters)
        self._vocabulary.add(*(sample.text for sample in samples if sample.unit != "character"))

    def _discount(self, sample: Sample) -> None:
        del self._samples[sample.number]
        self._opinions.pop(sample.number, None)
        self._written -= Counter(sample.characters)
        if sample.unit != "character":
            self._vocabulary.add(sample.text, sign=-1)

    def _tick(self) -> None:
        self.progress += 1
