"""The course and the size of an image's writing, and the strip in which it is set upright."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Bytes, Doubles, compiled
from copista.learner.imaging.ink import Ink
from copista.learner.results import Box

MOST_FRAMES = 3_000
"""Room for 1,000 characters. Wider writing is squeezed, which bounds the memory of any read."""
LEVELLING = 12.0
"""The deviation, in spreads, of the window along which the centre line follows the ink."""
BLANK = 0.06
"""A column with less solid ink than this many spreads is blank."""
SOLID = 64
"""Ink at least this dark is a stroke for certain."""
CLEAR = 100
"""Ink at least this dark is counted as a stroke, and not as the other side showing through."""


@dataclass(frozen=True)
class Strip:
    """Normalised ink (rows, columns), and the way back to the image that it came from."""

    pixels: Bytes
    ink: Ink
    slant: float
    columns: Doubles
    """For each boundary between columns, `x + slant × y` in the ink's pixels."""
    frame: int
    """Columns of a frame."""

    @property
    def frames(self) -> int:
        return len(self.columns) // self.frame

    def box(self, first: float, last: float) -> Box:
        """The box, in the image, of the ink between two places, counted in frames."""
        start, end = self.columns[int(first * self.frame)], self.columns[int(last * self.frame)]
        x0, y0, x1, y1 = _bounds(self.ink.pixels, self.slant, start, end)
        (x, y, right, bottom), step = self.ink.box, self.ink.step
        return x + x0 * step, y + y0 * step, min(x + x1 * step, right), min(y + y1 * step, bottom)

    def places(self) -> Doubles:
        """The x, in the image, of each boundary between frames at half the ink's height."""
        x, top, right, bottom = self.ink.box
        places = x + self.columns[:: self.frame] * self.ink.step - self.slant * (bottom - top) / 2
        return np.clip(places, x, right)

    def outline(self, first: float, last: float) -> tuple[tuple[int, int], ...]:
        """The corners, in the image, of the slanted band between two places, counted in frames."""
        x, top, _, bottom = self.ink.box
        left, right = (x + self.columns[int(n * self.frame)] * self.ink.step for n in (first, last))
        lean = self.slant * (bottom - top)
        corners = ((left, top), (right, top), (right - lean, bottom), (left - lean, bottom))
        return tuple((round(x), y) for x, y in corners)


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


class Size(NamedTuple):
    """Of one image's writing, in its own pixels."""

    width: float
    """Less any long gaps."""
    spread: float
    """The median distance of ink from the centre line."""
    pitch: float
    """From one stroke to the next."""


def size(ink: Ink, slant: float) -> Size:
    mass, moment, origin = profile(ink.pixels, slant)
    spread = ink.pixels.shape[0] / 4
    for _ in range(2):  # The centre line and the spread each need the other.
        spread, strokes = _band(ink.pixels, slant, origin, centre_line(mass, moment, spread))
    first, last = inked_span(mass, spread)
    steps = np.diff(np.flatnonzero(mass[first:last]))
    width = (1 + float(np.minimum(steps, 3 * spread).sum())) * ink.step
    return Size(width, spread * ink.step, width / max(strokes, 1.0))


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


@compiled
def thickness(pixels: Bytes) -> float:
    """Twice the ink over the length of its edge, which hardly depends on the letters."""
    area, edge = 0.0, 1.0
    for y in range(len(pixels)):
        for x in range(pixels.shape[1]):
            here = np.float32(pixels[y, x])
            across = here - (np.float32(pixels[y, x - 1]) if x else np.float32(0))
            down = here - (np.float32(pixels[y - 1, x]) if y else np.float32(0))
            area += float(here)
            edge += float(np.sqrt(across * across + down * down))
    return float(2 * area / edge)
