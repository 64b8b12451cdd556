"""One scribe's model: it learns each label at once, while refits run beside it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
import numpy as np

from copista.learner.arrays import State, nested, part
from copista.learner.engines.default.comparing import compare
from copista.learner.engines.default.decoder import Decoded, Decoder
from copista.learner.engines.default.model import Look, Model
from copista.learner.engines.default.refit import Refit
from copista.learner.engines.default.schedule import Schedule
from copista.learner.engines.read_write_lock import ReadWriteLock
from copista.learner.engines.sample import Sample
from copista.learner.imaging.ink import Ink
from copista.learner.language.prior import Expectation
from copista.learner.network.reader import Network
from copista.learner.results import Survey, Transcription, Unit
from copista.learner.settings import Settings
from copista.learner.start_file import Start


class Change(msgspec.Struct, frozen=True):
    added: Sample | None
    forgotten: list[int]


class Job(msgspec.Struct, eq=False):
    """A model that is due: the refit of some samples, and then what has changed since."""

    samples: list[Sample]
    changes: list[Change] = []
    hurried: bool = False
    """Whether the answering model only holds its samples, and has learned none of them."""


class _Fitted(NamedTuple):
    """A model as its refit left it, from which it is built again when a later label is undone."""

    network: Network
    state: State


class _Superseded(Exception):
    """A later refit has fallen due, and its model would replace this one's."""


