"""The preprocessing of the 2016 thesis (section 4.1), one function for each step.

Ink is an array (height, width) that is 0 or False on paper.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.exposure import rescale_intensity
from skimage.transform import AffineTransform, rotate, warp

from copista.learner.arrays import Array, Doubles
from copista.learner.imaging.decoding import Grey

MOST_SKEW = 18.0
MOST_SLANT = 60.0
"""Degrees, either way."""
Span = tuple[int, int]
"""Half-open, in rows or columns."""


def stretch_contrast(grey: Grey, clipped: float = 0.002) -> Grey:
    """Spread the grey levels from black to white, giving up the share `clipped` at each end."""
    dark, light = np.quantile(grey, [clipped, 1 - clipped])
    if dark == light:
        return grey
    return np.asarray(rescale_intensity(grey, (dark, light), np.uint8), np.uint8)


def find_skew(ink: Array) -> float:
    """The degrees by which lines fall to the right: where their projection varies most."""
    y, x = np.nonzero(ink)
    if not len(y):
        return 0.0

    def variance(degrees: float) -> float:
        rows = y * np.cos(np.radians(degrees)) - x * np.sin(np.radians(degrees))
        profile = ndimage.gaussian_filter1d(_projection(rows, ink[y, x]), 1.0, mode="constant")
        # Variance about the local mean, so that the outline of the text does not count.
        mean = ndimage.uniform_filter1d(profile, max(ink.shape) // 10 + 3, mode="constant")
        return float(np.square(profile - mean).sum())

    rough = max(sorted(np.arange(-MOST_SKEW, MOST_SKEW + 0.1, 0.5), key=abs), key=variance)
    return float(max(rough + np.array([0, -1, 1, -2, 2, -3, 3]) / 10, key=variance))


def deskew(ink: Array) -> Doubles:
    """Ink turned so that its lines are level, on a sheet large enough to hold it."""
    return np.asarray(rotate(ink.astype(float), find_skew(ink), resize=True))


def split_lines(ink: Array, valley: float = 0.1) -> list[Span]:
    """The rows of each line, cut mid-way where the projection is below `valley` of its peak."""
    profile = ndimage.gaussian_filter1d(ink.sum(axis=1, dtype=float), 2.0)
    lines = runs(profile > valley * profile.max())
    if not lines:
        return []
    cuts = [(above[1] + below[0]) // 2 for above, below in pairwise(lines)]
    return list(pairwise([0, *cuts, len(ink)]))


def find_slant(ink: Array) -> float:
    """The degrees by which strokes lean right: where the vertical projection varies most."""
    y, x = np.nonzero(ink)
    if not len(y):
        return 0.0

    def energy(degrees: float) -> float:
        columns = x + np.rint(y * np.tan(np.radians(degrees)))
        return float(np.square(_projection(columns, ink[y, x])).sum())

    return float(max(sorted(np.arange(-MOST_SLANT, MOST_SLANT + 1), key=abs), key=energy))


def remove_slant(ink: Array, degrees: float) -> Doubles:
    """Ink sheared upright, and widened to hold it."""
    (height, width), lean = ink.shape, np.tan(np.radians(degrees))
    source = AffineTransform(np.array([[1, -lean, min(0, lean * height)], [0, 1, 0], [0, 0, 1]]))
    shape = height, width + int(np.ceil(abs(lean) * height))
    return np.asarray(warp(ink.astype(float), source, output_shape=shape))


def find_zones(ink: Array, reach: float) -> Span:
    """The rows of the small letters: those within `reach` of the projection's peak."""
    profile = ndimage.gaussian_filter1d(ink.sum(axis=1, dtype=float), reach / 2, mode="constant")
    centre = int(profile.argmax())
    return max(0, centre - round(reach)), min(len(ink), centre + round(reach) + 1)


def normalise_zones(
    ink: Array, body: Span, ratios: tuple[float, float, float], width: int
) -> Doubles:
    """Ink with its ascenders, its `body` and its descenders each scaled by their own ratio."""
    limits = np.array([0, *body, len(ink)])
    scaled = np.append(0, np.cumsum(np.diff(limits) * ratios))
    rows = np.interp(np.arange(np.ceil(scaled[-1])) + 0.5, scaled, limits) - 0.5
    columns = (np.arange(width) + 0.5) * ink.shape[1] / width - 0.5
    places = np.meshgrid(rows, columns, indexing="ij")
    return np.asarray(ndimage.map_coordinates(ink, places, float, order=1, mode="nearest"))


def split_words(ink: Array, gap: float) -> list[Span]:
    """The columns of each word of an upright line, where words lie `gap` columns apart or more."""
    return runs(ink.sum(axis=0) > 0, gap)


def runs(marked: Array, gap: float = 1) -> list[Span]:
    """The marked stretches of a row, joined unless they lie at least `gap` apart."""
    places = np.flatnonzero(marked)
    groups = np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]


def _projection(places: Array, weights: Array) -> Doubles:
    return np.bincount((places - places.min()).astype(int), weights).astype(float)
