"""A strip as a graph: its nodes lie between frames, and each edge is a candidate character."""

from functools import lru_cache

import numpy as np

from copista.learner.arrays import Floats, Ints, compiled
from copista.learner.engines.thesis.geometry import CHARACTER_WIDTH, FRAME
from copista.learner.text import GAP, SPACE

LONGEST = 24
"""Frames of the longest edge."""
LENGTHS = (*range(1, 12), 13, 15, 17, 19, 22)
"""Those of edges inside a strip. One at either end, as a capital often is, may have any length."""
REJECT = 0
"""The class of an edge that is no one character."""
GAP_CLASS = 2
"""The gap is never learned or read. In an alignment it covers any number of edges."""
FIXED_CLASSES = ("", SPACE, GAP)
OVERLAP, NEAR = 0.6, 1
"""An edge is a reject unless it overlaps a true cut by this share of their union, and ends within
this many frames of it on both sides."""
BONUS = 0.6
"""Added to each edge's score, so that a path gains nothing by having few edges."""


@lru_cache(maxsize=256)
def edges_of(frames: int) -> Ints:
    """Every edge (n, 2) as its first and last node, in order of last node and then of length."""
    last, length = np.divmod(np.arange(frames * LONGEST), LONGEST)
    edges: Ints = np.stack([last - length, last + 1], axis=1)
    outer = (edges[:, 0] == 0) | (edges[:, 1] == frames)
    return edges.compress((edges[:, 0] >= 0) & (outer | np.isin(length + 1, LENGTHS)), axis=0)


def edge_scores(log_probabilities: Floats, edges: Ints) -> Floats:
    """What each class (n, classes) adds to a path: a wide edge is more evidence than a narrow."""
    weights = np.sqrt((edges[:, 1:] - edges[:, :1]) * (FRAME / CHARACTER_WIDTH), dtype=np.float32)
    scores: Floats = log_probabilities * weights + np.float32(BONUS)
    return scores


@compiled
def align(edges: Ints, scores: Floats, text: Ints) -> tuple[Ints, float]:
    """The best path that spells `text`, by Viterbi: its cuts (n, 2), and its score.

    `text` holds columns of `scores` (edges, classes). With no path, the score is minus infinity.
    """
    gaps = np.flatnonzero(text == GAP_CLASS) + 1
    best = np.full((edges[-1, 1] + 1, len(text) + 1), -np.inf, np.float32)
    since = np.zeros(best.shape, np.int32)  # The node at which the latest character began.
    best[0, 0] = 0
    for e in range(len(edges)):
        u, v, score = edges[e, 0], edges[e, 1], scores[e]
        source, target, start = best[u], best[v], since[v]
        for k in range(len(text)):
            total = source[k] + score[text[k]]
            if total > target[k + 1]:
                target[k + 1], start[k + 1] = total, u
        for gap in gaps:
            if source[gap] + score[GAP_CLASS] > target[gap]:
                target[gap], start[gap] = source[gap] + score[GAP_CLASS], since[u, gap]
    cuts, node = np.zeros((len(text), 2), np.int64), len(best) - 1
    for k in range(len(text) - 1, -1, -1):
        cuts[k, 0], cuts[k, 1] = since[node, k + 1], node
        node = cuts[k, 0]
    return cuts, best[-1, -1]


@compiled
def rejects(edges: Ints, cuts: Ints) -> Ints:
    """The indices of the edges that match none of the true `cuts` (n, 2), which are in order."""
    wrong = np.ones(len(edges), np.bool_)
    for e in range(len(edges)):
        first, last = edges[e, 0], edges[e, 1]
        c = np.searchsorted(cuts[:, 1], first, side="right")
        while c < len(cuts) and cuts[c, 0] < last:
            shared = min(last, cuts[c, 1]) - max(first, cuts[c, 0])
            near = max(abs(first - cuts[c, 0]), abs(last - cuts[c, 1])) <= NEAR
            if near and shared >= OVERLAP * (max(last, cuts[c, 1]) - min(first, cuts[c, 0])):
                wrong[e] = False
            c += 1
    return np.flatnonzero(wrong)
