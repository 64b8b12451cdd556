"""Ruled lines: those that part a page into columns and rows, and those under a line's writing."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array
from copista.learner.imaging.decoding import Grey
from copista.learner.imaging.extremes import swept
from copista.learner.imaging.ink import LEAST_CONTRAST
from copista.learner.layout.peaks import find_peaks

LEANS = np.linspace(-0.06, 0.06, 25)
"""The slopes at which a rule is sought."""
UNBROKEN = 2.2
"""No stroke of a letter runs straight down for this many pitches."""
FAINTEST = 16
"""The darkness, of 255, that a rule has at the least."""
TOLERANCE = 0.12
"""Pitches by which a rule may stray from a straight line."""
RULED = 0.55
"""The share of some writing that a rule runs along, and a dash or a flourish does not."""


class Border(NamedTuple):
    """A straight line down a sheet, at `x + lean × y`, from `top` to `bottom`."""

    x: float
    lean: float
    top: float = -np.inf
    bottom: float = np.inf

    def at(self, y: float) -> float:
        return self.x + self.lean * y


def rule_marks(dark: Array, pitch: float) -> Array:
    """The pixels that may be of upright rules."""
    least = max(FAINTEST, 3 * float(np.median(dark[::8, ::8])))
    beside = np.maximum(np.roll(dark, 4, axis=1), np.roll(dark, -4, axis=1)) // 2
    crest = (dark > least) & (dark > beside) | (dark > 4 * least)
    return straight(_thickened(crest.T).T, UNBROKEN * pitch, axis=0)


def find_rules(marks: Array, pitch: float, top: float, bottom: float) -> list[Border]:
    """The rules that run down most of the way between two heights, from the left. In pitches."""
    step = max(1, round(pitch / 4))
    wide = ndimage.maximum_filter1d(marks[::step], round(2 * TOLERANCE * pitch) | 1, axis=1)
    y, x = np.nonzero(wide)
    y, middle, width = y * step, (top + bottom) / 2 * pitch, marks.shape[1]
    inside = (y >= top * pitch) & (y <= bottom * pitch)
    places = (x[inside] - np.outer(LEANS, y[inside] - middle)).clip(0, width).astype(int)
    shares = np.array([np.bincount(row, minlength=width + 1)[:width] for row in places])
    shares = ndimage.gaussian_filter(shares * step / ((bottom - top) * pitch), (0.7, 2))
    peaks = find_peaks(shares.max(axis=0), RULED, pitch / 2)
    rules = []
    for peak, lean in zip(peaks, LEANS[shares[:, peaks].argmax(axis=0)], strict=True):
        rows = y[np.abs(x - lean * (y - middle) - peak) < 1] / pitch
        rules.append(Border((peak - lean * middle) / pitch, lean, rows.min(), rows.max()))
    return rules


def find_ruling(grey: Grey, inside: Array, paper: float) -> Array | None:
    """A rule that runs along most of one level line, but for where its letters cross it."""
    height, width = grey.shape
    dark = inside & (grey < math.ceil((1 - LEAST_CONTRAST) * paper))
    ruled = straight(_thickened(dark), 2 * height, axis=1)
    if width < 4 * height or ruled.any(axis=0).mean() < RULED:
        return None
    thin = dark & ~straight(dark, np.median(ruled.sum(axis=0)), axis=0)
    return np.asarray(_thickened(ruled & thin) & (thin | ~dark))


def straight(marks: Array, length: float, axis: int) -> Array:
    """The marks that lie in an unbroken run of `length` pixels along an axis."""
    run = int(length) | 1
    window = (1, run) if axis else (run, 1)
    if run > marks.shape[axis]:
        return np.zeros_like(marks)
    starts = swept(np.logical_and, marks, *window)
    if not starts.any():
        return np.zeros_like(marks)
    return swept(np.logical_or, np.pad(starts, [(side - 1,) * 2 for side in window]), *window)


def _thickened(marks: Array) -> Array:
    """The marks, and the pixels just above and below them."""
    thick = marks.copy("K")
    thick[1:] |= marks[:-1]
    thick[:-1] |= marks[1:]
    return thick
