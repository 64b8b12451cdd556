"""Histograms of Roberts gradients, in equal blocks (4.2)."""

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array, Doubles, Floats, Ints

ORIENTATION_FILTER = np.array([1, 4, 6, 4, 1]) / 16
BLOCK_BLUR = 0.45
"""The deviation, in blocks, of the Gaussian over neighbouring blocks."""
INKED = 0.25
"""A candidate is cropped to its rows that hold ink this dark, as a cut character is."""


def gradients(image: Floats, bins: int) -> Doubles:
    """Each pixel's strength, in the bin of its direction: shape (height + 1, width, bins).

    Above and below is paper. The last column repeats, since a stroke that is cut does not end.
    """
    p = np.pad(np.pad(image, ((1, 1), (0, 0))), ((0, 0), (0, 1)), "edge")
    u, v = p[1:, 1:] - p[:-1, :-1], p[:-1, 1:] - p[1:, :-1]
    direction = np.rint(np.arctan2(v, u) * bins / (2 * np.pi)).astype(np.int64) % bins
    binned = np.zeros((*u.shape, bins))
    np.put_along_axis(binned, direction[..., None], np.hypot(u, v)[..., None], axis=2)
    return binned


def features(image: Floats, spans: Ints, blocks: int, bins: int) -> Floats:
    """A vector of blocks² × bins, of unit length, for each half-open span (n, 2) of columns."""
    summed = np.pad(gradients(image, bins).cumsum(0).cumsum(1), ((1, 0), (1, 0), (0, 0)))
    inked = np.pad((image > INKED).cumsum(axis=1), ((0, 0), (1, 0)))
    held = inked[:, spans[:, 1]] > inked[:, spans[:, 0]]
    rows = _divided(held.argmax(axis=0), len(summed) - 1 - held[::-1].argmax(axis=0), blocks)
    corners = summed[rows[:, :, None], _divided(spans[:, 0], spans[:, 1], blocks)[:, None, :]]
    sums = np.diff(np.diff(corners, axis=1), axis=2)
    sums = ndimage.convolve1d(sums, ORIENTATION_FILTER, mode="wrap")
    sums = ndimage.gaussian_filter(sums, (0, BLOCK_BLUR, BLOCK_BLUR, 0), mode="constant")
    sums = np.maximum(sums, 0).reshape(len(spans), -1)
    vectors: Floats = np.sqrt(sums / (sums.sum(axis=1, keepdims=True) + 1e-6)).astype(np.float32)
    return vectors


def _divided(starts: Array, ends: Array, blocks: int) -> Ints:
    boundaries: Ints = np.rint(np.linspace(starts, ends, blocks + 1, axis=1)).astype(np.int64)
    return boundaries
