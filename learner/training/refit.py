"""Fitting a whole model to a hand's samples: geometry, cuts, network and SVM."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Ints
from copista.learner.features.network import BATCH, Network, Trainer
from copista.learner.features.space import LEARNED, PLAIN, Space
from copista.learner.imaging.geometry import measure
from copista.learner.language.symbols import symbol_table
from copista.learner.reading.graph import FIXED_CLASSES
from copista.learner.reading.model import GAMMA, Model
from copista.learner.settings import Settings
from copista.learner.svm.machine import Machine
from copista.learner.text import GAP
from copista.learner.training.cold_start import find_cuts
from copista.learner.training.cutting import DISCORD, cut, mine, specimen_of
from copista.learner.training.opinion import Opinion, judge_character, opinion_of
from copista.learner.training.sample import Sample
from copista.learner.training.specimen import Examples, Specimen, joined

MEASURED = 300
"""Samples that are enough to measure a hand's geometry."""
COLD_CHARACTERS = 3_000
"""Characters from which a cold start fits its discriminant."""
MOST_EPOCHS, EPOCH_BUDGET = 60, 2_200
"""The network sees n characters EPOCH_BUDGET / √n times, but no more than MOST_EPOCHS."""
STAGES = (0.3, 0.7)
"""Shares of a training from cold. The cuts are found again after each."""
STRAY = 0.15
"""How far a line's discord may exceed the median while the cuts are still rough."""
RATE = 3e-3
SHUFFLED = 8_192
"""Examples that are held and shuffled at a time."""
COPIES = 3
"""Made-up words that each lone character appears in."""
LONGEST_MADE_UP = 6
JOINED = 0.3
"""The chance that a word is followed by another in a made-up line."""
SVM_EXAMPLES = 9_000
"""The SVM sees distorted copies of a small hand's characters until it has had this many."""
SVM_DISTORTION = (0.6, 1.0)
"""Of the first copy, and of the others."""
FINISHING_STEPS = 30


