"""From the chances of each frame to a lattice of characters.

An arc begins at the frame where its character is first read, and takes in its repeats, its marks
and the blanks after it. A class that goes on through the next frame is still the same character,
so a frame has a further node for each class that may not begin there.
"""

from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Array, Doubles, Floats, Ints, compiled, inner
from copista.learner.engines.default.alphabet import Alphabet
from copista.learner.language.lattice import Lattice, regrets
from copista.learner.network.ctc import BLANK

REACH = 7.0
"""How far, in log probability, the best path through an arc may fall short of the best of all."""
RIVALS = 5
"""The most classes that a frame offers."""
LONGEST = 16
"""Frames after which an arc ends only where the likeliest class changes. Otherwise a long rule
would have an arc from each of its frames to every other."""
SPIKE = 3
"""The column of the arcs that holds the frame at which each character is first read."""


class Graph(NamedTuple):
    lattice: Lattice
    nodes: Ints
    """Each node's frame, and the class that may not begin there, or the blank."""


def graph_of(logs: Floats, alphabet: Alphabet, breadth: float = 1) -> Graph:
    """The likely characters under log probabilities (frames, points)."""
    reach = REACH * breadth
    offered, best, turns = _offered(logs, alphabet.following[0], reach, int(RIVALS * breadth))
    nodes, numbers = _nodes(offered)
    rows = _arcs(logs, alphabet.following, offered, best, turns, nodes, numbers, reach)
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    arcs, scores = rows[:, :4].astype(np.int64), rows[:, 4].astype(np.float32)
    kept = regrets(arcs, scores) < reach if len(arcs) else np.zeros(0, bool)
    peaks = rows[kept, 5].astype(np.float32)
    return Graph(Lattice(alphabet.characters, arcs[kept], scores[kept], peaks), nodes)


@inner
def _holds(classes: Ints, c: int) -> bool:
    count = 0
    for other in classes:
        count += other == c
    return count > 0


@compiled
def _offered(logs: Floats, alone: Ints, reach: float, most: int) -> tuple[Ints, Doubles, Array]:
    """Each frame's likely classes (frames, most), padded with blanks. Then, of the best path that
    needs no character to bear a mark: its score up to each frame, and where its class changes."""
    offered, best = np.zeros((len(logs), most + 1), np.int64), np.zeros(len(logs) + 1)
    turns, first = np.ones(len(logs) + 1, np.bool_), BLANK
    for t, row in enumerate(logs):
        before, first = first, BLANK
        for c in range(1, len(row)):
            if alone[c] and row[c] > row[first]:
                first = c
        best[t + 1], turns[t] = best[t] + row[first], first != before
        likely, count = offered[t], 0
        for c in range(1, len(row)):
            if row[c] > row[first] - reach:
                rank, count = count, min(count + 1, most)
                while rank and row[c] > row[likely[rank - 1]]:
                    likely[rank] = likely[rank - 1]
                    rank -= 1
                likely[rank] = c
        likely[most] = BLANK
        likely[most] = BLANK if _holds(likely, first) else first
    return offered, best, turns


@compiled
def _nodes(offered: Ints) -> tuple[Ints, Ints]:
    """`Graph.nodes`, and the first of each frame's nodes. Node 0 lies before the leading blanks."""
    nodes, numbers = [(0, BLANK)], np.zeros(len(offered) + 2, np.int64)
    for t in range(len(offered) + 1):
        numbers[t] = len(nodes)
        if t == len(offered) or (t and offered[t, 0]):
            nodes.append((t, BLANK))
        if 0 < t < len(offered):
            for c in offered[t]:
                if c and _holds(offered[t - 1], c):
                    nodes.append((t, c))
    numbers[-1] = len(nodes)
    return np.array(nodes), numbers


@compiled
def _arcs(
    logs: Floats,
    following: Ints,
    offered: Ints,
    best: Doubles,
    turns: Array,
    nodes: Ints,
    numbers: Ints,
    reach: float,
) -> Doubles:
    """Rows of a first node, a last node, a character, a spike, a score and a peak log chance."""
    rows = [(0, 0, 0, 0, 0.0, 0.0)][:0]
    begun = rows.copy()  # A character, its last class, its spike, that class's, and two scores.
    arrivals = np.full(len(nodes), -np.inf)
    arrivals[0] = 0
    for node in range(len(nodes) - 1):
        start, barred = nodes[node]
        arrival = arrivals[node]
        if arrival < best[start] - reach:
            continue
        blanks = 0.0
        for t in range(start, start + 1 if node else len(logs)):
            for base in offered[t]:
                if base != barred and following[0, base]:
                    begun.append((following[0, base], base, t, t, blanks + logs[t, base], 0.0))
            blanks += logs[t, BLANK]
            if blanks < best[t + 1] - reach:
                break
        while len(begun):
            character, c, spike, since, inside, earlier = begun.pop()
            after, peak = -np.inf, 0.0 + logs[since, c]
            for t in range(since + 1, len(logs) + 1):
                bar, either = best[t] - arrival - reach, np.logaddexp(inside, after)
                if either < bar:
                    break
                free, chance = either, earlier + peak
                for end in range(numbers[t + 1] - 1, numbers[t] - 1, -1):
                    score = free if nodes[end, 1] == BLANK else -np.inf
                    if nodes[end, 1] == c:
                        score, free = inside, after
                    if score >= bar and (t - since < LONGEST or turns[t]):
                        arrivals[end] = max(arrivals[end], arrival + score)
                        rows.append((node, end, character, spike, score, chance))
                if t == len(logs):
                    break
                for mark in offered[t]:
                    marked = following[character, mark]
                    if marked:
                        score = (after if mark == c else either) + logs[t, mark]
                        begun.append((marked, mark, spike, t, score, chance))
                after = either + logs[t, BLANK]
                inside = inside + logs[t, c] if _holds(offered[t], c) else -np.inf
                if inside > after:
                    peak = max(peak, logs[t, c])
    table = np.empty((len(rows), 6))
    for k, row in enumerate(rows):
        table[k, 0], table[k, 1], table[k, 2], table[k, 3], table[k, 4], table[k, 5] = row
    return table
