"""The finder's marks to baselines, and the pieces of a line joined."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Array, Doubles, Floats
from copista.learner.layout.peaks import find_peaks
from copista.learner.network.finder import STRIDE

MARKED = 0.3
"""The chance at which a mark belongs to a baseline."""
LIKELY, SURE = 0.4, 0.57
"""What a baseline's crest must average: in a table, where it may be a ditto mark, and elsewhere."""
END = 0.35
"""The chance of an end at which a baseline is parted."""
SHORTEST, KNOT = 4, 8
"""In marks: the shortest baseline, and how far to either side each of its points is averaged."""
MOST_PIECES = 3_000
"""Only so many of a page's longest pieces are kept. A crowded register has about 400."""
LEVEL = 0.42
"""Pieces that differ in height by less than this many pitches are on one line."""
OVERLAP = 0.8
"""Pitches by which two pieces of one line may overlap."""


@dataclass(frozen=True, eq=False)
class Baseline:
    points: Doubles
    """Shape (n, 2): x and y, from where the writing starts to where it ends."""
    sure: bool = True
    spaces: Doubles | None = None
    """Each x at which it has no ink for some way, if that was measured."""

    @cached_property
    def left(self) -> float:
        return float(self.points[:, 0].min())

    @cached_property
    def right(self) -> float:
        return float(self.points[:, 0].max())

    @cached_property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @cached_property
    def y(self) -> float:
        return float(self.points[:, 1].mean())

    @cached_property
    def chord(self) -> Doubles:
        return np.asarray(self.points[-1] - self.points[0])

    @cached_property
    def length(self) -> float:
        return float(np.hypot(*self.chord))

    def scaled(self, factor: float) -> "Baseline":
        return Baseline(self.points * factor, self.sure)

    def between(self, left: float, right: float) -> "Baseline":
        """The part of a level baseline from one x to another."""
        x, y = self.points.T
        left, right = max(left, self.left), min(right, self.right)
        kept = np.array([left, *x[(x > left) & (x < right)], right])
        return replace(self, points=np.column_stack([kept, np.interp(kept, x, y)]))


def trace(marks: Floats) -> list[Baseline]:
    """The baselines that run across a page, from left to right, in its pixels: longest first."""
    labels, _ = ndimage.label(marks[0] > MARKED, np.ones((3, 3)))
    found = []
    for label, area in enumerate(ndimage.find_objects(labels), 1):
        own = marks[:, area[0], area[1]] * (labels[area] == label)
        corner = np.array([area[1].start, area[0].start]) + 0.5
        found += [Baseline(STRIDE * (corner + piece), sure) for piece, sure in _pieces(*own)]
    level = (line for line in found if abs(line.chord[1]) < line.chord[0])
    return sorted(level, key=lambda line: -line.length)[:MOST_PIECES]


def _pieces(line: Array, ends: Array) -> list[tuple[Doubles, bool]]:
    """One mark, unless it runs down the page, parted where it holds the ends of two baselines."""
    if len(line) > line.shape[1] + SHORTEST:
        return []
    weights = line**3
    mass, crest = weights.sum(axis=0), line.max(axis=0)
    rows = np.arange(len(line)) @ weights
    cuts = find_peaks(ends.max(axis=0), END)
    cuts = cuts[(cuts >= SHORTEST) & (cuts <= len(mass) - SHORTEST)]
    pieces = []
    for start, stop in pairwise([0, *cuts, len(mass)]):
        if stop - start >= SHORTEST + (start > 0) and (mean := crest[start:stop].mean()) > LIKELY:
            x = np.linspace(start, stop - 1, (stop - start) // (2 * KNOT) + 2)
            near = np.exp(-(((np.arange(start, stop) - x[:, None]) / KNOT) ** 2))
            y = near @ rows[start:stop] / (near @ mass[start:stop])
            pieces.append((np.column_stack([x, y]), bool(mean > SURE)))
    return pieces


def heights(lines: Sequence[Baseline]) -> Doubles:
    """The y at which each level line would pass the middle of them all, as lines may fan out."""
    x, y, run, fall = np.array([(line.x, line.y, *line.chord) for line in lines]).T
    # Short lines say little of the slope, and few lines little of how it changes.
    terms = np.column_stack([np.ones(len(y)), (y - y.mean()) / 20])
    weights = terms.T * run**2
    slopes = terms @ np.linalg.solve(weights @ terms + 50 * np.eye(2), weights @ (fall / run))
    return np.asarray(y - slopes * (x - np.average(x, weights=run)))


def joined(pieces: Sequence[Baseline]) -> list[Baseline]:
    """A column's lines from top to bottom, each made of the pieces at its height. In pitches."""
    if not pieces:
        return []
    levels = dict(zip(pieces, heights(pieces), strict=True))
    chains: list[list[Baseline]] = []
    for piece in sorted(pieces, key=lambda piece: piece.left):
        steps = [_step(chain[-1], piece, levels[piece] - levels[chain[-1]]) for chain in chains]
        if steps and min(steps) < LEVEL:
            chains[int(np.argmin(steps))].append(piece)
        else:
            chains.append([piece])
    lines = [Baseline(np.concatenate(_end_to_end(chain))) for chain in chains]
    return [lines[k] for k in np.argsort(heights(lines), kind="stable")]


def _step(first: Baseline, second: Baseline, overall: float) -> float:
    """How far apart in height two pieces are: at their facing ends if those are close."""
    gap, fall = second.points[0] - first.points[-1]
    if gap < -OVERLAP or second.right <= first.right:
        return np.inf
    return float(min(abs(fall), abs(overall)) if gap < 2 else abs(overall))


def _end_to_end(chain: Sequence[Baseline]) -> list[Doubles]:
    later = (b.points[b.points[:, 0] > a.right] for a, b in pairwise(chain))
    return [chain[0].points, *later]
