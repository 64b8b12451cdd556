"""From labelled words to the ink of each character."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from copista.learner.arrays import enlarged
from copista.learner.engines.sample import Sample
from copista.learner.engines.thesis.aligner.discriminant import Discriminant, find_cuts
from copista.learner.engines.thesis.aligner.edges import FIXED_CLASSES
from copista.learner.engines.thesis.aligner.gradients import DIMENSIONS
from copista.learner.engines.thesis.aligner.specimen import Specimen
from copista.learner.engines.thesis.geometry import CHARACTER_WIDTH, FRAME, Geometry
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import SOLID
from copista.learner.language.counts import symbol_table

FITTED = 3_000
"""Characters that are enough to fit the discriminant."""


def fit_aligner(
    samples: Sequence[Sample],
    geometry: Geometry,
    characters: tuple[str, ...],
    tick: Callable[[], None],
) -> Discriminant:
    """What cuts these samples' words. With no words, it knows only a mean character's width."""
    words = [sample for sample in samples if sample.unit == "word"]
    if not words:
        widths = np.full(len(characters), CHARACTER_WIDTH / FRAME)
        weights = np.zeros((DIMENSIONS, len(characters)), np.float32)
        return Discriminant(weights, weights[0].copy(), widths)
    stride = -(-sum(len(word.characters) for word in words) // FITTED)
    specimens = [Specimen.evenly_cut(word, geometry, characters) for word in words[::stride]]
    rng = np.random.default_rng(samples[-1].number)
    return find_cuts(specimens, symbol_table(characters)[:, 2], rng, tick)


def cut(
    sample: Sample, aligner: Discriminant, geometry: Geometry, characters: tuple[str, ...]
) -> list[tuple[Ink, int]]:
    """The ink and the class of each of a sample's characters."""
    if sample.unit == "character":
        return [(sample.ink, characters.index(sample.text))]
    specimen, size = Specimen.evenly_cut(sample, geometry, characters), (len(characters),)
    Discriminant(  # A character that is new to the aligner is placed by its width alone.
        enlarged(aligner.weights, (DIMENSIONS, *size)),
        enlarged(aligner.bias, size),
        enlarged(aligner.widths, size, CHARACTER_WIDTH / FRAME),
    ).cut(specimen)
    return list(cut_out(specimen))


def cut_out(specimen: Specimen) -> Iterator[tuple[Ink, int]]:
    """The ink in the slanted band of each cut, and its class, less spaces, gaps and blanks."""
    strip = specimen.strip
    y, x = np.indices(strip.ink.pixels.shape) + 0.5
    slanted = x + strip.slant * y
    for (left, right), c in zip(
        strip.columns[specimen.cuts * FRAME], specimen.classes.tolist(), strict=True
    ):
        band = strip.ink.pixels * ((left <= slanted) & (slanted < right))
        if c >= len(FIXED_CLASSES) and band.max() >= SOLID:
            rows, columns = np.flatnonzero(band.any(axis=1)), np.flatnonzero(band.any(axis=0))
            pixels = band[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()
            yield Ink(pixels, step=strip.ink.step), c
