"""Grey pixels to ink: 0 for paper and 255 for this image's darkest strokes."""

from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Bytes, Ints, compiled, enlarged
from copista.learner.imaging.extremes import swept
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


@dataclass(frozen=True, eq=False)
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
    rows, columns = np.flatnonzero(ink.max(axis=1)), np.flatnonzero(ink.max(axis=0))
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
    for pick in (np.maximum, np.minimum):
        paper = swept(pick, paper, 2 * reach + 1, 2 * reach + 1)
    return _ratio(np.require(grey, requirements=["C", "W"]), paper)


def stroke_width(grey: Bytes) -> int:
    """The median length of the dark runs that have paper at both ends, along rows and columns."""
    counts = _histogram(grey)
    darkest = int(counts.nonzero()[0][0])
    counts[: darkest + int(255 * LEAST_CONTRAST)] = 0  # A black mount is not the paper.
    return _quantile(_runs(grey, (darkest + _quantile(counts, 0.7)) // 2), 0.5)


def _scaled(dark: Bytes, strictness: float) -> Bytes:
    """Stretch darkness between the paper's grain and the typical dark stroke."""
    counts = _histogram(dark)
    paper = _quantile(counts, 0.3)
    grain = paper - _quantile(counts, 0.1)
    counts[: counts.nonzero()[0][-1] // 2] = 0
    full = _quantile(counts, 0.8)
    if full - paper < min(max(255 * LEAST_CONTRAST, 2 * NOISE_MARGIN * grain), 255 * PLAIN_INK):
        return np.zeros(dark.shape, np.uint8)
    margin = max(FAINTEST * (full - paper), min(NOISE_MARGIN * grain, 0.25 * full))
    floor = paper + strictness * margin
    share = ((np.arange(256) - floor) / (full - floor)).clip(0, 1)
    levels = (255 * share**GAMMA).astype(np.uint8).tobytes()
    return np.frombuffer(dark.tobytes().translate(levels), np.uint8).reshape(dark.shape)


def _quantile(histogram: Ints, share: float) -> int:
    ranks = histogram.cumsum()
    return int(ranks.searchsorted(share * ranks[-1]))


def shrunk(pixels: Bytes, step: int) -> Bytes:
    """The mean of each block of `step` × `step` pixels, with zeros past the edge."""
    whole = enlarged(pixels, tuple(side + -side % step for side in pixels.shape))
    rows = sum(whole[k::step].astype(np.uint32) for k in range(step))
    sums = sum(np.asarray(rows)[:, k::step] for k in range(step))
    return np.asarray((sums + 0.5) * (1 / step**2)).astype(np.uint8)


@compiled
def _histogram(pixels: Bytes) -> Ints:
    counts = np.zeros(1024, np.int64)  # Four tallies, so that a run of one grey does not queue.
    for row in pixels:
        for x in range(len(row)):
            counts[np.uint32(row[x] + 256 * (x & 3))] += 1
    for k in range(256, 1024):
        counts[k & 255] += counts[k]
    return counts[:256]


@compiled
def _runs(grey: Bytes, threshold: int) -> Ints:
    """How many runs of each length are darker than `threshold`."""
    runs, down = np.zeros(256, np.int64), np.zeros(grey.shape[1], np.int64)
    for y in range(len(grey)):
        across, row = 0, grey[y]
        for x in range(len(row)):
            if row[x] < threshold:
                across += 1
                down[x] += 1
            elif across or down[x]:
                runs[min(across, 255)] += across < x
                runs[min(down[x], 255)] += down[x] < y
                across = down[x] = 0
    runs[0] = 0
    return runs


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
