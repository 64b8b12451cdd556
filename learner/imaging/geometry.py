"""Measuring a hand's slant and size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Bytes, Doubles, compiled
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import SOLID, Geometry, centre_line, inked_span, profile

SLANTS = np.linspace(-1.7, 1.7, 35)
"""The shears that are tried: ±60°."""
LONE_SPREAD = 1.7
"""Words spread this much further from their centre line than lone characters from their own."""
SIZE_DOUBT = (0.1, 1.2)
"""One image's log pitch strays from its hand's by up to a + b / √strokes by chance."""
CLEAR = 100
"""Ink at least this dark is counted as a stroke, and not as the other side showing through."""


class Size(NamedTuple):
    """Of one image's writing, in its own pixels; see `Geometry`."""

    width: float
    """Less any long gaps."""
    spread: float
    pitch: float


def measure(inks: Sequence[Ink], lengths: Sequence[int]) -> Geometry:
    """The geometry of images that hold `lengths` characters each."""
    slant = best_slant(inks)
    widths, spreads, pitches = np.array([size(ink, slant) for ink in inks]).T
    characters = np.array(lengths, float)
    spreads[characters == 1] *= LONE_SPREAD
    return Geometry(
        slant,
        width=max(_median(widths / characters, characters), 2.0),
        spread=max(_median(spreads, characters), 1.0),
        pitch=_median(pitches, characters),
    )


def zooms(ink: Ink, geometry: Geometry) -> tuple[float, float]:
    """How much larger than usual an image's writing is taken to be, and how much it seems.

    The first is 1 unless the difference is more than chance, as in a scan at another resolution.
    """
    width, _, pitch = size(ink, geometry.slant)
    seeming, strokes = pitch / geometry.pitch, width / pitch
    doubt = SIZE_DOUBT[0] + SIZE_DOUBT[1] / np.sqrt(strokes)
    return (seeming if strokes > 4 and abs(np.log(seeming)) > doubt else 1.0), seeming


def best_slant(inks: Sequence[Ink]) -> float:
    """The shear that gathers ink into the fewest, darkest columns."""
    votes = np.zeros(len(SLANTS))
    for ink in inks:
        energy = np.array([np.square(profile(ink.pixels, slant)[0]).sum() for slant in SLANTS])
        votes += energy / max(energy.max(), 1e-9) * np.sqrt(ink.pixels.size) * ink.step
    return float(SLANTS[np.argmax(votes - 1e-9 * np.abs(SLANTS))])


def size(ink: Ink, slant: float) -> Size:
    mass, moment, origin = profile(ink.pixels, slant)
    spread = ink.pixels.shape[0] / 4
    for _ in range(2):  # The centre line and the spread each need the other.
        spread, strokes = _band(ink.pixels, slant, origin, centre_line(mass, moment, spread))
    first, last = inked_span(mass, spread)
    steps = np.diff(np.flatnonzero(mass[first:last]))
    width = (1 + float(np.minimum(steps, 3 * spread).sum())) * ink.step
    return Size(width, spread * ink.step, width / max(strokes, 1.0))


def _median(values: Doubles, weights: Doubles) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


@compiled
def _band(pixels: Bytes, slant: float, origin: float, centres: Doubles) -> tuple[float, float]:
    """The ink's median distance from the centre line, and the most strokes that a path along it
    crosses."""
    height = len(pixels)
    distances = np.zeros(4 * height + 1)  # In quarters of a pixel.
    entries = np.zeros(2 * height + 1)
    for y in range(height):
        shift, inside = int(slant * (y + 0.5) - origin + 0.5), False
        for x in range(pixels.shape[1]):
            if pixels[y, x] < SOLID:
                inside = False
                continue
            depth = y + 0.5 - centres[x + shift]
            distances[int(4 * abs(depth))] += pixels[y, x]
            if pixels[y, x] >= CLEAR and not inside:
                entries[int(depth + height)] += 1
                inside = True
    spread = max(0.5, (int(np.searchsorted(np.cumsum(distances), distances.sum() / 2)) + 0.5) / 4)
    rows = max(1, int(spread))
    return spread, np.convolve(entries, np.ones(rows)).max() / rows
