"""The course and the size of an image's writing, and the strip in which it is set upright."""

import math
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
            weight = row[x] * (1 / 255) if row[x] >= SOLID else 0.0
            into[x] += weight
            moments[x] += weight * (y + 0.5)
    return mass, moment, origin


def centre_line(mass: Doubles, moment: Doubles, spread: float) -> Doubles:
    """The y of the writing in each slanted column."""
    mean, keep = moment.sum() / max(mass.sum(), 1e-9), math.exp(-2 / (LEVELLING * spread))
    centres: Doubles = _smoothed(moment, keep) + 1e-3 * mean
    return centres / (_smoothed(mass, keep) + 1e-3)


@compiled
def _smoothed(values: Doubles, keep: float) -> Doubles:
    """Nearly Gaussian smoothing, up to a factor, by two decays in each direction."""
    for _ in range(2):
        out, forward, backward = np.zeros(len(values)), 0.0, 0.0
        for k in range(len(out)):
            forward, backward = values[k] + keep * forward, keep * backward
            out[k] += forward
            out[-1 - k] += backward
            backward += values[-1 - k]
        values = out
    return values


def inked_span(mass: Doubles, spread: float) -> tuple[int, int]:
    """The first slanted column with ink, and the one after the last."""
    (inked,) = (mass >= min(BLANK * spread, mass.max())).nonzero()
    return int(inked[0]), int(inked[-1]) + 1


def course(
    pixels: Bytes, slant: float, across: float, spread: float, frame: int, widest_gap: int
) -> tuple[Doubles, Doubles]:
    """A strip's column boundaries (n + 1,) and centres (n,), for a whole number of frames."""
    mass, moment, origin = profile(pixels, slant)
    first, last = inked_span(mass, spread)
    # How far the strip has come at the first column, and before and after each that has ink.
    (inked,) = (mass[first:last] >= BLANK * spread).nonzero()
    inked = inked if len(inked) else np.arange(last - first)
    gaps = np.minimum(inked[1:] - inked[:-1] - 1, widest_gap * across)
    before = np.append(0, (gaps + 1).cumsum())
    reached, places = (np.add.outer(each, (0, 1)).ravel() for each in (before, first + inked))
    count = frame * min(max(1, round(reached[-1] / across / frame)), MOST_FRAMES)
    columns = np.interp(np.arange(count + 1) * (reached[-1] / count), reached, places)
    centres = centre_line(mass, moment, spread)
    return columns + origin, centres[columns[:-1].astype(np.int64)]


@compiled
def _bounds(pixels: Bytes, slant: float, left: float, right: float) -> Box:
    """The box of the solid ink between two slanted columns, or of their middle if it has none."""
    height, width = pixels.shape
    x0, y0, x1, y1 = width, height, 0, 0
    for y in range(height):
        lean = slant * (y + 0.5)
        start, stop = max(0, round(left - lean)), min(width, round(right - lean))
        row, darkest = pixels[y, start : max(start, stop)], np.uint8(0)
        for x in range(len(row)):
            darkest = max(darkest, row[x])
        if darkest >= SOLID:
            while start < x0 and pixels[y, start] < SOLID:
                start += 1
            while stop > x1 and pixels[y, stop - 1] < SOLID:
                stop -= 1
            x0, y0, x1, y1 = min(x0, start), min(y0, y), max(x1, stop), y + 1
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
        distances, entries = _band(ink.pixels, slant, origin, centre_line(mass, moment, spread))
        spread = max(0.5, (int(distances.cumsum().searchsorted(distances.sum() / 2)) + 0.5) / 4)
    rows = max(1, int(spread))
    strokes = np.convolve(entries, np.ones(rows)).max() / rows  # The most that a path crosses.
    first, last = inked_span(mass, spread)
    steps = np.diff(np.flatnonzero(mass[first:last]))
    width = (1 + float(np.minimum(steps, 3 * spread).sum())) * ink.step
    return Size(width, spread * ink.step, width / max(strokes, 1.0))


@compiled
def _band(pixels: Bytes, slant: float, origin: float, centres: Doubles) -> tuple[Doubles, Doubles]:
    """The ink at each distance from the centre line, and the strokes met at each height over it."""
    height = len(pixels)
    distances = np.zeros(4 * height + 1)  # In quarters of a pixel.
    entries = np.zeros(2 * height + 1)
    for y in range(height):
        row, along, inside = pixels[y], centres[int(slant * (y + 0.5) - origin + 0.5) :], False
        for x in range(len(row)):
            if row[x] < SOLID:
                inside = False
                continue
            depth = y + 0.5 - along[x]
            distances[np.uint32(4 * abs(depth))] += row[x]
            if row[x] >= CLEAR and not inside:
                entries[np.uint32(depth + height)] += 1
                inside = True
    return distances, entries


@compiled
def thickness(pixels: Bytes) -> float:
    """Twice the ink over the length of its edge, which hardly depends on the letters."""
    area, edge = 0.0, 1.0
    for y in range(len(pixels)):
        row, above, is_inside = pixels[y], pixels[y - 1], np.float32(y > 0)
        here = np.float32(row[0])
        ink, length = here, np.sqrt(here**2 + (here - is_inside * np.float32(above[0])) ** 2)
        for x in range(len(row) - 1):
            here = np.float32(row[x + 1])
            across, down = here - np.float32(row[x]), here - is_inside * np.float32(above[x + 1])
            ink += here
            length += np.sqrt(across * across + down * down)
        area, edge = area + float(ink), edge + float(length)
    return float(2 * area / edge)
