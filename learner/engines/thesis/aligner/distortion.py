"""A strip as the scribe might have written it another time."""

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, Floats, Ints, compiled
from copista.learner.engines.thesis.geometry import HEIGHT

# The deviation of each change: over the whole strip, and from one character to the next.
WIDTH = (0.1, 0.12)
"""Of the logarithm of its width."""
TALLNESS = (0.08, 0.1)
"""Of the logarithm of its height, above the centre line and below."""
LEAN = (0.1, 0.08)
"""Of its slant."""
SWAY = (0.0, 1.2)
"""Of its centre line, in pixels."""
WEIGHT = 0.3
"""Of the logarithm of its ink's gamma."""
FADE = 0.5
"""The most of the ink's range that may vanish, as hairlines do in a one-bit scan."""
KNOT = 16
"""Columns between the points at which the changes are drawn."""


def distorted(
    pixels: Bytes, spans: Ints, rng: np.random.Generator, amount: float
) -> tuple[Bytes, Ints]:
    """A copy changed by `amount` times the usual, and where its `spans` (n, 2) of columns went."""
    noise = amount * rng.standard_normal((6, pixels.shape[1] // KNOT + 3))
    chances = rng.random((len(spans) + 1, 2))
    return _redrawn(pixels, spans, noise, chances, amount * FADE * chances[-1, 0] ** 3)


@compiled
def _along(noise: Doubles, deviations: tuple[float, float], places: Array) -> Floats:
    """A change at each place: the first of `noise` is for the whole, and the rest are knots."""
    change = np.empty(len(places), np.float32)
    for k, place in enumerate(places):
        knot, share = int(place / KNOT), place / KNOT % 1
        local = noise[knot + 1] * (1 - share) + noise[knot + 2] * share
        change[k] = deviations[0] * noise[0] + deviations[1] * local
    return change


@compiled
def _redrawn(
    pixels: Bytes, spans: Ints, noise: Doubles, chances: Doubles, faded: float
) -> tuple[Bytes, Ints]:
    width = pixels.shape[1]
    reached = np.zeros(width + 1)  # Where each boundary between columns goes.
    reached[1:] = np.cumsum(np.exp(_along(noise[0], WIDTH, np.arange(width) + 0.5)))
    count = max(2, round(reached[-1]))
    reached *= count / reached[-1]
    places = np.interp(np.arange(count) + 0.5, reached, np.arange(width + 1.0))
    noise[2, 0] = noise[1, 0]
    steps = (np.exp(_along(noise[1], TALLNESS, places)), np.exp(_along(noise[2], TALLNESS, places)))
    leans, sways = _along(noise[3], LEAN, places), _along(noise[4], SWAY, places)
    shares = np.clip((np.arange(256) / 255 - faded) / (1 - 1.3 * faded), 0, 1)
    levels = (255 * shares ** np.exp(WEIGHT * noise[5, 0])).astype(np.uint8)
    copy = _sampled(pixels, places.astype(np.float32), steps, leans, sways, levels)
    moved = np.empty_like(spans)
    for e in range(len(spans)):  # Ends inside the strip move by up to a pixel, as frames do.
        left = round(reached[spans[e, 0] + int(3 * chances[e, 0]) - 1]) if spans[e, 0] else 0
        right = count
        if spans[e, 1] < width:
            right = round(reached[spans[e, 1] + int(3 * chances[e, 1]) - 1])
        moved[e, 0] = min(left, count - 1)
        moved[e, 1] = max(right, moved[e, 0] + 1)
    return copy, moved


@compiled
def _sampled(
    pixels: Bytes,
    places: Floats,
    steps: tuple[Floats, Floats],
    leans: Floats,
    sways: Floats,
    levels: Bytes,
) -> Bytes:
    """Bilinear samples along each column's slanted line, with one step above and one below."""
    stride = pixels.shape[1] + 3
    padded = np.zeros((HEIGHT + 3, stride), np.float32)
    padded[1:-2, 1:-2] = pixels
    flat, one, half = padded.reshape(-1), np.float32(1), np.float32(0.5)
    copy = np.empty((HEIGHT, len(places)), np.uint8)
    for r in range(HEIGHT):
        depth, step = np.float32(r + 0.5 - HEIGHT / 2), steps[int(2 * r >= HEIGHT)]
        for c in range(len(places)):
            x = min(max(places[c] + half - leans[c] * depth, np.float32(0)), np.float32(stride - 2))
            y = np.float32(HEIGHT / 2 + 0.5) + sways[c] + step[c] * depth
            y = min(max(y, np.float32(0)), np.float32(HEIGHT + 1))
            at = np.uint64(np.int32(y) * stride + np.int32(x))
            below, u, v = at + np.uint64(stride), x - np.floor(x), y - np.floor(y)
            upper = flat[at] * (one - u) + flat[at + np.uint64(1)] * u
            lower = flat[below] * (one - u) + flat[below + np.uint64(1)] * u
            copy[r, c] = levels[np.uint8(upper * (one - v) + lower * v)]
    return copy
