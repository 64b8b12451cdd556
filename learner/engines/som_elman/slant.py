"""A word's slant, from the chain code of its borders (Ding and others, 2004)."""

import numpy as np

from copista.learner.arrays import Bytes

ROUNDS = 3
"""One estimate falls short of a strong slant, so the corrected word is measured again."""
STEEPEST = 1.5


def slant_of(marks: Bytes) -> float:
    """How far upright strokes lean to the right for each pixel that they rise."""
    slant = 0.0
    for _ in range(ROUNDS):
        rising, upright, falling = chain_counts(_sheared(marks, slant))
        slant += (rising - falling) / max(rising + upright + falling, 1)
    return float(np.clip(slant, -STEEPEST, STEEPEST))


def chain_counts(marks: Bytes) -> tuple[int, int, int]:
    """The steps at 45°, 90° and 135° on a walk round every border.

    Each step crosses one 2×2 square, whose pattern gives its direction, so no walk is needed.
    """
    padded = np.pad(marks, 1)
    squares = padded[:-1, :-1] * 8 + padded[:-1, 1:] * 4 + padded[1:, :-1] * 2 + padded[1:, 1:]
    n = np.bincount(squares.ravel(), minlength=16).tolist()
    return (
        n[0b0111] + n[0b1110] + 2 * n[0b0110],
        n[0b1010] + n[0b0101],
        n[0b1011] + n[0b1101] + 2 * n[0b1001],
    )


def _sheared(marks: Bytes, slant: float) -> Bytes:
    shifts = np.rint(slant * np.arange(len(marks))).astype(np.int64)
    shifts -= shifts.min()
    upright = np.zeros((len(marks), marks.shape[1] + shifts.max()), np.uint8)
    rows, columns = np.nonzero(marks)
    upright[rows, columns + shifts[rows]] = 1
    return upright
