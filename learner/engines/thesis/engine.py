"""The preset `thesis` behind a hand."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Bytes, State, nested, part
from copista.learner.engines.interface import Engine
from copista.learner.engines.read_write_lock import ReadWriteLock
from copista.learner.engines.sample import Sample, admit
from copista.learner.engines.thesis.aligner.edges import FIXED_CLASSES
from copista.learner.engines.thesis.decoding import read_character, read_word
from copista.learner.engines.thesis.model import Examples, Model
from copista.learner.errors import Unsupported
from copista.learner.imaging.ink import Ink, find_ink
from copista.learner.language.prior import Expectation
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.results import Survey, Transcription, Unit
from copista.learner.settings import Settings


class Thesis(Engine):
    """Learns characters online. It measures the hand afresh whenever its labels have doubled."""

    units: tuple[Unit, ...] = ("character", "word")

    def __init__(self, settings: Settings) -> None:
        self.progress = 0
        self._settings = settings
        self._samples: dict[int, Sample] = {}
        self._written: Counter[str] = Counter()
        self._vocabulary = Vocabulary()
        self._model: Model | None = None
        self._until_refit = 0
        self._lock = ReadWriteLock()

    @property
    def classes(self) -> int:
        return len(self._written.keys() - set(FIXED_CLASSES))

    @property
    def support_vectors(self) -> int:
        return self._model.machine.support_vectors if self._model else 0

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription:
        ink = find_ink(grey)
        with self._lock.reading():
            return self._decode(ink, unit, expectation)

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        raise Unsupported("the thesis's search cannot start from a prefix; use the default preset")

    def compare(self, grey: Bytes, text: str, unit: Unit, page: Survey | None) -> Transcription:
        raise Unsupported(
            "the thesis's method has no reject class, so it cannot check a text against the ink; "
            "use the default preset"
        )

    def suspects(self) -> dict[int, tuple[float, str]]:
        raise Unsupported("the thesis's method does not judge its labels; use the default preset")

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        ink = admit(find_ink(grey), text, self._written.keys())
        sample = Sample.of(number, ink, text, unit)
        before = self._decode(ink, unit, expectation)
        self._change([sample], replaces)
        return before

    def forget(self, numbers: Sequence[int]) -> None:
        self._change([], numbers)

    @property
    def samples(self) -> list[Sample]:
        return list(self._samples.values())

    def state(self) -> State:
        model = self._model.state() if self._model else {}
        return {"until_refit": np.array(self._until_refit), **nested("model", model)}

    def restore(self, samples: list[Sample], state: State) -> None:
        self._until_refit = int(state["until_refit"])
        self._count(samples, [])
        if samples:
            self._model = Model.restore(part("model", state), self._settings.thesis)

    def relearn(self, samples: list[Sample]) -> None:
        self._change(samples, [])

    def _change(self, added: list[Sample], forgotten: Sequence[int]) -> None:
        """Do the slow work aside while reads go on, then make the whole change in one turn."""
        gone, model = set(forgotten), self._model
        self._until_refit -= len(added) + 2 * len(gone)
        if model is None or self._until_refit <= 0:
            samples = [s for s in self._samples.values() if s.number not in gone] + added
            model = Model.fit(samples, self._settings, self._tick) if samples else None
            with self._lock.writing():
                self._model, self._until_refit = model, len(samples)
                self._count(added, forgotten)
        else:
            model = model.widened([c for sample in added for c in sample.characters])
            examples = [model.examples(sample) for sample in added]
            with self._lock.writing():
                self._model = model
                self._count(added, forgotten)
                if gone:
                    model.machine.forget(np.array(forgotten))
                    examples += self._reminders(model)
                for batch in examples:
                    model.machine.learn(*batch)
        self._tick()

    def _reminders(self, model: Model) -> list[Examples]:
        """The SVM keeps few examples of an easy character, and all of those may be forgotten."""
        known = {*FIXED_CLASSES, *(model.characters[c] for c in model.machine.classes)}
        latest = {c: s for s in self._samples.values() for c in s.characters if c not in known}
        return [model.examples(sample) for sample in latest.values()]

    def _count(self, added: list[Sample], forgotten: Sequence[int]) -> None:
        gone = [self._samples.pop(number) for number in forgotten]
        self._samples.update((sample.number, sample) for sample in added)
        self._written.update(c for sample in added for c in sample.characters)
        self._written -= Counter(c for sample in gone for c in sample.characters)
        for samples, sign in ((added, 1), (gone, -1)):
            self._vocabulary.add(*(s.text for s in samples if s.unit == "word"), sign=sign)

    def _decode(self, ink: Ink | None, unit: Unit, expectation: Expectation) -> Transcription:
        if ink is None or self._model is None or not len(self._model.machine.classes):
            return Transcription()
        if unit == "character":
            return read_character(self._model, ink)
        return read_word(self._model, ink, self._vocabulary, expectation)

    def _tick(self) -> None:
        self.progress += 1
