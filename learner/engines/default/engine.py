"""The default engine: a pretrained network, an online SVM on its frames, and refits beside them."""

import threading
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np

from copista.learner.arrays import Bytes, State, nested, part
from copista.learner.engines.default.comparing import compare
from copista.learner.engines.default.decoder import Decoder
from copista.learner.engines.default.model import Look, Model
from copista.learner.engines.default.refit import Refit
from copista.learner.engines.default.schedule import Schedule
from copista.learner.engines.interface import Engine
from copista.learner.engines.read_write_lock import ReadWriteLock
from copista.learner.engines.sample import Sample, admit
from copista.learner.language.prior import Expectation
from copista.learner.network.strip import ink_of
from copista.learner.results import Transcription, Unit
from copista.learner.settings import Settings
from copista.learner.text import GAP, SPACE


class Change(msgspec.Struct, frozen=True):
    added: Sample | None
    forgotten: list[int]


class Job(msgspec.Struct, eq=False):
    """A refit that is due: the samples that were in force then, and what has changed since."""

    samples: list[Sample]
    changes: list[Change] = []
    hurried: bool = False
    """Whether the answering model only holds its samples, and has learned none of them."""


class _Superseded(Exception):
    """A later refit has fallen due, and its model would replace this one's."""


class Reader(Engine):
    units: tuple[Unit, ...] = ("character", "word", "line")

    def __init__(self, settings: Settings) -> None:
        self.progress = 0
        self._settings = settings
        self._model = Model.untaught(settings)
        self._schedule = Schedule()
        self._job: Job | None = None
        self._lock = ReadWriteLock()
        self._changing, self._refitting = threading.Lock(), threading.Lock()

    @property
    def classes(self) -> int:
        return len(self._model.written.keys() - {SPACE, GAP})

    @property
    def support_vectors(self) -> int:
        return self._model.machine.support_vectors

    @property
    def settled(self) -> bool:
        return self._job is None

    @property
    def hurried(self) -> bool:
        return bool((job := self._job) and job.hurried)

    def hurry(self) -> None:
        self._job = Job([], hurried=True)

    def abandon(self) -> None:
        with self._changing:
            self._job = None

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription:
        if (ink := ink_of(grey)) is None:
            return Transcription()
        with self._lock.reading():
            model = self._model
            return Decoder(model, expectation).read(model.look(ink, unit), unit).transcription

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        if (ink := ink_of(grey)) is None:
            return Transcription(prefix)
        with self._lock.reading():
            model = self._model
            return Decoder(model, expectation).complete(model.look(ink, unit), unit, prefix)

    def compare(self, grey: Bytes, text: str, unit: Unit) -> Transcription:
        if (ink := ink_of(grey)) is None:
            return Transcription(text)
        with self._lock.reading():
            return compare(self._model, ink, text, unit)

    def suspects(self) -> dict[int, tuple[float, str]]:
        with self._lock.reading():
            return self._model.judgements.suspects()

    def set_aside(self) -> dict[int, str]:
        return dict(self._model.judgements.aside)

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        ink = admit(ink_of(grey), text, self._model.written.keys())
        change = Change(Sample.of(number, ink, text, unit), list(replaces))
        with self._changing:
            if self.hurried:
                self._change(change)
                return Transcription()
            look = self._model.look(ink, unit)
            before = Decoder(self._model, expectation).read(look, unit).transcription
            self._change(change, None if replaces else look)
            return before

    def forget(self, numbers: Sequence[int]) -> None:
        with self._changing:
            self._change(Change(None, list(numbers)))

    def settle(self) -> None:
        with self._refitting:
            while job := self._job:
                with suppress(_Superseded):
                    self._run(job)

    @property
    def samples(self) -> list[Sample]:
        return list(self._model.samples.values())

    def state(self) -> State:
        with self._changing:
            record = msgspec.msgpack.encode((self._schedule, self._job))
            return {"due": np.frombuffer(record, np.uint8), **nested("model", self._model.state())}

    def restore(self, samples: list[Sample], state: State) -> None:
        kinds = tuple[Schedule, Job | None]
        self._schedule, self._job = msgspec.msgpack.decode(state["due"].data, type=kinds)
        self._model = Model.restore(samples, part("model", state))

    def relearn(self, samples: list[Sample]) -> None:
        self.hurry()
        for sample in samples:
            self._change(Change(sample, []))
        self.settle()

    def _change(self, change: Change, look: Look | None = None) -> None:
        """`look` is the model's at the added sample, if it has had one."""
        gone = [self._model.samples[number] for number in change.forgotten]
        if self.hurried:
            self._model.hold(change.added, change.forgotten)
            self.progress += 1
        else:
            self._apply(change, self._model, self._lock, look)
        self._schedule = self._schedule.after([change.added] if change.added else [], gone)
        if self._schedule.due:
            self._job = Job(list(self._model.samples.values()), hurried=self.hurried)
            self._schedule = Schedule.fitted_to(self._job.samples)
        elif self._job:
            self._job.changes.append(change)

    def _apply(self, change: Change, model: Model, lock: ReadWriteLock, look: Look | None) -> None:
        if change.forgotten:
            with lock.writing():
                model.forget(change.forgotten)
        if sample := change.added:
            look = look or model.look(sample.ink, sample.unit)
            study = model.study(sample, look)
            decoder = Decoder(model, Expectation.under(self._settings))
            study = study._replace(cases=decoder.read(look, sample.unit).cases(sample.text))
            with lock.writing():
                model.learn(study)
        self.progress += 1

    def _run(self, job: Job) -> None:
        def tick() -> None:
            self.progress += 1
            if self._job is not job:
                raise _Superseded

        if job.samples:
            model = Refit(job.samples, self._settings, tick).run()
        else:
            model = Model.untaught(self._settings)
        done = 0
        while True:
            with self._changing:
                tick()
                if done == len(job.changes):
                    self._model, self._job = model, None
                    return
            self._apply(job.changes[done], model, ReadWriteLock(), None)
            done += 1
