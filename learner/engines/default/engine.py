"""The default engine: a model for each scribe, and the starting hand for writing like none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import msgspec
import numpy as np

from copista.learner.arrays import Bytes, State, nested, part
from copista.learner.engines.default.decoder import Decoded
from copista.learner.engines.default.model import Model
from copista.learner.engines.default.scribe import Scribe
from copista.learner.engines.default.second_opinion import Reading, overrules
from copista.learner.engines.interface import Engine
from copista.learner.engines.sample import Sample, admit
from copista.learner.imaging.ink import Ink
from copista.learner.language.prior import Expectation
from copista.learner.network.penmanship import style_of
from copista.learner.network.reader import starting_hand
from copista.learner.network.strip import ink_of
from copista.learner.results import Survey, Transcription, Unit
from copista.learner.scribes import likeliest, newcomers, twin
from copista.learner.settings import Settings
from copista.learner.start_file import Start
from copista.learner.style import Style, log_odds, pooled
from copista.learner.text import GAP, SPACE

MOST_SCRIBES = 16
"""Each may have a tuned network. Beyond these, a label goes to the scribe that it is most like."""
LATEST_STYLES = 200
"""A scribe's style is that of so many of its latest pages, or labels that had no page."""

Styles = dict[int, Style | None]
"""By the number of each label, the style of its page, or else its own. A character has none.
The style that came with a start has the number GIVEN."""
GIVEN = -1


@dataclass(frozen=True, eq=False)
class _Known:
    """A scribe, and how it writes. This is replaced and never changed, so reads need no lock."""

    scribe: Scribe
    styles: Styles

    @cached_property
    def taught(self) -> dict[Style | None, None]:
        """Each of its styles once, in order."""
        return dict.fromkeys(self.styles.values())

    @cached_property
    def latest(self) -> list[Style]:
        return list(filter(None, self.taught))[-LATEST_STYLES:]

    @cached_property
    def style(self) -> Style | None:
        return pooled(self.latest) if self.latest else None

    def is_overruled(self, style: Style | None, own: Reading, untaught: Reading) -> bool:
        """Whether the starting hand reads an image instead. It never does on a labelled page."""
        if style is None or style in self.taught or not self.scribe.model.is_comparable:
            return False
        odds = log_odds(style, [self.style])[0] if self.style else None
        return overrules(odds, own, untaught)

    def without(self, numbers: Sequence[int]) -> Styles:
        styles = self.styles.copy()
        for number in numbers:
            styles.pop(number, None)
        return styles


