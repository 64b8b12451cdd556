"""Measuring the size of an image's writing."""

from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Bytes, Doubles, compiled
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import SOLID, centre_line, inked_span, profile

CLEAR = 100
"""Ink at least this dark is counted as a stroke, and not as the other side showing through."""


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
