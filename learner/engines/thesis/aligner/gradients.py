"""Histograms of gradient directions over a grid laid on each edge of a strip."""

import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints, compiled
from copista.learner.engines.thesis.geometry import CHARACTER_WIDTH

BINS = 8
"""Directions around the full circle. A gradient is shared between the nearest two."""
BLUR = 0.8
"""The deviation, in pixels, of the blur before gradients are taken."""
ROWS = (-28.0, -12.0, -5.0, 0.0, 5.0, 12.0, 28.0)
"""Where the grid's rows part, in pixels from the edge's centre."""
COLUMNS = 5
"""Equal columns across the edge itself."""
CONTEXT = (6,)
"""How far, in pixels, each column of context reaches from the edge."""
CONTEXT_WEIGHT = 0.25
OWN_CENTRE = 0.7
"""How far an edge's centre moves from the strip's centre line to its own ink's."""

ALL_COLUMNS = COLUMNS + 2 * len(CONTEXT)
COLUMN_SIZE = (len(ROWS) - 1) * BINS
GRID_SIZE = ALL_COLUMNS * COLUMN_SIZE
DIMENSIONS = GRID_SIZE + 8
"""The grid, column by column, then the edge's width, ink and height in a few codings."""

_MARGIN = 4
"""Blank columns around a strip, which its blur spreads into."""
_WEIGHTS = np.exp(-0.5 * (np.arange(-2, 3) / BLUR) ** 2)
_TAPS = (_WEIGHTS / _WEIGHTS.sum()).astype(np.float32)
_OVERLAP = (np.array([1, 2, 3, 2, 1]) / 9).astype(np.float32)


@compiled
def _smoothed(flat: Floats, taps: Floats, step: int, stride: int) -> Floats:
    """Filter a flattened image with blank margins by five symmetric taps along both axes."""
    outer, inner, middle = taps[0], taps[1], taps[2]
    for n in (step, stride):
        out = np.zeros_like(flat)
        into, a, b, c, d = (
            out[2 * n : -2 * n],
            flat[n:],
            flat[2 * n :],
            flat[3 * n :],
            flat[4 * n :],
        )
        for k in range(len(into)):
            into[k] = outer * (flat[k] + d[k]) + inner * (a[k] + c[k]) + middle * b[k]
        flat = out
    return flat