def refit(
    samples: Sequence[Sample], previous: Model | None, settings: Settings, tick: Callable[[], None]
) -> tuple[Model, dict[int, Opinion]]:
    """A new model of `samples`, and its opinion of each label.

    It starts from the network of `previous`, if that is given.
    """
    rng = np.random.default_rng(samples[-1].number)
    lengths = [len(sample.characters) for sample in samples]
    whole = [sample for sample in samples if GAP not in sample.text] or samples
    chosen = whole[:: -(-len(whole) // MEASURED)]
    geometry = measure([s.ink for s in chosen], [len(s.characters) for s in chosen])
    written = {character for sample in samples for character in sample.characters}
    characters = (*FIXED_CLASSES, *sorted(written.difference(FIXED_CLASSES)))
    specimens = []
    for sample in samples:
        specimens.append(specimen_of(sample, geometry, characters))
        tick()
    lone = [s for s, sample in zip(specimens, samples, strict=True) if sample.unit == "character"]
    words = [s for s, sample in zip(specimens, samples, strict=True) if sample.unit != "character"]
    network = _inherited(previous, characters) if previous else Network.random(len(characters), rng)
    fitting = _Fitting(network, words, lone, rng, tick)
    if previous:
        fitting.recut()
    else:
        fitting.cut_cold(symbol_table(characters)[:, 2])
    fitting.train_network(
        min(MOST_EPOCHS, EPOCH_BUDGET / np.sqrt(sum(lengths))), (1.0,) if previous else STAGES
    )
    machine = Machine(LEARNED + PLAIN, settings.C, GAMMA, settings.support_vectors)
    model = Model(geometry, characters, network, fitting.space(), machine)
    fitting.train_machine(model, -(-SVM_EXAMPLES // max(sum(lengths), SVM_EXAMPLES // 8)))
    opinions = {}
    for specimen, sample in zip(specimens, samples, strict=True):
        if sample.unit == "character":
            judge_character(specimen, network)
        opinions[sample.number] = opinion_of(specimen, characters)
    return model, opinions


def _inherited(previous: Model, characters: tuple[str, ...]) -> Network:
    """A copy of a model's network, with its outputs matched by character."""
    *hidden, old = previous.network.layers
    output = np.repeat(old.mean(axis=1, keepdims=True), len(characters), axis=1)
    for c, character in enumerate(previous.characters[: previous.network.classes]):
        if character in characters:
            output[:, characters.index(character)] = old[:, c]
    return Network([*(layer.copy() for layer in hidden), output])


@dataclass
class _Fitting:
    network: Network
    words: list[Specimen]
    """Words and lines, whose cuts must be found."""
    lone: list[Specimen]
    rng: np.random.Generator
    tick: Callable[[], None]

    def __post_init__(self) -> None:
        self.made_up = self._make_up()

    def cut_cold(self, kinds: Ints) -> None:
        if not self.words:
            return
        words, known = self._some(self.words), self._some(self.made_up)
        discriminant = find_cuts(words, known, kinds, self.rng, self.tick)
        for word in self.words if len(words) < len(self.words) else ():
            discriminant.cut(word)
            self.tick()

    def recut(self) -> None:
        self.made_up = self._make_up()
        for specimen in self.made_up:
            mine(specimen, self.network)
            self.tick()
        for word in self.words:
            cut(word, self.network)
            self.tick()

    def train_network(self, epochs: float, stages: Sequence[float]) -> None:
        trainer = Trainer(self.network, self.rng)
        size = sum(len(s.classes) for s in self.words + self.lone)
        seen, total = 0, epochs * size
        for goal in np.cumsum(stages) * total:
            batches = self._batches(min(SHUFFLED, int(total / 8)))
            while seen < goal:
                features, classes, _ = next(batches)
                seen += int(np.count_nonzero(classes))
                progress = min(seen / total, 1.0)
                trainer.step(features, classes, RATE * min(20 * progress, 1.02 - progress))
                self.tick()
            self.recut()

    def space(self) -> Space:
        specimens = self._some(list(self._epoch())) * 2
        features = np.vstack([s.examples(self.rng, 1.0).features for s in specimens])
        return Space.fit(features, self.network.embed(features))

    def train_machine(self, model: Model, passes: int) -> None:
        for turn in range(passes):
            for specimen in self._epoch():
                features, classes, owners = specimen.examples(self.rng, SVM_DISTORTION[turn > 0])
                model.machine.learn(model.locate(features), classes, owners)
                self.tick()
        model.machine.finish(FINISHING_STEPS)

    def _batches(self, held: int) -> Iterator[Examples]:
        pool: list[Examples] = []
        size = 0
        while True:
            for specimen in self._epoch():
                pool.append(specimen.examples(self.rng, 1.0))
                size += len(pool[-1].classes)
                if size >= held:
                    mixed = Examples(*map(np.concatenate, zip(*pool, strict=True)))
                    for rows in np.array_split(self.rng.permutation(size), -(-size // BATCH)):
                        yield Examples(
                            mixed.features[rows], mixed.classes[rows], mixed.owners[rows]
                        )
                    pool, size = [], 0

    def _epoch(self) -> Iterator[Specimen]:
        """Each word once and a share of the made-up ones, some joined into lines to show spaces."""
        share = self.rng.permutation(len(self.made_up))[: -(-len(self.made_up) // COPIES)]
        specimens = self._trusted() + [self.made_up[k] for k in share]
        line: list[Specimen] = []
        for k in self.rng.permutation(len(specimens)):
            if specimens[k].is_line:
                yield specimens[k]
                continue
            line.append(specimens[k])
            if self.rng.random() > JOINED:
                yield joined(line, self.rng, spaced=True) if line[1:] else line[0]
                line = []
        if line:
            yield joined(line, self.rng, spaced=True)

    def _trusted(self) -> list[Specimen]:
        """The words, less any lines whose labels match their ink much worse than is usual."""
        usual = np.median([word.discord for word in self.words if word.is_line] or 0)
        return [word for word in self.words if word.discord <= max(DISCORD, usual + STRAY)]

    def _make_up(self) -> list[Specimen]:
        """Lone characters joined at random, which shows what lies between two characters."""
        order = [self.lone[k] for _ in range(COPIES) for k in self.rng.permutation(len(self.lone))]
        ends = np.cumsum(self.rng.integers(1, LONGEST_MADE_UP + 1, len(order)))
        runs = [order[a:b] for a, b in zip(np.append(0, ends), ends, strict=False)]
        return [joined(run, self.rng, spaced=False) for run in runs if run]

    def _some(self, specimens: list[Specimen]) -> list[Specimen]:
        shuffled = [specimens[k] for k in self.rng.permutation(len(specimens))]
        reached = np.cumsum([len(specimen.classes) for specimen in shuffled])
        return shuffled[: np.searchsorted(reached, COLD_CHARACTERS) + 1]
