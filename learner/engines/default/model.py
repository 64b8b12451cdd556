"""All that a hand has learned: a network, and what each label since has added to it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Self
from unicodedata import normalize

import msgspec
import numpy as np

from copista.learner.arrays import Array, Floats, Ints, State, nested, part
from copista.learner.engines.default import slips
from copista.learner.engines.default.alignment import Alignment, likeliest
from copista.learner.engines.default.alphabet import Alphabet, alphabet_of
from copista.learner.engines.default.confidence import Calibration, Case, doubt_of
from copista.learner.engines.default.corrector import Corrector
from copista.learner.engines.default.judgement import Judgements, Verdict
from copista.learner.engines.default.sizing import Sizes, proportioned
from copista.learner.engines.default.sparing import Capitals
from copista.learner.engines.sample import Sample
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import Strip
from copista.learner.language.likeness import TELLING, Likeness
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.network import ctc, strip
from copista.learner.network.reader import Network, starting_hand
from copista.learner.network.strip import Build
from copista.learner.results import Survey, Unit
from copista.learner.settings import Settings
from copista.learner.start_file import Start
from copista.learner.style import Style
from copista.learner.svm.machine import Machine

OTHER_WIDTH, OTHER_THAN_PAGE = 0.12, 0.2
"""An image is read again if its first reading changes the log of its characters' width so much. The
second is for a width that its page gave, which is a better guess."""
UNTAUGHT = -30.0
"""The network's log probability of a class that it lacks."""
COPIES = 2
"""Distorted copies from which the SVM also learns what was misread."""
GROSS = 0.5
"""The shortfall at which a frame is misread so far that it is learned from those too."""
GIVEN_CHARACTERS = 1_000
"""To another hand, a scribe's language counts as so many characters of labels, at most."""
REMINDERS = 3
"""Samples that are taught again when forgetting leaves a class of theirs with no examples."""


class Look(NamedTuple):
    """What a model makes of an image, frame by frame."""

    strip: Strip
    build: Build
    vectors: Floats
    logs: Floats


class Study(NamedTuple):
    """What a sample has to teach, worked out while others still read."""

    sample: Sample
    verdict: Verdict
    vectors: Floats
    classes: Ints
    misread: Array
    doubt: float
    cases: Sequence[Case] = ()


