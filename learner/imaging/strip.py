"""Ink to a strip: upright, level, and of a standard size."""

from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Bytes, Doubles, Floats, compiled
from copista.learner.imaging.ink import Ink
from copista.learner.results import Box

HEIGHT = 56
"""Rows of a strip. The writing's centre line runs along the middle."""
FRAME = 3
"""Columns of a frame. Characters start and end on frames."""
MOST_FRAMES = 3_000
"""Room for 500 characters. Wider writing is squeezed, which bounds the memory of any read."""
CHARACTER_WIDTH = 18
"""Columns of a mean character."""
SPREAD = 4.5
"""Rows by which a strip's ink typically lies from its centre line."""
WIDEST_GAP = 15
"""Columns that are left of any longer gap, so that all spaces look alike."""
LEVELLING = 12.0
"""The deviation, in spreads, of the window along which the centre line follows the ink."""
BLANK = 0.06
"""A column with less solid ink than this many spreads is blank."""
SOLID = 64
"""Ink at least this dark is a stroke for certain."""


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


@dataclass(frozen=True)
class Strip:
    """Normalised ink (HEIGHT, columns), and the way back to the image that it came from."""

    pixels: Bytes
    ink: Ink
    slant: float
    columns: Doubles
    """For each boundary between columns, `x + slant × y` in the ink's pixels."""
    frame: int = FRAME

    @property
    def frames(self) -> int:
        return len(self.columns) // self.frame

    def box(self, first: int, last: int) -> Box:
        """The box, in the image, of the ink between two frame boundaries."""
        start, end = self.columns[first * self.frame], self.columns[last * self.frame]
        x0, y0, x1, y1 = _bounds(self.ink.pixels, self.slant, start, end)
        (x, y, right, bottom), step = self.ink.box, self.ink.step
        return x + x0 * step, y + y0 * step, min(x + x1 * step, right), min(y + y1 * step, bottom)

    def places(self) -> Doubles:
        """The x, in the image, of each boundary between frames at half the ink's height."""
        x, top, right, bottom = self.ink.box
        places = x + self.columns[:: self.frame] * self.ink.step - self.slant * (bottom - top) / 2
        return np.clip(places, x, right)

    def outline(self, first: float, last: float) -> tuple[tuple[int, int], ...]:
        """The corners, in the image, of the slanted band between two frame boundaries."""
        x, top, _, bottom = self.ink.box
        left, right = (x + self.columns[int(n * self.frame)] * self.ink.step for n in (first, last))
        lean = self.slant * (bottom - top)
        corners = ((left, top), (right, top), (right - lean, bottom), (left - lean, bottom))
        return tuple((round(x), y) for x, y in corners)


def straighten(ink: Ink, geometry: Geometry) -> Strip:
    """Shear, level and scale ink, and trim its blank ends."""
    spread, across = geometry.spread / ink.step, geometry.width / ink.step / CHARACTER_WIDTH
    columns, centres = course(ink.pixels, geometry.slant, across, spread, FRAME, WIDEST_GAP)
    middles = (columns[:-1] + columns[1:]) / 2
    pixels = resample(ink.pixels, middles, centres, geometry.slant, across, spread / SPREAD)
    return Strip(pixels, ink, geometry.slant, columns)


@compiled
def profile(pixels: Bytes, slant: float) -> tuple[Doubles, Doubles, float]:
    """The solid ink in each slanted column, its sum of y, and the `x + slant × y` of column 0."""
    height, width = pixels.shape
    origin = min(0.0, slant * height)
    mass = np.zeros(width + int(abs(slant) * height) + 2)
    moment = np.zeros(len(mass))
    for y in range(height):
        shift = int(slant * (y + 0.5) - origin + 0.5)
        row, into, moments = pixels[y], mass[shift:], moment[shift:]
        for x in range(width):
            weight = row[x] / 255 if row[x] >= SOLID else 0.0
            into[x] += weight
            moments[x] += weight * (y + 0.5)
    return mass, moment, origin


@compiled
def _smoothed(values: Doubles, deviation: float) -> Doubles:
    """Nearly Gaussian smoothing, up to a factor, by two decays in each direction."""
    keep, out = np.exp(-2 / deviation), values.copy()
    for _ in range(2):
        forward, backward = out.copy(), out.copy()
        for k in range(1, len(out)):
            forward[k] += keep * forward[k - 1]
            backward[-k - 1] += keep * backward[-k]
        out = forward + backward - out
    return out


@compiled
def centre_line(mass: Doubles, moment: Doubles, spread: float) -> Doubles:
    """The y of the writing in each slanted column."""
    mean = moment.sum() / max(mass.sum(), 1e-9)
    deviation = LEVELLING * spread
    centres = _smoothed(moment, deviation) + 1e-3 * float(mean)
    centres /= _smoothed(mass, deviation) + 1e-3
    return centres


@compiled
def inked_span(mass: Doubles, spread: float) -> tuple[int, int]:
    """The first slanted column with ink, and the one after the last."""
    inked = np.flatnonzero(mass >= min(BLANK * spread, mass.max()))
    return inked[0], inked[-1] + 1


@compiled
def course(
    pixels: Bytes, slant: float, across: float, spread: float, frame: int, widest_gap: int
) -> tuple[Doubles, Doubles]:
    """A strip's column boundaries (n + 1,) and centres (n,), for a whole number of frames."""
    mass, moment, origin = profile(pixels, slant)
    first, last = inked_span(mass, spread)
    widths = np.ones(last - first)  # What each slanted column counts for in the strip.
    gap = 0
    for k in range(len(widths)):
        if mass[first + k] < BLANK * spread:
            gap += 1
        elif gap:
            widths[k - gap : k] = min(1.0, widest_gap * across / gap)
            gap = 0
    reached = np.concatenate((np.zeros(1), np.cumsum(widths)))
    count = frame * min(max(1, round(reached[-1] / across / frame)), MOST_FRAMES)
    places = np.arange(first, last + 1.0)
    columns = np.interp(np.linspace(0, reached[-1], count + 1), reached, places)
    centres = centre_line(mass, moment, spread)
    return columns + origin, centres[columns[:-1].astype(np.int64)]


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


@compiled
def _bounds(pixels: Bytes, slant: float, left: float, right: float) -> Box:
    """The box of the solid ink between two slanted columns, or of their middle if it has none."""
    height, width = pixels.shape
    x0, y0, x1, y1 = width, height, 0, 0
    for y in range(height):
        lean = slant * (y + 0.5)
        for x in range(max(0, round(left - lean)), min(width, round(right - lean))):
            if pixels[y, x] >= SOLID:
                x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x + 1), y + 1
    if x1:
        return x0, y0, x1, y1
    x0 = min(max(0, round(left - slant * height / 2)), width - 1)
    return x0, 0, min(max(x0 + 1, round(right - slant * height / 2)), width), height