class Reader(Engine):
    units: tuple[Unit, ...] = ("character", "word", "line")

    def __init__(self, settings: Settings, starts: Sequence[Start] = ()) -> None:
        """`starts` are the scribes that another hand gave. They come first, and never go."""
        self.progress = 0
        self._settings = settings
        self._starting = Scribe(settings, self._tick)
        self._starts, self._hurried = starts, False
        self._known = self._given()

    @property
    def classes(self) -> int:
        return len(self._written() - {SPACE, GAP})

    @property
    def support_vectors(self) -> int:
        return sum(model.machine.support_vectors for model in self.models)

    @property
    def scribes(self) -> list[Style]:
        return [each.style for each in self._known if each.style]

    @property
    def models(self) -> list[Model]:
        """Each scribe's, or else the starting hand's."""
        return [each.scribe.model for each in self._known] or [self._starting.model]

    @property
    def settled(self) -> bool:
        return not self._hurried and all(each.scribe.settled for each in self._known)

    @property
    def hurried(self) -> bool:
        return self._hurried

    def hurry(self) -> None:
        self._hurried = True
        self._known = self._given()

    def abandon(self) -> None:
        for each in self._known:
            each.scribe.abandon()
        self._hurried = False

    def settle(self) -> None:
        while owing := [each.scribe for each in self._known if not each.scribe.settled]:
            owing[0].settle()
        self._hurried = False

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription:
        if (ink := ink_of(grey)) is None:
            return Transcription()
        scribe, read = self._reading(ink, unit, expectation)
        return read(scribe).transcription

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        if (ink := ink_of(grey)) is None:
            return Transcription(prefix)
        scribe, _ = self._reading(ink, unit, expectation)
        return scribe.complete(ink, unit, expectation, prefix)

    def compare(self, grey: Bytes, text: str, unit: Unit, page: Survey | None) -> Transcription:
        if (ink := ink_of(grey)) is None:
            return Transcription(text)
        scribe, _ = self._reading(ink, unit, replace(Expectation.under(self._settings), page=page))
        return scribe.compare(ink, text, unit, page)

    def suspects(self) -> dict[int, tuple[float, str]]:
        return dict(item for each in self._known for item in each.scribe.suspects().items())

    def set_aside(self) -> dict[int, str]:
        records = (dict(model.judgements.aside) for model in self.models)
        return dict(item for record in records for item in record.items())

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        ink = admit(ink_of(grey), text, self._written())
        return self._learn(Sample.of(number, ink, text, unit), replaces, expectation)

    def forget(self, numbers: Sequence[int]) -> None:
        for each in self._known:
            if own := [number for number in numbers if number in each.styles]:
                self._take_from(each, own)

    @property
    def samples(self) -> list[Sample]:
        held = (sample for model in self.models for sample in model.samples.values())
        return sorted(held, key=lambda sample: sample.number)

    def starts(self) -> list[Start]:
        """The scribes that have a network of their own, those with most labels first."""
        ranked = sorted(self._known, key=lambda each: -len(each.styles))
        tuned = (each for each in ranked if each.scribe.model.network is not starting_hand())
        return [each.scribe.model.as_start(each.style) for each in tuned]

    def for_reading(self) -> tuple[list[Sample], State]:
        return [], self.state(labels=False)

    def state(self, labels: bool = True) -> State:
        record = msgspec.msgpack.encode(([each.styles for each in self._known], self._hurried))
        state = {"scribes": np.frombuffer(record, np.uint8)}
        for k, each in enumerate(self._known):
            state |= nested(f"scribe{k}", each.scribe.state(labels))
        return state

    def restore(self, samples: list[Sample], state: State) -> None:
        kinds = tuple[list[Styles], bool]
        groups, self._hurried = msgspec.msgpack.decode(state["scribes"].data, type=kinds)
        self._known = ()
        for k, styles in enumerate(groups):
            own = [sample for sample in samples if sample.number in styles]
            start = self._starts[k] if GIVEN in styles else None
            scribe = Scribe(self._settings, self._tick, start=start)
            scribe.restore(own, part(f"scribe{k}", state))
            self._known += (_Known(scribe, styles),)

    def relearn(self, samples: list[Sample]) -> None:
        self.hurry()
        for sample in samples:
            self._learn(sample, [], Expectation())
        self.settle()

    def _reading(
        self, ink: Ink, unit: Unit, expectation: Expectation
    ) -> tuple[Scribe, Callable[[Scribe], Decoded]]:
        """The scribe that reads an image, and a way to have it read that repeats no work."""
        read = cache(lambda scribe: scribe.read(ink, unit, expectation))
        style = _style(ink, unit, expectation.page) if self._known else None
        insist = expectation.closed and not expectation.lexicon  # The starting hand has no words.
        if not (known := self._find(style, insist)):
            return self._starting, read
        own, untaught = (partial(read, each) for each in (known.scribe, self._starting))
        is_overruled = not insist and known.is_overruled(style, own, untaught)
        return self._starting if is_overruled else known.scribe, read

    def _find(self, style: Style | None, insist: bool) -> _Known | None:
        """Labels and reads go the same way, so a label counts at once for its own page."""
        everyone = self._known
        if having := next((each for each in everyone if style in each.taught), None):
            return having
        if style is None:
            return max(everyone, key=lambda each: len(each.styles), default=None)
        styled = [each for each in everyone if each.style]
        number = likeliest(style, [each.style for each in styled if each.style], insist)
        if number is not None:
            return styled[number]
        return next((each for each in everyone if not each.style), None)

    def _learn(
        self, sample: Sample, replaces: Sequence[int], expectation: Expectation
    ) -> Transcription:
        style = _style(sample.ink, sample.unit, expectation.page)
        known = self._find(style, insist=len(self._known) >= MOST_SCRIBES)
        known = known or self._new()
        own = [number for number in replaces if number in known.styles]
        self.forget([number for number in replaces if number not in own])
        before = known.scribe.learn(sample, own, expectation)
        untaught = cache(partial(self._starting.read, sample.ink, sample.unit, expectation))
        if known.is_overruled(style, lambda: before, untaught):
            before = untaught()
        known = self._restyle(known, known.without(own) | {sample.number: style})
        self._join_twin(known if expectation.page else self._part_newcomer(known))
        return before.transcription

    def _part_newcomer(self, known: _Known) -> _Known:
        """Give the latest labels a scribe of their own if they need one. Returns the latest's."""
        strangers = {known.latest[place] for place in newcomers(known.latest)}
        if not strangers or len(self._known) >= MOST_SCRIBES:
            return known
        numbers = [k for k, style in known.styles.items() if style in strangers and k != GIVEN]
        if not 0 < len(numbers) < len(known.styles):
            return known
        return self._move(numbers, known, self._new())

    def _join_twin(self, known: _Known) -> None:
        """More writing may show that two scribes are one. The one with more labels takes both."""
        others = [each for each in self._known if each is not known and each.style]
        if not known.style:
            return
        number = twin(known.style, [each.style for each in others if each.style])
        if number is not None:
            pair = known, others[number]
            smaller, larger = sorted(
                pair, key=lambda each: (GIVEN in each.styles, len(each.styles))
            )
            if GIVEN not in smaller.styles:
                self._move(list(smaller.styles), smaller, larger)

    def _move(self, numbers: list[int], old: _Known, new: _Known) -> _Known:
        new.scribe.adopt([old.scribe.model.samples[number] for number in numbers])
        styles = new.styles | {number: old.styles[number] for number in numbers}
        new = self._restyle(new, dict(sorted(styles.items())))
        self._take_from(old, numbers)
        return new

    def _take_from(self, known: _Known, numbers: list[int]) -> None:
        if self._restyle(known, known.without(numbers)).styles:
            known.scribe.forget(numbers)

    def _given(self) -> tuple[_Known, ...]:
        return tuple(
            _Known(Scribe(self._settings, self._tick, self._hurried, start), {GIVEN: start.style})
            for start in self._starts
        )

    def _new(self) -> _Known:
        return _Known(Scribe(self._settings, self._tick, self._hurried), {})

    def _restyle(self, known: _Known, styles: Styles) -> _Known:
        """A scribe that is new is added, and one with no labels left is dropped."""
        new = _Known(known.scribe, styles)
        everyone = self._known if known in self._known else (*self._known, known)
        everyone = tuple(new if each is known else each for each in everyone)
        self._known = tuple(each for each in everyone if each.styles)
        if not styles:
            known.scribe.abandon()
        return new

    def _written(self) -> set[str]:
        return {character for model in self.models for character in model.written}

    def _tick(self) -> None:
        self.progress += 1


def _style(ink: Ink, unit: Unit, page: Survey | None) -> Style | None:
    if page and page.style:
        return page.style
    return None if unit == "character" else style_of(ink)
