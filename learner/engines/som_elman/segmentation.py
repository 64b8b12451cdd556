"""Cutting a word where its lower contour peaks, which is mostly between two strokes."""

import numpy as np

from copista.learner.arrays import Floats, Ints, compiled

NARROWEST, WIDEST = 5, 14
"""A segment's width, in pixels of the canvas."""
INKED = 0.3


def cuts_of(canvas: Floats) -> Ints:
    """The columns at which segments start, and then the canvas's width."""
    return _cuts(canvas, NARROWEST, WIDEST)


@compiled
def lower_contour(canvas: Floats) -> Floats:
    """How far above the canvas's foot each column's lowest ink lies; the height if it has none."""
    contour = np.full(canvas.shape[1], len(canvas), np.float32)
    for y in range(len(canvas)):
        for x in range(len(contour)):
            if canvas[y, x] > INKED:
                contour[x] = len(canvas) - 1 - y
    return contour


@compiled
def _cuts(canvas: Floats, narrowest: int, widest: int) -> Ints:
    """Take peaks from the highest down, then divide evenly whatever is still too wide."""
    contour = lower_contour(canvas)
    width = len(contour)
    smooth = contour.copy()
    for x in range(2, width - 2):
        smooth[x] = contour[x - 2 : x + 3].sum() + contour[x - 1 : x + 2].sum() + contour[x]
    chosen = np.zeros(width + 1, np.bool_)
    chosen[0] = chosen[width] = True
    for x in np.argsort(-smooth, kind="mergesort"):
        inside = narrowest <= x <= width - narrowest
        if inside and smooth[x - 1] < smooth[x] >= smooth[x + 1]:
            chosen[x] = not chosen[x - narrowest + 1 : x + narrowest].any()
    start = 0
    for end in np.flatnonzero(chosen)[1:]:
        parts = (end - start + widest - 1) // widest
        for k in range(1, parts):
            chosen[start + (end - start) * k // parts] = True
        start = end
    return np.flatnonzero(chosen)
