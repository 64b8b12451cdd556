"""What the thesis's method knows of a hand: its size and slant, and an SVM of its characters."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from copista.learner.arrays import Floats, Ints, State, nested, part
from copista.learner.engines.sample import Sample
from copista.learner.engines.thesis import graph
from copista.learner.engines.thesis.aligner.cutting import cut, fit_aligner
from copista.learner.engines.thesis.aligner.discriminant import Discriminant
from copista.learner.engines.thesis.aligner.edges import FIXED_CLASSES
from copista.learner.engines.thesis.geometry import Geometry, measure
from copista.learner.engines.thesis.preprocessing import normalised
from copista.learner.engines.thesis.roberts import features
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import Strip
from copista.learner.settings import Settings, ThesisSettings
from copista.learner.svm.machine import Machine

LEAST_PROBABILITY = 1e-7
MEASURED = 300
"""Samples that are enough to measure a hand's geometry."""


class Examples(NamedTuple):
    features: Floats
    classes: Ints
    owners: Ints


@dataclass(frozen=True)
class Model:
    settings: ThesisSettings
    geometry: Geometry
    characters: tuple[str, ...]
    """What each class stands for. The `FIXED_CLASSES` serve the aligner, and have no examples."""
    aligner: Discriminant
    machine: Machine

    @classmethod
    def fit(cls, samples: Sequence[Sample], settings: Settings, tick: Callable[[], None]) -> Self:
        """Measure the hand, then learn its characters in one pass, in their order."""
        chosen, thesis = samples[:: -(-len(samples) // MEASURED)], settings.thesis
        geometry = measure([s.ink for s in chosen], [len(s.characters) for s in chosen])
        written = (character for sample in samples for character in sample.characters)
        characters = tuple(dict.fromkeys((*FIXED_CLASSES, *written)))
        size = thesis.blocks**2 * thesis.bins
        machine = Machine(size, settings.C, thesis.gamma, settings.support_vectors)
        aligner = fit_aligner(samples, geometry, characters, tick)
        model = cls(thesis, geometry, characters, aligner, machine)
        examples = []
        for sample in samples:
            examples.append(model.examples(sample))
            tick()
        for first in range(0, len(examples), MEASURED):
            batch = zip(*examples[first : first + MEASURED], strict=True)
            machine.learn(*Examples(*map(np.concatenate, batch)))
            tick()
        return model

    def widened(self, characters: Sequence[str]) -> Self:
        return replace(self, characters=tuple(dict.fromkeys((*self.characters, *characters))))

    def examples(self, sample: Sample) -> Examples:
        """The vectors, classes and owners of a sample's characters."""
        cuts = cut(sample, self.aligner, self.geometry, self.characters)
        vectors = np.zeros((len(cuts), self.settings.blocks**2 * self.settings.bins), np.float32)
        for row, (ink, _) in enumerate(cuts):
            vectors[row] = self.describe(ink)
        classes = np.array([c for _, c in cuts], np.int64)
        return Examples(vectors, classes, np.full(len(cuts), sample.number))

    def describe(self, character: Ink) -> Floats:
        """The features of a lone character, shape (1, dimensions)."""
        image, _ = normalised(character, self.geometry, 1)
        whole = np.array([[0, image.shape[1]]])
        return features(image, whole, self.settings.blocks, self.settings.bins)

    def score(self, word: Ink) -> tuple[Strip, Ints, Floats]:
        """A word's frames, its graph's edges, and their log probabilities (edges, classes)."""
        s = self.settings
        image, strip = normalised(word, self.geometry, s.w)
        edges = graph.build(strip.frames, s.minf, s.maxf, s.delta)
        return strip, edges, self.decide(features(image, edges * s.w, s.blocks, s.bins))

    def decide(self, vectors: Floats) -> Floats:
        """Coupled log probabilities (n, classes); minus infinity for a class with no examples."""
        logs = np.full((len(vectors), len(self.characters)), -np.inf, np.float32)
        chances = self.machine.probabilities(vectors)
        logs[:, self.machine.classes] = np.log(np.clip(chances, LEAST_PROBABILITY, 1))
        return logs

    def state(self) -> State:
        return {
            "geometry": np.array(astuple(self.geometry)),
            "characters": np.array(self.characters),
            **nested("aligner", vars(self.aligner)),
            **nested("machine", self.machine.state()),
        }

    @classmethod
    def restore(cls, state: State, settings: ThesisSettings) -> Self:
        return cls(
            settings,
            Geometry(*state["geometry"].tolist()),
            tuple(state["characters"].tolist()),
            Discriminant(**part("aligner", state)),
            Machine.restore(part("machine", state)),
        )
