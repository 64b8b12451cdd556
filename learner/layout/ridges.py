"""A column's writing to the centre of each line, which is a ridge of the blurred ink."""

from dataclasses import dataclass
from functools import cmp_to_key

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array, Doubles
from copista.learner.layout.cleaning import TOUCHING
from copista.learner.layout.sheet import PITCH
from copista.learner.layout.thesis import runs

STEP = 4
"""Columns that are averaged into one while ridges are traced."""
BLUR = (0.17 * PITCH, 0.9 * PITCH / STEP)
"""Deviations, down and across: words melt together, and lines do not."""
FAINT = 0.25
"""The share of a usual ridge's height at which one ends."""
APART = 0.58 * PITCH
"""Centres closer than this belong to one line."""
CORE = PITCH // 4
"""Rows either side of the centre in which every letter has ink."""
FLAT = 0.4 * PITCH
"""Marks whose rows run this far on average are not letters."""
STRAY = 0.4
"""Ink of less than this many pitches of ordinary writing is no word, if it stands alone."""


@dataclass(frozen=True, eq=False)
class Ridge:
    """A line that runs from column `start` to before `end`."""

    start: int
    end: int
    centres: Doubles
    """Its row in every column, carried on level past its ends."""


def find_ridges(writing: Array) -> list[Ridge]:
    """The lines of a column, from top to bottom."""
    width = writing.shape[1]
    narrow = np.add.reduceat(writing, np.arange(0, width, STEP), axis=1, dtype=np.float32) / STEP
    blurred = ndimage.gaussian_filter(narrow, BLUR, mode="constant")
    crests = (blurred == ndimage.maximum_filter1d(blurred, PITCH // 2 + 1, axis=0)) & (blurred > 0)
    if not crests.any():
        return []
    usual = np.quantile(blurred[crests], 0.5, weights=blurred[crests], method="inverted_cdf")
    ridges = []
    for chain in _chains(_pieces(crests & (blurred > FAINT * usual), blurred)):
        known = np.flatnonzero(~np.isnan(chain))
        centres = np.interp(np.arange(width), (known + 0.5) * STEP, chain[known])
        centres = ndimage.gaussian_filter1d(centres, PITCH, mode="nearest")
        reach = known[0] * STEP, (known[-1] + 1) * STEP
        if ridge := _trimmed(writing, centres, reach, float(usual)):
            ridges.append(ridge)
    return _ordered(ridges)


def along(image: Array, centres: Doubles, reach: int) -> Array:
    """The rows within `reach` of a centre line, straightened: (2 × reach + 1, columns)."""
    rows = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)[:, None]
    inside = (rows >= 0) & (rows < len(image))
    return np.asarray(image[rows.clip(0, len(image) - 1), np.arange(len(centres))] * inside)


def _pieces(crests: Array, blurred: Array) -> list[Doubles]:
    """Unbroken crests, heaviest first: each one's row in every column, or NaN."""
    labels, _ = ndimage.label(ndimage.maximum_filter1d(crests, 2, axis=0), TOUCHING)
    pieces = []
    for y, x in ndimage.value_indices(labels * crests, ignore_value=0).values():
        piece = np.full(crests.shape[1], np.nan)
        piece[x] = y
        pieces.append((blurred[y, x].sum(), piece))
    return [piece for _, piece in sorted(pieces, key=lambda pair: -pair[0])]


def _chains(pieces: list[Doubles]) -> list[Doubles]:
    """Pieces joined into lines, across gaps of any width."""
    chains: list[Doubles] = []
    courses: list[Doubles] = []
    for piece in pieces:
        known = np.flatnonzero(~np.isnan(piece))
        distances = [np.abs(course[known] - piece[known]).mean() for course in courses]
        if distances and min(distances) < APART:
            k = int(np.argmin(distances))
            chains[k] = np.where(np.isnan(chains[k]), piece, chains[k])
        else:
            k = len(chains)
            chains.append(piece)
            courses.append(piece)
        courses[k] = _course(chains[k], courses[:k] + courses[k + 1 :])
    return chains


def _course(chain: Doubles, others: list[Doubles]) -> Doubles:
    """A chain carried on across the column, parallel to the nearest other one."""
    known = np.flatnonzero(~np.isnan(chain))
    guide = min(
        others,
        key=lambda other: np.abs(other[known] - chain[known]).mean(),
        default=np.zeros(len(chain)),
    )
    guide = ndimage.uniform_filter1d(guide, 4 * PITCH // STEP, mode="nearest")
    offsets = ndimage.uniform_filter1d((chain - guide)[known], 2 * PITCH // STEP, mode="reflect")
    return np.asarray(guide + np.interp(np.arange(len(chain)), known, offsets))


def _trimmed(
    writing: Array, centres: Doubles, reach: tuple[int, int], usual: float
) -> Ridge | None:
    """The ridge from its first word to its last, if it has any."""
    core = along(writing, centres, CORE)
    least = STRAY * usual * PITCH * len(core)
    words = [
        (start, end)
        for start, end in runs(core.sum(axis=0) > 0, 0.7 * PITCH)
        if end > reach[0] and start < reach[1] and _is_written(core[:, start:end], least)
    ]
    return Ridge(words[0][0], words[-1][1], centres) if words else None


def _is_written(core: Array, least: float) -> bool:
    """Whether a stretch of a line holds letters, and not a speck, a rule or the edge of a leaf."""
    ink = core.sum(axis=0)
    crossings = np.count_nonzero(np.diff(core, axis=1, prepend=False) & core)
    return bool(
        least <= ink.sum() < FLAT * crossings
        and np.count_nonzero(ink) >= PITCH / 4
        and np.mean(ink > CORE / 2) >= 1 / 12
    )


def _ordered(ridges: list[Ridge]) -> list[Ridge]:
    """Ridges from top to bottom, compared where they are written, as lines may slope."""

    def lower(first: Ridge, second: Ridge) -> int:
        x = (max(first.start, second.start) + min(first.end, second.end)) // 2
        return int(np.sign(first.centres[x] - second.centres[x]))

    return sorted(ridges, key=cmp_to_key(lower))
