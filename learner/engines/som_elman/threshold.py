"""Ink to black and white, without specks."""

import numpy as np

from copista.learner.arrays import Bytes

THRESHOLD = 80
"""Ink runs from 0 at the paper to 255 at an image's own darkest strokes, so one level serves."""
THIN = 0.7
"""Strokes are too thin for the filter if it leaves less than this share of them."""


def binarised(ink: Bytes) -> Bytes:
    """One for ink and zero for paper. Thin writing comes back at twice its size."""
    marks = (ink >= THRESHOLD).astype(np.uint8)
    clean = median_filtered(marks)
    if clean.sum() > THIN * marks.sum():
        return clean
    return median_filtered(marks.repeat(2, axis=0).repeat(2, axis=1))


def median_filtered(marks: Bytes) -> Bytes:
    """The median of each 3×3 square, which for two levels is the majority."""
    padded = np.pad(marks, 1)
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    inked: Bytes = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return (inked > 4).astype(np.uint8)