@dataclass(eq=False)
class Model:
    network: Network
    alphabet: Alphabet
    corrector: Corrector
    sizes: Sizes
    calibration: Calibration = field(default_factory=Calibration)
    judgements: Judgements = field(default_factory=Judgements)
    samples: dict[int, Sample] = field(default_factory=dict)
    written: Counter[str] = field(default_factory=Counter)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    likeness: Likeness = field(default_factory=Likeness)
    """Of its words and lines."""
    lone: set[int] = field(default_factory=set)
    """The numbers of its lone characters."""
    letters: Counter[str] = field(default_factory=Counter)
    """Their texts."""
    is_comparable: bool = False
    """Whether it is tuned to labels that the starting hand reads in the main, so that the scores of
    their readings can be compared. In a cipher, the starting hand is sure of other words."""
    capitals: Capitals = field(default_factory=Capitals)

    @classmethod
    def untaught(cls, settings: Settings, start: Start | None = None) -> Self:
        """The starting hand, or else the `start` that another hand gave."""
        network = start.network if start else starting_hand()
        corrector = Corrector.untaught(network, settings)
        if not start:
            return cls(network, alphabet_of(network.points), corrector, Sizes.of([]))
        known = (
            each for each in start.characters if set(normalize("NFD", each)) <= {*network.points}
        )
        alphabet = alphabet_of(network.points).widened(known)
        model = cls(
            network, alphabet, corrector, Sizes(start.sizes), Calibration(start.calibration)
        )
        model.likeness, model.is_comparable = start.likeness, start.is_comparable
        classes = [k for k, point in enumerate(network.points) if point in start.favours]
        model.capitals = Capitals(classes, [start.favours[network.points[k]] for k in classes])
        return model

    def as_start(self, style: Style | None) -> Start:
        """What another hand can begin with. It has nothing of any one label."""
        share = min(1, GIVEN_CHARACTERS / max(self.likeness.characters, 1))
        gains = tuple(round(share * gain) for gain in self.likeness.gains)
        likeness = Likeness(gains, round(share * self.likeness.characters))
        usual = self.sizes.summary(), self.calibration.weights
        capitals = (self.network.points[k] for k in self.capitals.classes)
        return Start(
            self.network,
            self.alphabet.characters,
            style,
            *usual,
            likeness,
            self.is_comparable,
            dict(zip(capitals, self.capitals.factors, strict=True)),
        )

    @property
    def machine(self) -> Machine:
        return self.corrector.machine

    @property
    def is_tuned(self) -> bool:
        return self.corrector.fitted >= 0

    @property
    def languages(self) -> Likeness:
        """What all its labels tell of their language."""
        if self.likeness.characters >= TELLING:
            return self.likeness
        return self.likeness.plus(_of_letters(frozenset(self.letters.items())))

    def look(self, ink: Ink, unit: Unit, page: Survey | None = None) -> Look:
        usual = page.size if page and unit != "character" and not self.sizes.are_ripe else ()
        build, guessed = self.sizes.build(ink, unit, usual)
        if unit == "character":
            return self._look(ink, build, lone=True)
        look = self._look(ink, proportioned(build))
        count = max(len(likeliest(look.logs)), 1)
        widening = (
            strip.LEANING * guessed * np.log(strip.measures_of(ink).length / count / build.width)
        )
        if guessed < 0.1 or abs(widening) < (OTHER_THAN_PAGE if usual else OTHER_WIDTH):
            return look
        width = build.width * np.exp(widening.clip(-0.7, 0.7))
        return self._look(ink, proportioned(build._replace(width=width)))

    def lay(self, text: str, look: Look, alphabet: Alphabet) -> tuple[Look, Alignment | None]:
        """A text on the frames of a look, or of a wider one if it needs more. None may do."""
        label = alphabet.label(text)
        if (crowding := 1.5 * ctc.frames_needed(label) / len(look.logs)) > 1.1:
            width = look.build.width / crowding / 1.2
            look = self._look(look.strip.ink, look.build._replace(width=width))
        return look, _laid(label, look, alphabet)

    def study(self, sample: Sample, look: Look, copies: int = COPIES) -> Study:
        alphabet = self.alphabet.widened(sample.characters)
        read, doubt = likeliest(look.logs), doubt_of(look.logs)
        look, alignment = self.lay(sample.text, look, alphabet)
        verdict = Verdict.of(sample, alignment, alphabet.spelled(read))
        if alignment is None:
            return Study(sample, verdict, look.vectors[:0], read[:0], read[:0], doubt)
        known = alignment.transcribed
        examples = [(look.vectors[known], alignment.classes[known], alignment.misread[known])]
        errors = alignment.path[alignment.shortfalls > GROSS]
        rng = np.random.default_rng(sample.number)
        for _ in range(copies if len(errors) else 0):
            copy = self._look(look.strip.ink, look.build, rng)
            if laid := _laid(alignment.label, copy, alphabet):
                near = laid.transcribed & (np.abs(laid.path[:, None] - errors) <= 1).any(axis=1)
                examples.append((copy.vectors[near], laid.classes[near], laid.misread[near]))
        vectors, classes, misread = map(np.concatenate, zip(*examples, strict=True))
        return Study(sample, verdict, vectors, classes, misread, doubt)

    def learn(self, study: Study) -> None:
        sample = study.sample
        earlier = [*islice(reversed(self.samples.values()), slips.REACH)][::-1]
        self.count([sample])
        if self.judgements.admit(sample, study.verdict, earlier, study.doubt):
            self.sizes = self.sizes.changed([sample], [])
            self.calibration.observe(study.cases, sample.number)
            self.practise(study)

    def practise(self, study: Study) -> None:
        self.corrector.learn(study.vectors, study.classes, study.misread, study.sample.number)

    def forget(self, numbers: Sequence[int]) -> None:
        gone = [self.samples.pop(number) for number in numbers]
        self.written -= Counter(c for sample in gone for c in sample.characters)
        self.letters -= Counter(sample.text for sample in gone if sample.number in self.lone)
        self.lone = self.lone.difference(numbers)
        self.vocabulary.add(*_running_text(gone), sign=-1)
        self.likeness = self.likeness.plus(Likeness.of(_running_text(gone)), sign=-1)
        self.sizes = self.sizes.changed([], numbers)
        self.judgements.forget(numbers)
        self.calibration.forget(np.array(numbers))
        classes = self.machine.classes
        self.corrector.forget(numbers)
        for lost in np.setdiff1d(classes, self.machine.classes):
            learned = (s for s in reversed(self.samples.values()) if self.judgements.learned(s))
            showing = (s for s in learned if lost in self.alphabet.label(s.text))
            for sample in islice(showing, REMINDERS):
                self.practise(self.study(sample, self.look(sample.ink, sample.unit)))

    def count(self, samples: Sequence[Sample]) -> None:
        """Hold samples, and learn their language."""
        characters = [c for sample in samples for c in sample.characters]
        self.samples.update((sample.number, sample) for sample in samples)
        self.written.update(characters)
        lone = {each.number: each.text for each in samples if each.unit == "character"}
        self.lone.update(lone)
        self.letters.update(lone.values())
        self.alphabet = self.alphabet.widened(characters)
        self.vocabulary.add(*_running_text(samples))
        self.likeness = self.likeness.plus(Likeness.of(_running_text(samples)))

    def hold(self, added: Sample | None, forgotten: Sequence[int]) -> None:
        """Keep track of the samples and learn nothing, in a model that a refit will replace."""
        self.written -= Counter(c for n in forgotten for c in self.samples.pop(n).characters)
        if added:
            self.samples[added.number] = added
            self.written.update(added.characters)

    def state(self, labels: bool = True) -> State:
        """All but its network and its samples. Without `labels`, it is all that reading needs."""
        judgements = self.judgements if labels else Judgements()
        alphabet = self.alphabet.points, self.alphabet.characters
        record = msgspec.msgpack.encode((judgements, self.is_comparable, self.capitals, *alphabet))
        return {
            "record": np.frombuffer(record, np.uint8),
            "fitted": np.array(self.corrector.fitted),
            "sizes": self.sizes.rows,
            **nested("counted", {} if labels else self._counted()),
            **nested("machine", self.machine.state()),
            **nested("calibration", self.calibration.state()),
        }

    @classmethod
    def restore(
        cls, network: Network, samples: list[Sample], state: State, start: Start | None = None
    ) -> Self:
        kinds = tuple[Judgements, bool, Capitals, tuple[str, ...], tuple[str, ...]]
        record = msgspec.msgpack.decode(state["record"].data, type=kinds)
        judgements, is_comparable, capitals, *alphabet = record
        model = cls(
            network,
            Alphabet(*alphabet),
            Corrector(network, Machine.restore(part("machine", state)), int(state["fitted"])),
            Sizes(state["sizes"]),
            Calibration.restore(part("calibration", state)),
            judgements,
            is_comparable=is_comparable,
            capitals=capitals,
        )
        model.likeness = start.likeness if start else model.likeness
        model.count(samples)
        if counted := part("counted", state):
            sums = tuple[dict[str, int], dict[str, int], set[int], Likeness]
            written, letters, model.lone, model.likeness = msgspec.msgpack.decode(
                counted["sums"].data, type=sums
            )
            model.written, model.letters = Counter(written), Counter(letters)
            model.vocabulary = Vocabulary.restore(counted)
        return model

    def _counted(self) -> State:
        """What `count` has made of the samples, which reading needs in their place."""
        sums = self.written, self.letters, self.lone, self.likeness
        packed = msgspec.msgpack.encode(sums, order="deterministic")
        return {"sums": np.frombuffer(packed, np.uint8), **self.vocabulary.state()}

    def _look(
        self, ink: Ink, build: Build, rng: np.random.Generator | None = None, lone: bool = False
    ) -> Look:
        seen = strip.strip_of(ink, build) if rng is None else strip.distorted(ink, build, rng)
        features, logs = self.network.run(seen.pixels)
        vectors = self.corrector.vectors(features)
        logs = self.corrector.corrected(vectors, padded(logs, self.alphabet), lone, self.lone)
        return Look(seen, build, vectors, self.capitals.evened(logs))


def padded(logs: Floats, alphabet: Alphabet) -> Floats:
    """Log probabilities with a column for each of an alphabet's points."""
    if not (lacking := len(alphabet.points) - logs.shape[1]):
        return logs
    return np.hstack([logs, np.full((len(logs), lacking), UNTAUGHT, np.float32)])


@lru_cache(maxsize=4)
def _of_letters(counts: frozenset[tuple[str, int]]) -> Likeness:
    return Likeness.of_letters(dict(counts))


def _laid(label: Ints, look: Look, alphabet: Alphabet) -> Alignment | None:
    room = ctc.frames_needed(label) <= len(look.logs)
    return Alignment.of(padded(look.logs, alphabet), label) if room else None


def _running_text(samples: Sequence[Sample]) -> list[str]:
    return [sample.text for sample in samples if sample.unit != "character"]
