"""The grey of the paper along a line."""

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, Ints, compiled

PAPER = 0.65
"""The quantile of a line's grey levels that is plain paper."""


def on_paper(grey: Bytes, inside: Array, counts: Ints) -> Bytes:
    """What is inside, on paper of the shade that it has nearby. `counts` are its `tallies`."""
    height, width = grey.shape
    windows = counts + np.vstack([counts[1:], 0 * counts[:1]])
    starts = np.flatnonzero(windows.any(axis=1))
    middles = (starts * height + np.minimum((starts + 2) * height, width)) / 2
    paper = np.interp(np.arange(width), middles, shade(windows[starts], PAPER)).astype(np.uint8)
    return np.asarray(paper + (grey - paper) * inside.view(np.uint8))


def tallies(grey: Bytes, inside: Array) -> Ints:
    """How many pixels `inside` have each grey, for each square along the line: (squares, 256)."""
    counts = np.zeros((-(-grey.shape[1] // len(grey)), 256), np.int64)
    _tally(grey, inside, counts)
    return counts


def shade(counts: Ints, share: float) -> Doubles:
    """The quantile of the greys that are counted along the last axis, as `np.quantile` has it."""
    ranks = counts.cumsum(axis=-1)
    place = share * (ranks[..., -1:] - 1)
    below, above = ((ranks <= whole).sum(axis=-1) for whole in (np.floor(place), np.ceil(place)))
    return np.asarray(below + (above - below) * (place[..., 0] % 1))


@compiled
def _tally(grey: Bytes, inside: Array, counts: Ints) -> None:
    side = len(grey)
    for y in range(side):
        for square in range(len(counts)):
            row, into = grey[y, square * side : (square + 1) * side], counts[square]
            wanted = inside[y, square * side :]
            for x in range(len(row)):
                if wanted[x]:
                    into[row[x]] += 1
