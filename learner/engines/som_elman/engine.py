"""The engine `som-elman`, for a small vocabulary that many people write."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from copista.learner.arrays import Bytes, State, nested, part
from copista.learner.engines.interface import Engine
from copista.learner.engines.sample import Sample
from copista.learner.engines.som_elman.model import MOST_FITTED, Model
from copista.learner.engines.som_elman.ranking import familiarity, ranked, transcription
from copista.learner.errors import Misfit
from copista.learner.imaging.ink import Ink, find_ink
from copista.learner.language.prior import Expectation
from copista.learner.results import Alternative, Survey, Transcription, Unit
from copista.learner.settings import Settings
from copista.learner.text import GAP

MOST_WORDS = 500
LONGEST = 100
"""Characters in a word."""
GROWTH = 0.5
"""A refit is due when the labels since the last come to this share of those that it had."""


@dataclass(frozen=True)
class _Knowledge:
    """It is replaced whole and never changed, so reads need no lock."""

    samples: dict[int, Sample] = field(default_factory=dict)
    model: Model | None = None
    due: int = 0
    """Labels to learn by rehearsal before the next refit."""

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(sample.text for sample in self.samples.values())

    def chances(self, ink: Ink | None) -> dict[str, float]:
        if ink is None or self.model is None:
            return {}
        return dict(zip(self.model.words, self.model.chances(ink.pixels).tolist(), strict=True))

    def read(self, ink: Ink | None, expectation: Expectation, prefix: str = "") -> Transcription:
        if ink is None:
            return Transcription()
        return transcription(ranked(self.chances(ink), self.uses, expectation, prefix), ink.box)


class SomElman(Engine):
    """Has one output for each word that it was taught, and reads no others."""

    units: tuple[Unit, ...] = ("word",)

    def __init__(self, settings: Settings) -> None:
        self.progress = 0
        self._seed = settings.seed
        self._known = _Knowledge()

    @property
    def classes(self) -> int:
        return len(self._known.uses)

    @property
    def support_vectors(self) -> int:
        return 0

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription:
        return self._known.read(find_ink(grey), expectation)

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        reading = self._known.read(find_ink(grey), expectation, prefix)
        return reading if reading.text else Transcription(prefix, 0.0, (Alternative(prefix, 0.0),))

    def compare(self, grey: Bytes, text: str, unit: Unit, page: Survey | None) -> Transcription:
        known = self._known
        chance = known.chances(find_ink(grey)).get(text, 0.0) * familiarity(known.uses)
        return Transcription(text, chance, (Alternative(text, chance),))

    def suspects(self) -> dict[int, tuple[float, str]]:
        if (model := self._known.model) is None:
            return {}
        opinions = {}
        for number, text, copies in model.examples:
            chances = model.vote(copies)
            doubt = 1 - float(chances[model.words.index(text)])
            opinions[number] = doubt, model.words[chances.argmax()]
        return opinions

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        known, ink = self._known, find_ink(grey)
        if ink is None:
            raise Misfit(f"the image is blank, so it cannot show {text!r}")
        if GAP in text or len(text) > LONGEST:
            raise Misfit(
                f"the som-elman engine learns whole words of up to {LONGEST} characters, "
                f"with no {GAP}; use the engine svm for this label"
            )
        sample = Sample.of(number, ink, text, unit)
        samples = self._without(replaces) | {number: sample}
        words = sorted({each.text for each in samples.values()})
        if len(words) > MOST_WORDS:
            raise Misfit(
                f"the som-elman engine can learn {MOST_WORDS} different words; "
                "use the engine svm for a larger vocabulary"
            )
        before = known.read(ink, expectation)
        if known.model and known.due:
            model = known.model.taught(sample, replaces, words, self._seed)
            self._known = _Knowledge(samples, model, known.due - 1)
            self._tick()
        else:
            self._refit(samples)
        return before

    def forget(self, numbers: Sequence[int]) -> None:
        """Weights cannot give back one label's part in them, so they are fitted anew."""
        self._refit(self._without(numbers))

    @property
    def samples(self) -> list[Sample]:
        return list(self._known.samples.values())

    def state(self) -> State:
        known = self._known
        model = nested("model", known.model.state() if known.model else {})
        return {"due": np.array(known.due), **model}

    def restore(self, samples: list[Sample], state: State) -> None:
        model = Model.restore(part("model", state)) if samples else None
        self._known = _Knowledge({each.number: each for each in samples}, model, int(state["due"]))

    def relearn(self, samples: list[Sample]) -> None:
        self._refit({each.number: each for each in samples})

    def _without(self, numbers: Sequence[int]) -> dict[int, Sample]:
        samples = dict(self._known.samples)
        for number in numbers:
            del samples[number]
        return samples

    def _refit(self, samples: dict[int, Sample]) -> None:
        self._tick()
        model = Model.fit(samples.values(), self._seed, self._tick) if samples else None
        self._known = _Knowledge(samples, model, int(GROWTH * min(len(samples), MOST_FITTED)))

    def _tick(self) -> None:
        self.progress += 1
