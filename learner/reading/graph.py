"""A strip as a graph: its nodes lie between frames, and each edge is a candidate character."""

from functools import lru_cache

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled
from copista.learner.imaging.strip import CHARACTER_WIDTH, FRAME
from copista.learner.text import GAP, SPACE

LONGEST = 24
"""Frames of the longest edge."""
LENGTHS = (*range(1, 12), 13, 15, 17, 19, 22)
"""Those of edges inside a strip. One at either end, as a capital often is, may have any length."""
REJECT = 0
"""The class of an edge that is no one character."""
SPACE_CLASS, GAP_CLASS = 1, 2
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


def oddness(edges: Ints) -> Floats:
    """The squared log ratio of each edge's width to a mean character's, shape (n, 1)."""
    squares: Floats = np.log(np.diff(edges) * (FRAME / CHARACTER_WIDTH), dtype=np.float32) ** 2
    return squares


def promise(guesses: Floats, edges: Ints) -> Floats:
    """Each edge's score as its likeliest character, with no bonus and no language to offset it."""
    best = guesses[:, REJECT + 1 :].max(axis=1, keepdims=True)
    return edge_scores(best, edges)[:, 0] - np.float32(BONUS)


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


@compiled
def free_path(edges: Ints, scores: Floats) -> tuple[float, Ints]:
    """The score and the classes of the best path of all, given `scores` (edges, classes)."""
    reach = np.full(edges[-1, 1] + 1, -np.inf)
    came_by = np.zeros((len(reach), 2), np.int64)
    reach[0] = 0
    for e in range(len(edges)):
        c = REJECT + 1 + scores[e, REJECT + 1 :].argmax()
        if reach[edges[e, 0]] + scores[e, c] > reach[edges[e, 1]]:
            reach[edges[e, 1]] = reach[edges[e, 0]] + scores[e, c]
            came_by[edges[e, 1]] = edges[e, 0], c
    classes, node = [], len(reach) - 1
    while node:
        classes.append(came_by[node, 1])
        node = came_by[node, 0]
    return reach[-1], np.array(classes[::-1])


def regrets(edges: Ints, scores: Floats) -> Doubles:
    """How far the best path through each edge falls short of the best path of all."""
    reach, rest = best_paths(edges, scores)
    shortfall: Doubles = reach[-1] - (reach[edges[:, 0]] + scores + rest[edges[:, 1]])
    return shortfall


@compiled
def align(edges: Ints, scores: Floats, text: Ints, margin: float) -> tuple[Ints, Ints, float]:
    """The best path that spells `text`, by Viterbi: its cuts (n, 2), their classes, its score.

    `text` holds columns of `scores` (edges, classes). The path may start or end with one more
    space, for marks that are not part of the writing; each adds `margin` to the score. If there is
    no path, the score is minus infinity.
    """
    text = np.concatenate((np.full(1, SPACE_CLASS), text, np.full(1, SPACE_CLASS)))
    gaps, costs = np.flatnonzero(text == GAP_CLASS) + 1, np.zeros(len(text), np.float32)
    costs[0] = costs[-1] = margin
    best = np.full((edges[-1, 1] + 1, len(text) + 1), -np.inf, np.float32)
    since = np.zeros(best.shape, np.int32)  # The node at which the latest character began.
    best[0, :2] = 0
    for e in range(len(edges)):
        u, v, score = edges[e, 0], edges[e, 1], scores[e]
        source, target, start = best[u], best[v], since[v]
        for k in range(len(text)):
            total = source[k] + score[text[k]] + costs[k]
            if total > target[k + 1]:
                target[k + 1], start[k + 1] = total, u
        for gap in gaps:
            if source[gap] + score[GAP_CLASS] > target[gap]:
                target[gap], start[gap] = source[gap] + score[GAP_CLASS], since[u, gap]
    last = len(text) if best[-1, -1] > best[-1, -2] else len(text) - 1
    cuts, node, k = np.zeros((len(text), 2), np.int64), len(best) - 1, last
    while node:
        k -= 1
        cuts[k, 0], cuts[k, 1] = since[node, k + 1], node
        node = cuts[k, 0]
    return cuts[k:last], text[k:last], best[-1, last]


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
