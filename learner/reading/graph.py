"""A strip as a graph: its nodes lie between frames, and each edge is a candidate character."""

from functools import lru_cache

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled
from copista.learner.imaging.strip import CHARACTER_WIDTH, FRAME

LONGEST = 17
"""Frames of the longest edge."""
REJECT = 0
"""The class of an edge that is no one character."""
SPACE_CLASS = 1
OVERLAP, NEAR = 0.6, 1
"""An edge is a reject unless it overlaps a true cut by this share of their union, and ends within
this many frames of it on both sides."""
BONUS = 1.0
"""Added to each edge's score, so that a path gains nothing by having few edges."""


@lru_cache(maxsize=256)
def edges_of(frames: int) -> Ints:
    """Every edge (n, 2) as its first and last node, in order of last node and then of length."""
    last, length = np.divmod(np.arange(frames * LONGEST), LONGEST)
    edges = np.stack([last - length, last + 1], axis=1)
    return edges[edges[:, 0] >= 0]


def edge_scores(log_probabilities: Floats, edges: Ints) -> Floats:
    """What each class (n, classes) adds to a path: a wide edge is more evidence than a narrow."""
    weights = np.sqrt((edges[:, 1:] - edges[:, :1]) * (FRAME / CHARACTER_WIDTH), dtype=np.float32)
    scores: Floats = log_probabilities * weights + np.float32(BONUS)
    return scores


@compiled
def best_paths(edges: Ints, scores: Floats) -> tuple[Doubles, Doubles]:
    """The best score from the first node to each node, and from each node to the last."""
    reach, rest = np.full(edges[-1, 1] + 1, -np.inf), np.full(edges[-1, 1] + 1, -np.inf)
    reach[0] = rest[-1] = 0.0
    for e in range(len(edges)):
        reach[edges[e, 1]] = max(reach[edges[e, 1]], reach[edges[e, 0]] + scores[e])
    for e in range(len(edges) - 1, -1, -1):
        rest[edges[e, 0]] = max(rest[edges[e, 0]], rest[edges[e, 1]] + scores[e])
    return reach, rest


def regrets(edges: Ints, scores: Floats) -> Doubles:
    """How far the best path through each edge falls short of the best path of all."""
    reach, rest = best_paths(edges, scores)
    shortfall: Doubles = reach[-1] - (reach[edges[:, 0]] + scores + rest[edges[:, 1]])
    return shortfall


@compiled
def align(edges: Ints, scores: Floats, text: Ints) -> Ints:
    """The edges of the best path that spells `text`, by Viterbi; empty if there is none.

    `text` holds columns of `scores` (edges, classes).
    """
    best = np.full((edges[-1, 1] + 1, len(text) + 1), -np.inf, np.float32)
    came_by = np.zeros(best.shape, np.int32)
    best[0, 0] = 0
    for e in range(len(edges)):
        source, target, way, score = (
            best[edges[e, 0]],
            best[edges[e, 1]],
            came_by[edges[e, 1]],
            scores[e],
        )
        for k in range(len(text)):
            total = source[k] + score[text[k]]
            if total > target[k + 1]:
                target[k + 1], way[k + 1] = total, e
    if best[-1, -1] == -np.inf:
        return np.zeros(0, np.int64)
    path, node = np.zeros(len(text), np.int64), len(best) - 1
    for k in range(len(text), 0, -1):
        path[k - 1] = came_by[node, k]
        node = edges[path[k - 1], 0]
    return path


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
