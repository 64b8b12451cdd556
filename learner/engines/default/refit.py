"""A new model from the starting hand and the samples in force, and from nothing else."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median

import msgspec
import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints
from copista.learner.engines.default import sparing
from copista.learner.engines.default.alignment import likeliest
from copista.learner.engines.default.composing import composed
from copista.learner.engines.default.confidence import TUNED, Calibration
from copista.learner.engines.default.corrector import Corrector
from copista.learner.engines.default.decoder import Decoder
from copista.learner.engines.default.judgement import DISCORD, Verdict
from copista.learner.engines.default.model import Model
from copista.learner.engines.default.schedule import FIRST, size
from copista.learner.engines.default.sizing import proportioned
from copista.learner.engines.default.slips import slipped
from copista.learner.engines.sample import Sample
from copista.learner.language.codes import SHIPPED
from copista.learner.language.lattice import SPACE_CLASS
from copista.learner.language.prior import Expectation
from copista.learner.network import ctc, strip
from copista.learner.network.reader import Network
from copista.learner.network.strip import FRAME, Build
from copista.learner.network.tuning import Tuner
from copista.learner.scores import Scores
from copista.learner.settings import Settings
from copista.learner.start_file import Start

RATE = 0.006
"""Of the first steps. It falls to nothing."""
WARM_UP = 10
PASSES, PAGE, EASING = 12, 1_300, 0.55
"""Passes over a page's characters or fewer. Beyond that, the work grows as their number to this
power."""
CONTRARY_PASSES = 20
"""The same for what may be an alphabet of its own."""
SAFE_SHARES, BOLD_SHARE = (0.5, 0.65), 0.85
"""The shares of the way from the starting weights to the tuned ones that a network may go. The safe
one rises from the first value to the second as the labels grow to a page."""
BOLD_HANDICAP = 1.15
"""A factor on the bold share's shortfall, since a few held-out lines say little."""
EASY = 0.3
"""A sample that the starting hand reads rightly has little to teach, and takes part in this share
of the passes. The work that this saves is not spent on the others."""
MOST_WORK = 150_000
"""Characters that one refit tunes on, counting each pass."""
HELD_OUT, MOST_HELD_OUT = 8, 3_000
"""One sample in this many, up to so many characters, is kept out of the first part of tuning. How
they are read then tells how far the model may be trusted."""
FIRST_PART = 0.6
CONTRARY = 1 / 3
"""If more than this share of the text seems misplaced, it may be in an alphabet of its own."""
UNREADABLE = 0.5
"""The starting hand gives no second opinion on a scribe whose words it reads with a higher CER."""
RECENT, RARE = 2_000, 10
"""The SVM starts from this many of the latest characters, and from enough of each rarer one."""
ROW_WIDTH = 800
"""Columns that one step of tuning takes, at the least."""
COMPOSED, MOST_COMPOSED = 1.0, 2_500
"""Words that are composed for each lone character, and at most. Real words take their place."""
TRIAL_WORDS, ILLEGIBLE = 100, 0.42
"""If the starting hand reads so many composed words with a CER above this, the crops do not make
words, as when they hold parts of their neighbours. Tuning on those would harm real writing."""
COMPOSED_PASSES, COMPOSED_RATE = 2, 0.6
"""Their rate is this share of `RATE`, since their joins are not the scribe's."""


