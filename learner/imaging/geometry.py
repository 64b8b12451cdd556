"""Measuring a hand's slant and size."""

from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Bytes, Doubles, compiled
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import SOLID, Geometry, centre_line, inked_span, profile

SLANTS = np.linspace(-1.7, 1.7, 35)
"""The shears that are tried: ±60°."""
LONE_SPREAD = 1.7
"""Words spread this much further from their centre line than lone characters from their own."""
SIZE_DOUBT = (0.35, 1.3)
"""One image's log spread strays from its hand's by up to a + b / √characters by chance."""


def measure(inks: Sequence[Ink], lengths: Sequence[int]) -> Geometry:
    """The geometry of images that hold `lengths` characters each."""
    slant = best_slant(inks)
    widths, spreads = np.array([size(ink, slant) for ink in inks]).T
    characters = np.array(lengths, float)
    spreads[characters == 1] *= LONE_SPREAD
    return Geometry(
        slant,
        width=max(_median(widths / characters, characters), 2.0),
        spread=max(_median(spreads, characters), 1.0),
    )


def zooms(ink: Ink, geometry: Geometry) -> tuple[float, float]:
    """How much larger than usual an image's writing is taken to be, and how much it seems.

    The first is 1 unless the difference is more than chance, as in a scan at another resolution.
    """
    width, spread = size(ink, geometry.slant)
    seeming = spread / geometry.spread
    characters = width / geometry.width / max(seeming, 1.0)
    doubt = SIZE_DOUBT[0] + SIZE_DOUBT[1] / np.sqrt(characters)
    return (seeming if characters > 2 and abs(np.log(seeming)) > doubt else 1.0), seeming


def best_slant(inks: Sequence[Ink]) -> float:
    """The shear that gathers ink into the fewest, darkest columns."""
    votes = np.zeros(len(SLANTS))
    for ink in inks:
        energy = np.array([np.square(profile(ink.pixels, slant)[0]).sum() for slant in SLANTS])
        votes += energy / max(energy.max(), 1e-9) * np.sqrt(ink.pixels.size) * ink.step
    return float(SLANTS[np.argmax(votes - 1e-9 * np.abs(SLANTS))])


def size(ink: Ink, slant: float) -> tuple[float, float]:
    """The width of an image's writing, less any long gaps, and its spread."""
    mass, moment, origin = profile(ink.pixels, slant)
    spread = ink.pixels.shape[0] / 4
    for _ in range(2):  # The centre line and the spread each need the other.
        spread = _spread(ink.pixels, slant, origin, centre_line(mass, moment, spread))
    first, last = inked_span(mass, spread)
    steps = np.diff(np.flatnonzero(mass[first:last]))
    return (1 + float(np.minimum(steps, 3 * spread).sum())) * ink.step, spread * ink.step


def _median(values: Doubles, weights: Doubles) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


@compiled
def _spread(pixels: Bytes, slant: float, origin: float, centres: Doubles) -> float:
    """The median distance of solid ink from the centre line, to a quarter of a pixel."""
    counts = np.zeros(4 * len(pixels) + 1)
    for y in range(len(pixels)):
        shift = int(slant * (y + 0.5) - origin + 0.5)
        for x in range(pixels.shape[1]):
            if pixels[y, x] >= SOLID:
                counts[int(4 * abs(y + 0.5 - centres[x + shift]))] += pixels[y, x]
    return max(0.5, (int(np.searchsorted(np.cumsum(counts), counts.sum() / 2)) + 0.5) / 4)
