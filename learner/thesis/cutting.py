"""Cutting labelled words into characters, which the thesis does by hand."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from copista.learner.arrays import enlarged
from copista.learner.features.gradients import DIMENSIONS
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import CHARACTER_WIDTH, FRAME, SOLID, Geometry, Strip
from copista.learner.language.symbols import symbol_table
from copista.learner.reading.graph import FIXED_CLASSES
from copista.learner.training.cold_start import Discriminant, find_cuts
from copista.learner.training.cutting import evenly_cut, specimen_of, strip_for
from copista.learner.training.refit import COLD_CHARACTERS
from copista.learner.training.sample import Sample
from copista.learner.training.specimen import Specimen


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
    stride = -(-sum(len(word.characters) for word in words) // COLD_CHARACTERS)
    specimens = [specimen_of(word, geometry, characters) for word in words[::stride]]
    rng = np.random.default_rng(samples[-1].number)
    return find_cuts(specimens, [], symbol_table(characters)[:, 2], rng, tick)


def cut(
    sample: Sample, aligner: Discriminant, geometry: Geometry, characters: tuple[str, ...]
) -> list[tuple[Ink, int]]:
    """The ink and the class of each of a sample's characters."""
    if sample.unit == "character":
        return [(sample.ink, characters.index(sample.text))]
    strip = strip_for(sample, sample.ink, geometry)
    specimen, size = evenly_cut(sample, strip, characters), (len(characters),)
    Discriminant(  # A character that is new to the aligner is placed by its width alone.
        enlarged(aligner.weights, (DIMENSIONS, *size)),
        enlarged(aligner.bias, size),
        enlarged(aligner.widths, size, CHARACTER_WIDTH / FRAME),
    ).cut(specimen)
    return list(cut_out(strip, specimen))


def cut_out(strip: Strip, specimen: Specimen) -> Iterator[tuple[Ink, int]]:
    """The ink in the slanted band of each cut, and its class, less spaces, gaps and blanks."""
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
