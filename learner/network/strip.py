"""Ink to what the network sees. Pretraining makes its strips here too, so a change needs both."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from copista.learner.arrays import Bytes, Doubles, Floats, Ints, compiled, inner
from copista.learner.imaging.ink import Ink, find_ink
from copista.learner.imaging.measuring import SOLID, Strip, course, size, thickness

HEIGHT = 32
"""Rows of a strip. The writing's centre line runs along the middle."""
FRAME = 4
"""Columns for which the network gives one answer."""
CHARACTER_WIDTH = 10.5
"""Columns of a mean code point, spaces and accents included."""
SPREAD = 4.0
"""Rows by which a strip's ink typically lies from its centre line."""
WIDEST_GAP = 12
"""Columns that are left of any longer gap."""
STRICTNESS = 0.6
"""Of `find_ink`. The network tells hairlines from grain better than a threshold does."""
SLANTS = np.linspace(-0.5, 1.4, 20)
"""The shears that are tried: from 27° to the left to 54° to the right."""
WARP_STEP = 8
"""Columns, and rows, between the knots of a warp."""
HOLE_SPACING = 250
"""Columns from one hole to the next, on average."""
LEANING = 0.75
"""How far the width of a character is taken from their count, and not from the strokes."""

_LEVELS = np.linspace(-1, 1, HEIGHT + 1)
ROWS = HEIGHT / 2 * _LEVELS * (1 + 0.5 * _LEVELS**2)
"""Where each row begins. Outer rows are taller, so ascenders fit and small letters stay sharp."""


class Build(NamedTuple):
    """How writing is built, in the pixels of its image."""

    slant: float
    """How far a stroke leans right for each pixel that it rises."""
    spread: float
    """The median distance of ink from the centre line."""
    width: float
    """Of a mean code point."""


class Measures(NamedTuple):
    """What one image shows of its own size, in its pixels."""

    build: Build
    length: float
    pen: float


_measures: WeakKeyDictionary[Ink, Measures] = WeakKeyDictionary()


def ink_of(grey: Bytes) -> Ink | None:
    return find_ink(grey, STRICTNESS)


def slant_of(ink: Ink) -> float:
    """The one of `SLANTS` that gathers the ink into the fewest columns; in a tie, the least."""
    height, width = ink.pixels.shape
    shifts = np.rint(np.outer(np.arange(height), SLANTS)).astype(np.int64)
    mass = np.zeros((len(SLANTS), width + np.ptp(shifts)), np.float32)
    _shear(ink.pixels * (ink.pixels >= SOLID), shifts - shifts.min(), mass)
    energy = np.einsum("ij,ij->i", mass, mass)
    return float(SLANTS[np.argmax(energy / max(energy.max(), 1e-9) - 1e-6 * np.abs(SLANTS))])


def measured(ink: Ink, slant: float) -> tuple[Build, float]:
    """The build that an image's strokes suggest, and the length of its writing in pixels."""
    length, spread, pitch = size(ink, slant)
    # A regression on the pretraining lines; half of them lie within 11% of it.
    return Build(slant, spread, 1.6 * pitch**0.7 * spread**0.3), length


def measures_of(ink: Ink) -> Measures:
    """One reading asks several times: for the image's style, and for each model that looks."""
    if ink not in _measures:
        _measures[ink] = Measures(*measured(ink, slant_of(ink)), ink.step * thickness(ink.pixels))
    return _measures[ink]