class Refit:
    """`tick` is called between steps, and may raise to end the work."""

    def __init__(
        self,
        samples: Sequence[Sample],
        settings: Settings,
        tick: Callable[[], None],
        start: Start | None = None,
    ):
        self._samples, self._settings, self._tick = list(samples), settings, tick
        self._expectation = Expectation.under(settings)
        self._start, self._given = Model.untaught(settings, start), start
        self._start.alphabet = self._start.alphabet.widened(
            c for sample in samples for c in sample.characters
        )
        self._builds: dict[int, Build] = {}
        self._easy: set[int] = set()
        self._untaught = Scores()  # Of the starting hand, on real words and composed ones.
        self._composed = self._compose()
        self._start.sizes = self._start.sizes.changed([*self._composed, *self._samples], [])

    def run(self) -> Model:
        first = self._verdicts(self._start, self._samples)
        words = (sample for sample in self._samples if sample.unit != "character")
        self._easy = {each.number for each in words if first[each.number].reading == each.text}
        slips = slipped(self._samples, [verdict.reading for verdict in first.values()])
        samples = [sample for sample in self._samples if sample.number not in slips]
        samples = [sample for sample in samples if self._composed or sample.unit != "character"]
        doubted = [sample for sample in samples if first[sample.number].objection]
        fitting = [sample for sample in samples if not first[sample.number].objection]
        readings = (first[sample.number].reading for sample in fitting)
        model, spared = None, sparing.spared((sample.text for sample in fitting), readings)
        if size(doubted) > CONTRARY * size(samples) and size(samples) >= FIRST:
            model = self._tuned(samples, [], doubted[1::4] or doubted, spared=set())
        if model is None and size(fitting) >= FIRST:
            model = self._tuned(fitting, doubted, [], spared)
        if model:
            is_comparable = not self._given or self._given.is_comparable
            model.is_comparable = is_comparable and self._is_readable(samples, first)
        return self._finished(model or self._start, first, slips)

    def _is_readable(self, samples: list[Sample], first: dict[int, Verdict]) -> bool:
        """Whether the starting hand reads most of the scribe's words as they are labelled."""
        for sample in samples:
            if sample.unit != "character":
                self._untaught.add(sample.text, first[sample.number].reading)
        return self._untaught.character_errors < UNREADABLE * self._untaught.characters

    def _tuned(
        self, samples: list[Sample], doubted: list[Sample], probes: list[Sample], spared: set[str]
    ) -> Model | None:
        """A model tuned on `samples`, and on those `doubted` that turn out to fit.

        It is `None` if what the others teach does not make the `probes` fit.
        """
        stride = max(HELD_OUT, size(samples) // MOST_HELD_OUT)
        running = [sample for sample in samples if sample.unit != "character"]
        held = {sample.number: sample for sample in running[stride // 2 :: stride] + probes}
        rest = [sample for sample in samples if sample.number not in held]
        passes: float = CONTRARY_PASSES if probes else PASSES
        easy = size(sample for sample in running if sample.number in self._easy)
        passes *= min(1, (max(size(running), 1) / PAGE) ** (EASING - 1))
        work = passes * (size(running) - (1 - EASY) * easy)
        work = min(work + COMPOSED_PASSES * size(self._composed), MOST_WORK)
        tuner = Tuner(self._start.network, self._start.alphabet.points, spared)
        self._tune(tuner, rest or samples, work, 0, FIRST_PART)
        share, trial, verdicts = self._best_blend(tuner, rest, list(held.values()))
        if probes and median(verdicts[probe.number].discord for probe in probes) > DISCORD:
            return None
        for sample in held.values():
            look = trial.look(sample.ink, sample.unit)
            cases = Decoder(trial, self._expectation).cases(look, sample)
            trial.calibration.observe(cases, sample.number)
            trial.judgements.note(sample, verdicts[sample.number])
            self._tick()
        verdicts = self._verdicts(trial, doubted)
        cleared = [sample for sample in doubted if not verdicts[sample.number].objection]
        self._tune(tuner, rest + 2 * [*held.values(), *cleared], work, FIRST_PART, 1)
        model = self._holding(tuner.network(share), [])
        text = "".join(sample.text for sample in samples)
        model.capitals = sparing.Capitals.of(model.alphabet.points, text)
        model.calibration, model.judgements = trial.calibration, trial.judgements
        return model

    def _compose(self) -> list[Sample]:
        lone = [sample for sample in self._samples if sample.unit == "character"]
        if size(self._samples) < FIRST or not lone:
            return []
        count = min(COMPOSED * len(lone), MOST_COMPOSED) * (len(lone) / size(self._samples))
        counted = Model.untaught(self._settings, self._given)
        counted.count(self._samples)
        named = self._expectation.language
        codes = [named] if named in SHIPPED else counted.languages.candidates
        languages, count = [code for code in codes if code], math.ceil(count)
        words = composed(lone, languages, max(count, TRIAL_WORDS), len(lone))
        if np.mean([sample.text[0] in counted.network.points for sample in lone]) < 0.5:
            return words[:count]  # The starting hand cannot judge words in another script.
        for word in words[:TRIAL_WORDS]:
            read = likeliest(counted.look(word.ink, word.unit).logs)
            self._untaught.add(word.text, counted.alphabet.spelled(read))
            self._tick()
        return words[:count] if self._untaught.cer < ILLEGIBLE else []

    def _build(self, sample: Sample) -> Build:
        if sample.number not in self._builds:  # A composed word is measured when it is first used.
            build, _ = self._start.sizes.build(sample.ink, sample.unit)
            self._builds[sample.number] = proportioned(build)
        return self._builds[sample.number]

    def _best_blend(
        self, tuner: Tuner, taught: list[Sample], held: list[Sample]
    ) -> tuple[float, Model, dict[int, Verdict]]:
        """The share of the tuning under which the `held` samples fit best, and how they fit."""
        trials, safe = [], float(np.interp(size(taught), (2 * FIRST, PAGE), SAFE_SHARES))
        for share, handicap in ((safe, 1), (BOLD_SHARE, BOLD_HANDICAP)):
            model = self._holding(tuner.network(share), taught)
            verdicts = self._verdicts(model, held)
            shortfall = handicap * sum(verdict.shortfall for verdict in verdicts.values())
            trials.append((shortfall, (share, model, verdicts)))
        return min(trials, key=lambda trial: trial[0])[1]

    def _tune(
        self, tuner: Tuner, samples: list[Sample], work: float, first: float, last: float
    ) -> None:
        """Do the part of the `work` that lies between two shares of it."""
        done = first
        lone = [sample for sample in samples if sample.unit == "character"]
        running = [sample for sample in samples if sample.unit != "character"]
        share = COMPOSED_PASSES * size(self._composed) / work if running else 1
        real, made = (
            self._practice(each, len(samples))
            for each in (running, [*self._composed, *lone[-len(self._composed) // 4 :]])
        )
        while done < last:
            is_made = int(share * (tuner.steps + 1)) > int(share * tuner.steps)
            pixels, label = next(made if is_made else real)
            warmth = min((tuner.steps + 1) / WARM_UP, 1)
            rate = RATE * (COMPOSED_RATE if is_made else 1)
            tuner.step(pixels, label, rate * warmth * (1 - done))
            done += max(len(label), pixels.shape[1] / 20) / work
            self._tick()

    def _practice(self, samples: Sequence[Sample], seed: int) -> Iterator[tuple[Floats, Ints]]:
        """Samples set end to end, with spaces between, in one shuffled pass after another."""
        rng = np.random.default_rng(seed)
        strips: list[Bytes] = []
        label: list[int] = []
        while True:
            for k in rng.permutation(len(samples)):
                sample = samples[k]
                if sample.number in self._easy and rng.random() > EASY:
                    continue
                pixels = strip.distorted(sample.ink, self._build(sample), rng).pixels
                classes = self._start.alphabet.label(sample.text)
                if lacking := max(ctc.frames_needed(classes) + 2 - pixels.shape[1] // FRAME, 0):
                    pixels = np.pad(pixels, ((0, 0), (0, FRAME * lacking)))
                if strips:
                    label.append(SPACE_CLASS)
                strips.append(pixels)
                label += classes.tolist()
                if sum(each.shape[1] for each in strips) >= ROW_WIDTH:
                    row = strip.holed(np.hstack(strips), rng)
                    yield np.divide(row, 255, dtype=np.float32), np.array(label)
                    strips, label = [], []

    def _holding(self, network: Network, samples: list[Sample]) -> Model:
        start = self._start
        corrector = Corrector.untaught(network, self._settings, self._samples[-1].number)
        model = Model(network, start.alphabet, corrector, start.sizes, Calibration(TUNED))
        model.likeness = self._given.likeness if self._given else model.likeness
        model.count(samples)
        return model

    def _verdicts(self, model: Model, samples: list[Sample]) -> dict[int, Verdict]:
        verdicts = {}
        for sample in samples:
            look = model.look(sample.ink, sample.unit)
            self._builds.setdefault(sample.number, look.build)
            verdicts[sample.number] = model.study(sample, look, copies=0).verdict
            self._tick()
        return verdicts

    def _finished(self, model: Model, first: dict[int, Verdict], slips: dict[int, str]) -> Model:
        """Judge every sample, and start the SVM on some of those that are learned."""
        last = first if model is self._start else self._verdicts(model, self._samples)
        judgements = model.judgements
        judging = judgements.reads or not judgements.discords
        for number, verdict in last.items():
            # A tuned network has learned some wrong labels by heart, so the untuned one has a say.
            shortfall = (verdict.shortfall + first[number].shortfall / 2) / 1.5
            judgements.verdicts[number] = msgspec.structs.replace(verdict, shortfall=shortfall)
            if judging and verdict.objection:
                judgements.aside[number] = verdict.objection
        judgements.aside |= slips
        model.count(self._samples)
        for sample in _worth_practising(list(filter(judgements.learned, self._samples))):
            model.practise(model.study(sample, model.look(sample.ink, sample.unit)))
            self._tick()
        return model


def _worth_practising(samples: list[Sample]) -> list[Sample]:
    chosen, seen = [], Counter[str]()
    for sample in reversed(samples):
        characters = sample.characters
        if seen.total() < RECENT or any(seen[character] < RARE for character in characters):
            chosen.append(sample)
            seen.update(characters)
    return chosen[::-1]
