"""Laying a label over frames, each of which holds one of its classes or a blank.

Graves, Fernández, Gomez and Schmidhuber, "Connectionist Temporal Classification", 2006. A label of
n classes has 2n + 1 states: state 2k + 1 is its class k, and the even ones are the blanks around.
"""

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled

BLANK = 0
UNREAD = -1
"""In a label, ink that may be anything. Its column is the last of the scores."""


def frames_needed(label: Ints) -> int:
    """A class that comes twice running needs a blank between."""
    return len(label) + int(np.count_nonzero(label[1:] == label[:-1]))


def states_of(label: Ints) -> Ints:
    states = np.zeros(2 * len(label) + 1, np.int64)
    states[1::2] = label
    return states


@compiled
def viterbi(scores: Floats, states: Ints) -> Floats:
    """The best score (frames, states) of the paths that are in each state at each frame."""
    best = np.full((len(scores), len(states)), -np.inf, np.float32)
    best[0, 0], best[0, 1] = scores[0, states[0]], scores[0, states[1]]
    for t in range(1, len(scores)):
        before, now, score = best[t - 1], best[t], scores[t]
        now[0] = before[0] + score[BLANK]
        for s in range(1, min(len(states), 2 * t + 2)):
            skipped = before[s - 2] if s > 1 and states[s] != states[s - 2] else before[s]
            now[s] = max(before[s], before[s - 1], skipped) + score[states[s]]
    return best


@compiled
def align(scores: Floats, states: Ints) -> tuple[Ints, float]:
    """Each frame's state on the best path, and its score: minus infinity if frames are too few."""
    best = viterbi(scores, states)
    s = len(states) - 1 - int(best[-1, -2] > best[-1, -1])
    path, total = np.empty(len(scores), np.int64), float(best[-1, s])
    for t in range(len(scores) - 1, 0, -1):
        path[t] = s
        lowest = max(s - 2 if s > 1 and states[s] != states[s - 2] else s - 1, 0)
        s = lowest + int(best[t - 1, lowest : s + 1].argmax())
    path[0] = s
    return path, total


@compiled
def _forward(chances: Floats, states: Ints) -> Doubles:
    """The share (frames, states) of the paths that come to each state, before its own chance."""
    shares = np.zeros((len(chances), len(states)))
    shares[0, :2] = 1
    reached = np.zeros(len(states))
    for t in range(1, len(chances)):
        total = 0.0
        for s in range(len(states)):
            reached[s] = shares[t - 1, s] * chances[t - 1, states[s]]
            total += reached[s]
        for s in range(len(states)):  # What is negligible is dropped, as subnormals are slow.
            reached[s] = reached[s] / total if reached[s] > 1e-140 * total else 0.0
        shares[t, 0] = reached[0]
        for s in range(1, len(states)):
            skipped = reached[s - 2] if s > 1 and states[s] != states[s - 2] else 0.0
            shares[t, s] = reached[s] + reached[s - 1] + skipped
    return shares


def gradient(logs: Floats, states: Ints) -> Floats:
    """The slope (frames, classes) of the label's negative log likelihood in the logits."""
    chances = np.pad(np.exp(logs) + np.float32(1e-12), ((0, 0), (0, 1)), constant_values=1)
    behind = _forward(chances[::-1].copy(), states[::-1].copy())[::-1, ::-1]
    held = _forward(chances, states) * behind * chances[:, states]
    held /= held.sum(axis=1, keepdims=True) + 1e-300
    held[held < 1e-12] = 0
    read = states != UNREAD
    wanted = (
        held[:, read].astype(np.float32) @ np.eye(logs.shape[1], dtype=np.float32)[states[read]]
    )
    slope: Floats = chances[:, :-1] * wanted.sum(axis=1, keepdims=True) - wanted
    return slope