class Scribe:
    """One thread may change it while another settles it and any number read."""

    def __init__(
        self,
        settings: Settings,
        tick: Callable[[], None],
        hurried: bool = False,
        start: Start | None = None,
    ) -> None:
        """`tick` is called as work goes on. If `hurried`, all learning is left to `settle`."""
        self.model, self.start = Model.untaught(settings, start), start
        self._settings, self._tick = settings, tick
        self._schedule = Schedule()
        self._job = Job([], hurried=True) if hurried else None
        self._fitted: _Fitted | None = None
        self._lock = ReadWriteLock()
        self._changing, self._refitting = threading.Lock(), threading.Lock()

    @property
    def settled(self) -> bool:
        return self._job is None

    @property
    def hurried(self) -> bool:
        return bool((job := self._job) and job.hurried)

    def abandon(self) -> None:
        with self._changing:
            self._job = None

    def read(self, ink: Ink, unit: Unit, expectation: Expectation) -> Decoded:
        with self._lock.reading():
            model = self.model
            return Decoder(model, expectation).read(model.look(ink, unit, expectation.page), unit)

    def complete(
        self, ink: Ink, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        with self._lock.reading():
            model = self.model
            look = model.look(ink, unit, expectation.page)
            return Decoder(model, expectation).complete(look, unit, prefix)

    def compare(self, ink: Ink, text: str, unit: Unit, page: Survey | None) -> Transcription:
        with self._lock.reading():
            return compare(self.model, ink, text, unit, page)

    def suspects(self) -> dict[int, tuple[float, str]]:
        with self._lock.reading():
            return self.model.judgements.suspects()

    def learn(self, sample: Sample, replaces: list[int], expectation: Expectation) -> Decoded:
        """Returns how the image read beforehand."""
        with self._changing:
            if self.hurried:
                self._change(Change(sample, replaces))
                return Decoded(Transcription())
            look = self.model.look(sample.ink, sample.unit, expectation.page)
            before = Decoder(self.model, expectation).read(look, sample.unit)
            # A rebuild has no pages, so nothing is learned from a look that one has shaped.
            is_shaped = expectation.page and not self.model.sizes.are_ripe
            self._change(Change(sample, replaces), None if replaces or is_shaped else look)
            return before

    def forget(self, numbers: Sequence[int]) -> None:
        with self._changing:
            self._change(Change(None, list(numbers)))

    def adopt(self, samples: Sequence[Sample]) -> None:
        """Take over another scribe's samples, which may be older than its own."""
        with self._changing:
            for sample in samples:
                self._take(Change(sample, []), None)
            self._plan_refit()

    def settle(self) -> None:
        with self._refitting:
            while job := self._job:
                with suppress(_Superseded):
                    self._run(job)

    def state(self, labels: bool = True) -> State:
        with self._changing:
            network, record = self.model.network, (self._schedule, self._job if labels else None)
            is_current = labels and self._fitted and self._fitted.network is network
            return {
                "due": np.frombuffer(msgspec.msgpack.encode(record), np.uint8),
                **nested("network", network.state() if self.model.is_tuned else {}),
                **nested("model", self.model.state(labels)),
                **nested("fitted", self._fitted.state if self._fitted and is_current else {}),
            }

    def restore(self, samples: list[Sample], state: State) -> Self:
        kinds = tuple[Schedule, Job | None]
        self._schedule, self._job = msgspec.msgpack.decode(state["due"].data, type=kinds)
        tuned, fitted = part("network", state), part("fitted", state)
        network = Network.restore(tuned) if tuned else self.model.network
        self.model = Model.restore(network, samples, part("model", state), self.start)
        self._fitted = _Fitted(network, fitted) if fitted else None
        return self

    def _change(self, change: Change, look: Look | None = None) -> None:
        """`look` is the model's at the added sample, if it has had one."""
        added = [change.added] if change.added else []
        gone = [self.model.samples[number] for number in change.forgotten]
        self._take(change, look)
        self._schedule = self._schedule.after(added, gone)
        if self._schedule.due:
            self._plan_refit()
        elif not all(change.added and change.added.keeps(sample) for sample in gone):
            self._plan_rebuild()  # Taking examples out of the SVM does not undo all that they did.
        elif self._job:
            self._job.changes.append(change)

    def _take(self, change: Change, look: Look | None) -> None:
        if self.hurried:
            self.model.hold(change.added, change.forgotten)
            self._tick()
        else:
            self._apply(change, self.model, self._lock, look)

    def _plan_refit(self) -> None:
        self._schedule = Schedule.fitted_to(self._in_order())
        self._fitted, self._job = None, Job(self._covered(), hurried=self.hurried)
        self._plan_rebuild()

    def _plan_rebuild(self) -> None:
        """Learn the samples since the last refit again. A refit that is under way goes on."""
        later = [Change(each, []) for each in self._in_order() if each.number > self._schedule.last]
        self._job = self._job or Job(self._covered())
        self._job.changes = later

    def _in_order(self) -> list[Sample]:
        return sorted(self.model.samples.values(), key=lambda sample: sample.number)

    def _covered(self) -> list[Sample]:
        """The samples of the last refit that fell due."""
        return [sample for sample in self._in_order() if sample.number <= self._schedule.last]

    def _apply(self, change: Change, model: Model, lock: ReadWriteLock, look: Look | None) -> None:
        if change.forgotten:
            with lock.writing():
                model.forget(change.forgotten)
        if sample := change.added:
            look = look or model.look(sample.ink, sample.unit)
            study = model.study(sample, look)
            decoder = Decoder(model, Expectation.under(self._settings))
            study = study._replace(cases=decoder.cases(look, sample))
            with lock.writing():
                model.learn(study)
        self._tick()

    def _run(self, job: Job) -> None:
        def tick() -> None:
            self._tick()
            if self._job is not job:
                raise _Superseded

        fitted = self._fitted
        if job.samples and not fitted:
            refitted = Refit(job.samples, self._settings, tick, self.start).run()
            fitted = _Fitted(refitted.network, _copied(refitted.state()))
            with self._changing:
                tick()
                self._fitted = fitted
        while not self._catch_up(job, fitted, tick):
            tick()

    def _catch_up(self, job: Job, fitted: _Fitted | None, tick: Callable[[], None]) -> bool:
        """Swap in a model that has the job's changes. False if those were replaced meanwhile."""
        changes, done = job.changes, 0
        model = Model.untaught(self._settings, self.start)
        if fitted:
            model = Model.restore(fitted.network, job.samples, _copied(fitted.state), self.start)
        while True:
            with self._changing:
                tick()
                if changes is not job.changes:
                    return False
                if done == len(changes):
                    self.model, self._job = model, None
                    return True
            self._apply(changes[done], model, ReadWriteLock(), None)
            done += 1


def _copied(state: State) -> State:
    return {name: array.copy() for name, array in state.items()}
