"""A part of a page, turned and enlarged by cubic interpolation.

A label belongs to its line's pixels, so these must stay as they are: the same as Pillow's.
"""

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, compiled


@compiled
def turned(page: Bytes, placement: Doubles, inside: Array) -> Bytes:
    """The pixels that are `inside` (rows, columns), which is cleared where it lies off the page.

    `placement` (2, 3) takes (x, y, 1) of the result to (x, y) on the page.
    """
    (a, b, c), (d, e, f) = placement
    height, width = page.shape
    out: Bytes = np.zeros(inside.shape, np.uint8)
    for row in range(len(out)):
        for column in range(out.shape[1]):
            if not inside[row, column]:
                continue
            x = a * (column + 0.5) + b * (row + 0.5) + c
            y = d * (column + 0.5) + e * (row + 0.5) + f
            if not (0 <= x < width and 0 <= y < height):
                inside[row, column] = False
                continue
            left, top = int(x + 0.5) - 1, int(y + 0.5) - 1
            i, j, k, m = _around(left, width)
            p = q = r = s = 0.0
            for line in _around(top, height):
                near = 1.0 * page[line, i], 1.0 * page[line, j], 1.0 * page[line, k]
                p, q, r, s = q, r, s, _cubic(*near, 1.0 * page[line, m], x - (left + 0.5))
            out[row, column] = int(min(max(_cubic(p, q, r, s, y - (top + 0.5)), 0.0), 255.0))
    return out


@compiled
def _around(k: int, size: int) -> tuple[np.uint32, ...]:
    """The two indices on either side of a place between k and k + 1. The edge is repeated."""
    before, after = (max(k - 1, 0), max(k, 0)), (min(k + 1, size - 1), min(k + 2, size - 1))
    return np.uint32(before[0]), np.uint32(before[1]), np.uint32(after[0]), np.uint32(after[1])


@compiled
def _cubic(p: float, q: float, r: float, s: float, t: float) -> float:
    """The curve through four evenly spaced values, at the share `t` of the way from q to r."""
    cube = (q - p) + (s - r)
    return q + t * ((r - p) + t * ((p - q) - cube + t * cube))