@compiled
def _blurred(pixels: Bytes) -> Floats:
    """Ink from 0 to 1, blurred, with a margin on all sides."""
    height, width = pixels.shape[0] + 2 * _MARGIN, pixels.shape[1] + 2 * _MARGIN
    image = np.zeros((height, width), np.float32)
    image[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = pixels * np.float32(1 / 255)
    return _smoothed(image.reshape(-1), _TAPS, 1, width).reshape(height, width)


@compiled
def _integral(pixels: Bytes) -> Floats:
    """Sums of each direction's gradient above and left of each corner: (x, y, BINS)."""
    image = _blurred(pixels)
    height, width = image.shape
    sums = np.zeros((width + 1, height + 1, BINS), np.float32)
    diagonal = np.float32(np.sqrt(2))
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            dx, dy = image[y, x + 1] - image[y, x - 1], image[y + 1, x] - image[y - 1, x]
            if dx != 0 or dy != 0:  # Split along the nearest axis and the nearest diagonal.
                axis = (0 if dx > 0 else 4) if abs(dx) > abs(dy) else (2 if dy > 0 else 6)
                corner = (1 if dx > 0 else 3) if dy > 0 else (7 if dx > 0 else 5)
                sums[x + 1, y + 1, axis] = abs(abs(dx) - abs(dy))
                sums[x + 1, y + 1, corner] = diagonal * min(abs(dx), abs(dy))
    # Blurred again once binned, so that neighbouring cells overlap.
    sums = _smoothed(sums.reshape(-1), _OVERLAP, BINS, (height + 1) * BINS).reshape(sums.shape)
    columns = sums.reshape(width + 1, -1)
    for x in range(1, width + 1):
        column, previous = columns[x], columns[x - 1]
        below = column[BINS:]
        for k in range(len(below)):
            below[k] += column[k]
        for k in range(len(column)):
            column[k] += previous[k]
    return sums


@compiled
def _ink_sums(pixels: Bytes) -> tuple[Floats, Floats]:
    """Running sums over columns of ink, and of ink times its distance below the centre line."""
    height, width = pixels.shape
    mass, moment = np.zeros(width + 1, np.float32), np.zeros(width + 1, np.float32)
    for y in range(height):
        depth = np.float32(y + 0.5 - height / 2)
        for x in range(width):
            ink = np.float32(pixels[y, x]) * np.float32(1 / 255)
            mass[x + 1] += ink
            moment[x + 1] += ink * depth
    return np.cumsum(mass), np.cumsum(moment)


@compiled
def describe(pixels: Bytes, spans: Ints) -> Floats:
    """Features (n, DIMENSIONS) of the `spans` (n, 2) of columns of a strip."""
    sums = _integral(pixels)
    mass, moment = _ink_sums(pixels)
    last_x, last_y = sums.shape[0] - 1, sums.shape[1] - 1
    out = np.empty((len(spans), DIMENSIONS), np.float32)
    xs, ys = np.empty(ALL_COLUMNS + 1, np.uint32), np.empty(len(ROWS), np.uint32)
    corners = np.empty((ALL_COLUMNS + 1, len(ROWS), BINS), np.float32)
    sides = np.empty((ALL_COLUMNS + 1) * COLUMN_SIZE, np.float32)
    flat = corners.reshape(-1)
    for e in range(len(spans)):
        left, right = spans[e, 0], spans[e, 1]
        ink = mass[right] - mass[left]
        depth = (moment[right] - moment[left]) / (ink + 2)
        for k, reach in enumerate(CONTEXT[::-1]):
            xs[k] = max(0, _MARGIN + left - reach)
            xs[ALL_COLUMNS - k] = min(last_x, _MARGIN + right + reach)
        for k in range(COLUMNS + 1):
            xs[len(CONTEXT) + k] = _MARGIN + left + int((right - left) * k / COLUMNS + 0.5)
        for k, row in enumerate(ROWS):
            ys[k] = min(max(0, int(last_y / 2 + OWN_CENTRE * depth + row + 0.5)), last_y)
        for i in range(ALL_COLUMNS + 1):
            for j in range(len(ROWS)):
                for b in range(BINS):
                    corners[i, j, b] = sums[xs[i], ys[j], b]
        for i in range(ALL_COLUMNS + 1):
            upper, side = flat[i * (COLUMN_SIZE + BINS) :], sides[i * COLUMN_SIZE :]
            for k in range(COLUMN_SIZE):
                side[k] = upper[k + BINS] - upper[k]
        vector = out[e]
        for k in range(GRID_SIZE):
            vector[k] = np.sqrt(max(sides[k + COLUMN_SIZE] - sides[k], np.float32(0)))
        _normalise(vector)
        width = (right - left) / CHARACTER_WIDTH
        shape = vector[GRID_SIZE:]
        shape[0], shape[1], shape[2] = np.log(width), width - 1, max(0.0, 1 - 2 * width)
        shape[3], shape[4] = np.sqrt(ink / 60) - 1, ink / width / 60 - 1
        shape[5], shape[6] = depth / 8, abs(depth) / 8
        shape[7] = (left == 0) - (right == len(mass) - 1)
    return out


@compiled
def _normalise(vector: Floats) -> None:
    """Scale the edge's own cells to nearly a fixed length, and its context by a fixed amount."""
    first = len(CONTEXT) * COLUMN_SIZE
    own = vector[first : first + COLUMNS * COLUMN_SIZE]
    energy = np.float32(30)  # Keeps a speck from looking like a letter.
    for k in range(len(own)):
        energy += own[k] * own[k]
    scale = np.float32(6) / np.sqrt(energy)
    for k in range(len(own)):
        own[k] *= scale
    for context in (vector[:first], vector[first + len(own) : GRID_SIZE]):
        for k in range(len(context)):
            context[k] *= np.float32(0.45 * CONTEXT_WEIGHT)
