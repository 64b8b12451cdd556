"""Finding a query in traces, by how far the best path that spells it falls short of the best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Array, Doubles, Ints, compiled
from copista.learner.assistance.trace import MARK_SYMBOL, SPACE_SYMBOL, symbols_of, unpacked
from copista.learner.direction import reordered
from copista.learner.text import bare, graphemes

EDIT = 4.5
"""What it costs to change, skip or add one letter."""
STRAY_SPACE = 1.5
"""What a space costs in the middle of a word of the query."""
FARTHEST = 16.0
"""A match that falls further short than this is no hit."""
TEMPERATURE = 2.0
MOST_HITS = 2_000


@dataclass(frozen=True)
class Hit:
    index: int
    confidence: float
    left: int
    right: int


def search(query: str, traces: Sequence[bytes]) -> list[Hit]:
    """The places that may show the words of `query`, in any case and punctuation, best first."""
    if not (text := reordered(bare(query))):
        return []
    found = _hits(*unpacked(traces), symbols_of(graphemes(text)))
    best = found[np.argsort(found[:, 1], kind="stable")[:MOST_HITS]]
    return [
        Hit(int(index), float(np.exp(-shortfall / TEMPERATURE)), int(left), int(right))
        for index, shortfall, left, right in best.tolist()
    ]


@compiled
def _borders(arcs: Array, forward: bool) -> tuple[Doubles, float]:
    """For each node, the best path to it from one end that lets a word begin there; and the best
    path of all."""
    free, open_ = np.full(arcs[-1]["last"] + 1, -np.inf), np.full(arcs[-1]["last"] + 1, -np.inf)
    free[0 if forward else -1] = open_[0 if forward else -1] = 0.0
    for k in range(len(arcs)):
        arc = arcs[k if forward else len(arcs) - 1 - k]
        u, v = (arc["first"], arc["last"]) if forward else (arc["last"], arc["first"])
        free[v] = max(free[v], free[u] + arc["score"])
        if arc["symbol"] == SPACE_SYMBOL:
            open_[v] = max(open_[v], free[u] + arc["score"])
        else:
            open_[v] = max(
                open_[v], open_[u] + arc["score"] - EDIT * (arc["symbol"] != MARK_SYMBOL)
            )
    return open_, free[-1 if forward else 0]


@compiled
def _matches(arcs: Array, query: Ints) -> tuple[Doubles, Ints, Ints]:
    """For each node: the shortfall of the best match that ends there, and its left and right x."""
    opening, ideal = _borders(arcs, True)
    best = np.full((len(opening), len(query) + 1), -np.inf)
    lefts, rights = np.zeros(best.shape, np.int64), np.zeros(len(opening), np.int64)
    best[:, 0] = opening
    for arc in arcs:
        u, v, symbol, score = arc["first"], arc["last"], arc["symbol"], arc["score"]
        lefts[u, 0], rights[v] = arc["left"], arc["right"]
        skip = 0.0 if symbol == MARK_SYMBOL else STRAY_SPACE if symbol == SPACE_SYMBOL else EDIT
        for k in range(1, len(query) + 1):
            total = best[u, k - 1] + score - EDIT * (symbol != query[k - 1])
            left = lefts[u, k - 1]
            if k < len(query) and best[u, k] + score - skip > total:
                total, left = best[u, k] + score - skip, lefts[u, k]
            if k > 1 and best[v, k - 1] - EDIT > total:
                total, left = best[v, k - 1] - EDIT, lefts[v, k - 1]
            if total > best[v, k]:
                best[v, k], lefts[v, k] = total, left
    return ideal - best[:, -1] - _borders(arcs, False)[0], lefts[:, -1].copy(), rights


@compiled
def _hits(rows: Array, starts: Ints, query: Ints) -> Doubles:
    """Rows of a trace's index, a shortfall, a left and a right x; no two of them overlap."""
    found = [(0.0, 0.0, 0.0, 0.0)][:0]
    for index in range(len(starts) - 1):
        if starts[index] == starts[index + 1]:
            continue
        shortfalls, lefts, rights = _matches(rows[starts[index] : starts[index + 1]], query)
        while shortfalls.min() < FARTHEST:
            node = shortfalls.argmin()
            left, right = lefts[node], rights[node]
            found.append((float(index), max(shortfalls[node], 0.0), float(left), float(right)))
            shortfalls[(lefts < right) & (rights > left)] = np.inf
            shortfalls[node] = np.inf
    hits = np.empty((len(found), 4))
    for k, hit in enumerate(found):
        hits[k] = hit
    return hits
