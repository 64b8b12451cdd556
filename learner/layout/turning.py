"""A part of a page, turned and enlarged by cubic interpolation.

A label belongs to its line's pixels, so these must stay as they are: the same as Pillow's.
"""

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, compiled, inner

MARGIN = 2
"""Pixels that the interpolation needs beyond the page."""


def framed(page: Bytes) -> Bytes:
    """A page as `turned` takes it, with its edge repeated."""
    return np.pad(page, MARGIN, "edge")


def turned(page: Bytes, placement: Doubles, inside: Array) -> Bytes:
    """The pixels that are `inside` (rows, columns), which is cleared where it lies off the page.

    `placement` (2, 3) takes (x, y, 1) of the result to (x, y) on the page before it was `framed`.
    """
    out, width = np.zeros(inside.shape, np.uint8), inside.shape[1]
    scratch = np.empty(width, np.int64), np.empty((2, width)), np.empty((4, width), np.int32)
    _turn(page.ravel(), page.shape, tuple(placement.ravel().tolist()), inside, out, *scratch)
    return out


@compiled
def _turn(
    page: Bytes,
    shape: tuple[int, int],
    placement: tuple[float, ...],
    inside: Array,
    out: Bytes,
    corners: Array,
    shares: Doubles,
    near: Array,
) -> None:
    """Each row is done in three loops, so that all but the fetching of pixels is vectorised."""
    a, b, c, d, e, f = placement
    height, width, stride = shape[0] - 2 * MARGIN, shape[1] - 2 * MARGIN, np.uint64(shape[1])
    across, down = shares[0], shares[1]
    for row in range(len(out)):
        wanted, into = inside[row], out[row]
        for k in range(len(into)):
            x = a * (np.int32(k) + 0.5) + b * (row + 0.5) + c
            y = d * (np.int32(k) + 0.5) + e * (row + 0.5) + f
            wanted[k] &= (x >= 0) & (x < width) & (y >= 0) & (y < height)
            left, top = np.floor(x + 0.5), np.floor(y + 0.5)
            across[k], down[k] = x - (left - 0.5), y - (top - 0.5)
            corners[k] = np.int32(top * shape[1] + left)
        for k in range(len(into)):
            if wanted[k]:
                for line in range(4):
                    near[line, k] = _four(page, np.uint64(corners[k]) + np.uint64(line) * stride)
        first, second, third, fourth = near[0], near[1], near[2], near[3]
        for k in range(len(into)):
            p, q = _along(first[k], across[k]), _along(second[k], across[k])
            r, s = _along(third[k], across[k]), _along(fourth[k], across[k])
            grey = _cubic(p, q, r, s, down[k])
            into[k] = np.int32(min(max(grey, 0.0), 255.0)) * wanted[k]


@inner
def _four(page: Bytes, at: np.uint64) -> int:
    """Four pixels in one number, which the compiler fetches at once."""
    low = page[at] | page[at + np.uint64(1)] << 8
    return int(low | page[at + np.uint64(2)] << 16 | page[at + np.uint64(3)] << 24)


@inner
def _along(four: int, t: float) -> float:
    p, q = float(np.int32(four & 255)), float(np.int32(four >> 8 & 255))
    return _cubic(p, q, float(np.int32(four >> 16 & 255)), float(np.int32(four >> 24 & 255)), t)


@inner
def _cubic(p: float, q: float, r: float, s: float, t: float) -> float:
    """The curve through four evenly spaced values, at the share `t` of the way from q to r."""
    cube = (q - p) + (s - r)
    return q + t * ((r - p) + t * ((p - q) - cube + t * cube))