def strip_of(
    ink: Ink, build: Build, rng: np.random.Generator | None = None, warp: float = 0
) -> Strip:
    """Ink upright, level and at the network's scale, with a frame of margin at each end.

    With `rng`, it is bent at random by about `warp` pixels.
    """
    spread, across = build.spread / ink.step, build.width / ink.step / CHARACTER_WIDTH
    columns, centres = course(ink.pixels, build.slant, across, spread, FRAME, WIDEST_GAP)
    margin = across * np.arange(1, FRAME + 1)
    columns = np.concatenate([columns[0] - margin[::-1], columns, columns[-1] + margin])
    centres = np.concatenate([centres[:1].repeat(FRAME), centres, centres[-1:].repeat(FRAME)])
    knots = np.zeros((2, HEIGHT // WARP_STEP + 1, len(centres) // WARP_STEP + 2 if rng else 0))
    if rng is not None:  # Knots above each other move partly together, which moves whole letters.
        knots += rng.normal(0, 0.6 * warp, knots.shape) + rng.normal(0, warp, knots[:, :1].shape)
    middles, rows = (columns[:-1] + columns[1:]) / 2, ROWS * spread / SPREAD
    pixels = _resample(ink.pixels, middles, centres, rows, build.slant, across, knots)
    return Strip(pixels, ink, build.slant, columns, FRAME)


def distorted(ink: Ink, build: Build, rng: np.random.Generator) -> Strip:
    """A strip as the same scribe might have written it on another day."""
    slant, spread, width, gamma, gain = rng.normal(0, [0.11, 0.11, 0.11, 0.3, 0.15])
    build = Build(build.slant + slant, build.spread * np.exp(spread), build.width * np.exp(width))
    levels = np.minimum(np.linspace(0, 1, 256) ** np.exp(gamma) * np.exp(gain), 1)
    strip = strip_of(ink, build, rng, 0.7)
    return replace(strip, pixels=np.rint(255 * levels).astype(np.uint8)[strip.pixels])


def holed(pixels: Bytes, rng: np.random.Generator) -> Bytes:
    """Punch small holes in a strip, in place. They teach a network to use the context."""
    for _ in range(rng.poisson(pixels.shape[1] / HOLE_SPACING)):
        x, y = rng.integers(pixels.shape[::-1])
        pixels[max(y - 5, 0) : y + 5, x : x + rng.integers(2, 7)] = 0
    return pixels


@compiled
def _shear(pixels: Bytes, shifts: Ints, mass: Floats) -> None:
    """Add each row of pixels to each row of `mass`, moved right by `shifts` (rows, masses)."""
    for k in range(len(mass)):
        for y in range(len(pixels)):
            row, into = pixels[y], mass[k, shifts[y, k] :]
            for x in range(len(row)):
                into[x] += np.float32(row[x])


@compiled
def _resample(
    pixels: Bytes,
    columns: Doubles,
    centres: Doubles,
    rows: Doubles,
    slant: float,
    across: float,
    knots: Doubles,
) -> Bytes:
    """The mean ink of each cell (HEIGHT, n) about slanted `columns` (n,) and their `centres` (n,).

    `rows` (HEIGHT + 1,) bound the cells, and `knots` (2, down, across) move them, if any.
    """
    height, width = pixels.shape
    sums = np.zeros((height + 2, width + 2))  # Of the ink above and to the left of each corner.
    for y in range(height):
        total, row, above, into = 0, pixels[y], sums[y, 1:], sums[y + 1, 1:]
        for x in range(width):
            total += row[x]
            into[x] = above[x] + total
    out = np.zeros((HEIGHT, len(columns)), np.uint8)
    half_width = max(across, 1.0) / 2
    for r in range(HEIGHT):
        down = rows[r + 1] - rows[r]
        half_height = max(down, 1.0) / 2
        for c in range(len(columns)):
            right = lower = 0.0
            if knots.size:
                right = _between(knots[0], c / WARP_STEP, r / WARP_STEP)
                lower = _between(knots[1], c / WARP_STEP, r / WARP_STEP)
            y = centres[c] + rows[r] + down * (0.5 + lower)
            top, bottom = max(y - half_height, 0.0), min(y + half_height, height)
            if top >= bottom:
                continue
            x = columns[c] + across * right - slant * y
            left, right = max(x - half_width, 0.0), min(x + half_width, width)
            if left < right:
                ink = _between(sums, right, bottom) - _between(sums, left, bottom)
                ink -= _between(sums, right, top) - _between(sums, left, top)
                out[r, c] = int(ink / (4 * half_width * half_height) + 0.499)
    return out


@inner
def _between(grid: Doubles, x: float, y: float) -> float:
    column, row = np.uint32(x), np.uint32(y)
    right, below = column + np.uint32(1), row + np.uint32(1)
    u, v = x - column, y - row
    upper = grid[row, column] * (1 - u) + grid[row, right] * u
    lower = grid[below, column] * (1 - u) + grid[below, right] * u
    return float(upper * (1 - v) + lower * v)
