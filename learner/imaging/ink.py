"""Grey pixels to ink: 0 for paper and 255 for this image's darkest strokes."""

from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Array, Bytes, Ints, compiled
from copista.learner.results import Box

LEAST_CONTRAST = 0.1
"""Marks that darken the paper by less than this share are not writing."""
PLAIN_INK = 0.4
"""Marks that darken it by this share are writing, even where little paper is left."""
NOISE_MARGIN = 4.0
"""Ink must stand this many deviations of the paper's grain above the paper."""
FAINTEST = 0.13
"""What is fainter than this share of the darkest ink counts as paper."""
GAMMA = 0.9
"""Below one, it lifts hairlines towards full strokes."""
PAPER_WINDOW = 5
"""The side, in stroke widths, of the square that must hold some paper."""
FINEST_STROKE = 4
"""Pixels across a stroke that are worth keeping. Finer scans are averaged down."""


@dataclass(frozen=True)
class Ink:
    """The inked part of an image, which fills `box` there and is shrunk `step` times."""

    pixels: Bytes
    box: Box = (0, 0, 0, 0)
    step: int = 1


def find_ink(grey: Bytes, strictness: float = 1.0) -> Ink | None:
    """The ink of an image, or `None` if it is blank. Less `strictness` keeps fainter marks."""
    grey = np.require(grey, requirements=["C", "W"])
    stroke = stroke_width(grey)
    ink = _scaled(darkness(grey, PAPER_WINDOW * max(stroke, 3)), strictness)
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    if not len(rows):
        return None
    x0, y0, x1, y1 = int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1
    step = max(1, stroke // FINEST_STROKE)
    ink = ink[y0:y1, x0:x1].copy()
    return Ink(shrunk(ink, step) if step > 1 else ink, (x0, y0, x1, y1), step)


def darkness(grey: Bytes, window: int) -> Bytes:
    """How much darker each pixel is than the paper around it, from 0 to 255.

    The paper is the image closed by a square of side `window`. That removes whatever is narrower,
    and follows shadows, stains and the edge of a mount exactly.
    """
    reach = window // 2
    paper = np.zeros((grey.shape[0] + 4 * reach, grey.shape[1] + 4 * reach), np.uint8)
    paper[2 * reach : -2 * reach, 2 * reach : -2 * reach] = grey
    _close(paper.reshape(-1), 2 * reach + 1, paper.shape[1])
    return _ratio(grey, paper)


@compiled
def shrunk(pixels: Bytes, step: int) -> Bytes:
    """The mean of each block of `step` × `step` pixels, with zeros past the edge."""
    height, width = pixels.shape
    means = np.empty((-(-height // step), -(-width // step)), np.uint8)
    for row in range(len(means)):
        sums = np.zeros(means.shape[1] * step, np.uint32)
        for line in pixels[row * step : (row + 1) * step]:
            for x in range(width):
                sums[x] += line[x]
        for block in range(means.shape[1]):
            total = 0.5
            for x in range(step):
                total += sums[np.uint32(block * step + x)]
            means[row, block] = int(total * (1 / step**2))
    return means


@compiled
def shade(grey: Bytes, inside: Array, share: float) -> float:
    """`np.quantile(grey[inside], share)`, by counting."""
    counts = np.zeros(256, np.int64)
    for y in range(len(grey)):
        for x in range(grey.shape[1]):
            if inside[y, x]:
                counts[grey[y, x]] += 1
    ranks = np.cumsum(counts)
    place = share * (ranks[-1] - 1)
    below = np.searchsorted(ranks, np.floor(place) + 1)
    return float(below + (np.searchsorted(ranks, np.ceil(place) + 1) - below) * (place % 1))


@compiled
def stroke_width(grey: Bytes) -> int:
    """The median length of the dark runs that have paper at both ends, along rows and columns."""
    darkest = int(grey.min())
    counts = _histogram(grey)
    counts[: darkest + int(255 * LEAST_CONTRAST)] = 0  # A black mount is not the paper.
    threshold = (darkest + _quantile(counts, 0.7)) // 2
    runs = np.zeros(256, np.int64)
    down = np.zeros(grey.shape[1], np.int64)
    for y, row in enumerate(grey):
        across = 0
        for x in range(len(row)):
            if row[x] < threshold:
                across += 1
                down[x] += 1
            elif across or down[x]:
                runs[min(across, 255)] += across < x
                runs[min(down[x], 255)] += down[x] < y
                across = down[x] = 0
    runs[0] = 0
    return _quantile(runs, 0.5)


@compiled
def _histogram(pixels: Bytes) -> Ints:
    counts = np.zeros(256, np.int64)
    for value in pixels.ravel():
        counts[value] += 1
    return counts


@compiled
def _quantile(histogram: Ints, share: float) -> int:
    return int(np.searchsorted(np.cumsum(histogram), share * histogram.sum()))


@compiled
def _close(flat: Bytes, side: int, width: int) -> None:
    """Close a flattened, padded image in place, leaving it in the top left corner.

    Each sweep doubles the run that a pixel covers, so the cost grows as log(side).
    """
    for dilate in (True, False):
        for stride in (1, width):
            covered = 1
            while covered < side:
                shift = min(covered, side - covered)
                ahead = flat[shift * stride :].copy()
                for k in range(len(ahead)):
                    flat[k] = max(flat[k], ahead[k]) if dilate else min(flat[k], ahead[k])
                covered += shift


@compiled
def _ratio(grey: Bytes, paper: Bytes) -> Bytes:
    dark = np.empty(grey.shape, np.uint8)
    for y in range(len(grey)):
        row, level, out = grey[y], paper[y], dark[y]
        for x in range(len(row)):
            # Black borders and gutters are not paper, so their grain must not count as ink.
            white = max(np.float32(level[x]), np.float32(64))
            out[x] = np.uint8(np.float32(255) * (np.float32(level[x]) - np.float32(row[x])) / white)
    return dark


@compiled
def _scaled(dark: Bytes, strictness: float) -> Bytes:
    """Stretch darkness between the paper's grain and the typical dark stroke."""
    counts = _histogram(dark)
    darkest = int(dark.max())
    strokes = counts.copy()
    strokes[: darkest // 2] = 0
    full = _quantile(strokes, 0.8)
    paper = _quantile(counts, 0.3)
    grain = paper - _quantile(counts, 0.1)
    if full - paper < min(max(255 * LEAST_CONTRAST, 2 * NOISE_MARGIN * grain), 255 * PLAIN_INK):
        return np.zeros(dark.shape, np.uint8)
    margin = max(FAINTEST * (full - paper), min(NOISE_MARGIN * grain, 0.25 * full))
    floor = paper + strictness * margin
    share = np.clip((np.arange(256) - floor) / (full - floor), 0, 1)
    levels = (255 * share**GAMMA).astype(np.uint8)
    ink = np.empty(dark.shape, np.uint8)
    for y in range(len(dark)):
        for x in range(dark.shape[1]):
            ink[y, x] = levels[dark[y, x]]
    return ink
