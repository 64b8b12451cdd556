"""Teaching a fitted model one more sample, with no refit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from copista.learner.arrays import Floats, Ints
from copista.learner.reading.model import Model
from copista.learner.training.cutting import DISCORD, cut, mine, specimen_of
from copista.learner.training.opinion import Opinion, judge_character, opinion_of
from copista.learner.training.sample import Sample
from copista.learner.training.specimen import Specimen, joined

DISTORTIONS = (0.0, 1.0)
"""The copies of a sample that the SVM sees."""


@dataclass(frozen=True)
class Update:
    """A sample's examples. Preparing them leaves the model alone, so reads can go on meanwhile."""

    number: int
    opinion: Opinion
    characters: tuple[str, ...]
    vectors: Floats
    classes: Ints
    owners: Ints
    discordant: bool
    """Whether it is a line whose label does not match its ink."""

    @classmethod
    def prepare(cls, model: Model, sample: Sample, neighbours: Sequence[Sample] = ()) -> Self:
        """A lone character is set between its `neighbours`, which supply its rejects."""
        rng = np.random.default_rng(sample.number)
        model = model.widened(sample.characters)
        features, classes, owners = [], [], []
        specimen = _specimen(model, sample, neighbours, rng)
        for distortion in DISTORTIONS:
            examples = specimen.examples(rng, distortion)
            own = examples.owners == sample.number
            features.append(examples.features[own])
            classes.append(examples.classes[own])
            owners.append(examples.owners[own])
        discordant = sample.unit == "line" and specimen.discord > DISCORD
        if sample.unit == "character":
            specimen = specimen_of(sample, model.geometry, model.characters)
            judge_character(specimen, model.network)
        opinion = opinion_of(specimen, model.characters)
        vectors = model.locate(np.vstack(features))
        return cls(
            sample.number,
            opinion,
            model.characters,
            vectors,
            np.concatenate(classes),
            np.concatenate(owners),
            discordant,
        )

    def apply(self, model: Model) -> None:
        model.characters = self.characters
        model.machine.learn(self.vectors, self.classes, self.owners)


def _specimen(
    model: Model, sample: Sample, neighbours: Sequence[Sample], rng: np.random.Generator
) -> Specimen:
    if sample.unit != "character":
        specimen = specimen_of(sample, model.geometry, model.characters)
        cut(specimen, model.network)
        return specimen
    parts = [*neighbours[:1], sample, *neighbours[1:]]
    word = joined([specimen_of(s, model.geometry, model.characters) for s in parts], rng, False)
    mine(word, model.network)
    return word
