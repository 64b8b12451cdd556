"""A hand's slant and size, and the strips that they give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Bytes, Doubles, Floats, compiled
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import Strip, course, profile, size

HEIGHT = 56
"""Rows of a strip. The writing's centre line runs along the middle."""
FRAME = 3
"""Columns of a frame. Characters start and end on frames."""
CHARACTER_WIDTH = 18
"""Columns of a mean character."""
SPREAD = 4.5
"""Rows by which a strip's ink typically lies from its centre line."""
WIDEST_GAP = 15
"""Columns that are left of any longer gap, so that all spaces look alike."""
SLANTS = np.linspace(-1.7, 1.7, 35)
"""The shears that are tried: ±60°."""
LONE_SPREAD = 1.7
"""Words spread this much further from their centre line than lone characters from their own."""
SIZE_DOUBT = (0.1, 1.2)
"""One image's log pitch strays from its hand's by up to a + b / √strokes by chance."""


@dataclass(frozen=True)
class Geometry:
    """How a hand writes, in the pixels of its images."""

    slant: float
    """How far a stroke leans right for each pixel that it rises."""
    width: float
    """Of a mean character."""
    spread: float
    """The median distance of ink from the centre line."""
    pitch: float
    """From one stroke to the next. Unlike the width, it can be measured with no label."""

    def zoomed(self, zoom: float) -> "Geometry":
        return Geometry(self.slant, self.width * zoom, self.spread * zoom, self.pitch * zoom)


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


def zoom_of(ink: Ink, geometry: Geometry) -> float:
    """How much larger than usual an image's writing is taken to be.

    It is 1 unless the difference is more than chance, as in a scan at another resolution.
    """
    width, _, pitch = size(ink, geometry.slant)
    seeming, strokes = pitch / geometry.pitch, width / pitch
    doubt = SIZE_DOUBT[0] + SIZE_DOUBT[1] / np.sqrt(strokes)
    return seeming if strokes > 4 and abs(np.log(seeming)) > doubt else 1.0


def best_slant(inks: Sequence[Ink]) -> float:
    """The shear that gathers ink into the fewest, darkest columns."""
    votes = np.zeros(len(SLANTS))
    for ink in inks:
        energy = np.array([np.square(profile(ink.pixels, slant)[0]).sum() for slant in SLANTS])
        votes += energy / max(energy.max(), 1e-9) * np.sqrt(ink.pixels.size) * ink.step
    return float(SLANTS[np.argmax(votes - 1e-9 * np.abs(SLANTS))])


def straighten(ink: Ink, geometry: Geometry) -> Strip:
    """Shear, level and scale ink, and trim its blank ends."""
    spread, across = geometry.spread / ink.step, geometry.width / ink.step / CHARACTER_WIDTH
    columns, centres = course(ink.pixels, geometry.slant, across, spread, FRAME, WIDEST_GAP)
    middles = (columns[:-1] + columns[1:]) / 2
    pixels = resample(ink.pixels, middles, centres, geometry.slant, across, spread / SPREAD)
    return Strip(pixels, ink, geometry.slant, columns, FRAME)


def _median(values: Doubles, weights: Doubles) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


@compiled
def resample(
    pixels: Bytes, columns: Doubles, centres: Doubles, slant: float, across: float, down: float
) -> Bytes:
    """Sample slanted `columns` (n,) about their `centres` (n,) into an image (HEIGHT, n).

    An output pixel is the mean over `across` × `down` pixels of the source.
    """
    height, width = pixels.shape
    padded = np.zeros((height + 2, width + 2), np.float32)
    padded[1:-1, 1:-1] = pixels
    taps_x, taps_y = min(max(1, round(across)), 4), min(max(1, round(down)), 4)
    out = np.zeros((HEIGHT, len(columns)), np.uint8)
    for c in range(len(columns)):
        for r in range(HEIGHT):
            total = 0.0
            for j in range(taps_y):
                y = centres[c] + (r - HEIGHT / 2 + (j + 0.5) / taps_y) * down
                if not -0.5 < y < height + 0.49:
                    continue
                for i in range(taps_x):
                    x = columns[c] + ((i + 0.5) / taps_x - 0.5) * across - slant * y
                    if -0.5 < x < width + 0.49:
                        total += _bilinear(padded, x + 0.5, y + 0.5)
            out[r, c] = int(total / (taps_x * taps_y) + 0.5)
    return out


@compiled
def _bilinear(pixels: Floats, x: float, y: float) -> float:
    column, row = np.uint32(x), np.uint32(y)
    right, below = column + np.uint32(1), row + np.uint32(1)
    u, v = x - column, y - row
    upper = pixels[row, column] * (1 - u) + pixels[row, right] * u
    lower = pixels[below, column] * (1 - u) + pixels[below, right] * u
    return float(upper * (1 - v) + lower * v)
