"""Finding a query in traces, by how far the best path that spells it falls short of the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from copista.learner.arrays import Array, Doubles, Ints, compiled, enlarged
from copista.learner.assistance.query import ANY, Query
from copista.learner.assistance.trace import MARK_SYMBOL, SPACE_SYMBOL, symbols_of, unpacked
from copista.learner.direction import reordered
from copista.learner.text import graphemes

EDIT = 5.0
"""What it costs to change, skip or add one letter, or to lack the space at one end of a word."""
BREAK = 1.5
"""What a space, or the end of a line, costs in the middle of a word of the query."""
EVEN, LONGER = -2.5, 1.35
"""A match is as likely right as wrong if it falls short by the first, and by the second for each
letter of the query. These and `SOFTNESS` were fitted on training pages."""
SOFTNESS = 2.2
"""The shortfall that changes those odds by a factor of e."""
FARTHEST = 13.0
"""A match that falls so much further short than that is no hit."""


@dataclass(frozen=True)
class Hit:
    index: int
    confidence: float
    left: int
    right: int
    divided: bool
    """Whether the match goes on in the next line."""


@dataclass(frozen=True)
class Pattern:
    """A query in the symbols of a trace."""

    symbols: Ints
    stars: Array
    """(symbols + 1,): before which of them any other letters may stand."""

    @classmethod
    def of(cls, query: str) -> Self:
        pieces = [symbols_of(graphemes(piece)) for piece in reordered(Query(query).text).split(ANY)]
        symbols, ends = np.concatenate(pieces), np.cumsum([len(piece) for piece in pieces[:-1]])
        return cls(symbols, np.isin(np.arange(len(symbols) + 1), ends))

    @property
    def even(self) -> float:
        """The shortfall at which a match is as likely right as wrong."""
        return max(EVEN + LONGER * len(self.symbols), SOFTNESS)

    def confidences(self, shortfalls: Doubles) -> Doubles:
        """What the best reading itself spells is taken as certain, however short."""
        odds = np.exp((shortfalls - self.even) / SOFTNESS)
        chances = (1 + np.exp(-self.even / SOFTNESS)) / (1 + odds)
        return np.where(shortfalls < self.even + FARTHEST, chances, 0.0)


def search(query: str, traces: Sequence[bytes], follows: Sequence[bool] = ()) -> list[Hit]:
    """The places that may show the words of `query`, in any case and punctuation, best first.

    `follows` says of each trace whether it is the line after the one before it. Of a word that is
    divided between the two, the hit is the first part.
    """
    pattern = Pattern.of(query)
    if not len(pattern.symbols):
        return []
    chained, farthest = enlarged(np.array(follows, bool), (len(traces),)), pattern.even + FARTHEST
    found = _hits(*unpacked(traces), chained, pattern.symbols, pattern.stars, farthest)
    best = found[np.argsort(found[:, 1], kind="stable")]
    return [
        Hit(int(index), chance, int(left), int(right), bool(divided))
        for (index, _, left, right, divided), chance in zip(
            best.tolist(), pattern.confidences(best[:, 1]).tolist(), strict=True
        )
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
        before = open_[u] if arc["symbol"] == MARK_SYMBOL else free[u] - EDIT
        open_[v] = max(
            open_[v], (free[u] if arc["symbol"] == SPACE_SYMBOL else before) + arc["score"]
        )
    return open_, free[-1 if forward else 0]


@compiled
def _matches(
    arcs: Array, query: Ints, stars: Array, begun: Doubles, begins: Ints
) -> tuple[Doubles, Ints, Ints]:
    """For each node: the shortfall of the best match that ends there, and its left and right x.

    `stars` (letters + 1,) says before which letters of the query any others may stand.
    `begun` (letters + 1,) scores each start of the query at the end of the line before, and
    `begins` holds its x as `~x`, which a match from there keeps. Both are left as for this line.
    """
    opening, ideal = _borders(arcs, True)
    best = np.full((len(opening), len(query) + 1), -np.inf)
    lefts, rights = np.zeros(best.shape, np.int64), np.zeros(len(opening), np.int64)
    for k in range(2, len(query) - 1):
        if not stars[k]:
            best[0, k], lefts[0, k] = begun[k] - BREAK, begins[k]
    for arc in arcs:
        u, v, symbol, score = arc["first"], arc["last"], arc["symbol"], arc["score"]
        rights[v] = arc["right"]
        if opening[u] >= best[u, 0]:
            best[u, 0], lefts[u, 0] = opening[u], arc["left"]
        starred = -np.inf if symbol == SPACE_SYMBOL else score
        if stars[0] and best[u, 0] + starred > best[v, 0]:
            best[v, 0], lefts[v, 0] = best[u, 0] + starred, lefts[u, 0]
        skipped = score - (
            0 if symbol == MARK_SYMBOL else BREAK if symbol == SPACE_SYMBOL else EDIT
        )
        for k in range(1, len(query) + 1):
            total, left = best[u, k - 1] + score - EDIT * (symbol != query[k - 1]), lefts[u, k - 1]
            passed = best[u, k] + (starred if stars[k] else skipped)
            if (k < len(query) or stars[k]) and passed > total:
                total, left = passed, lefts[u, k]
            if k > 1 and best[v, k - 1] - EDIT > total:
                total, left = best[v, k - 1] - EDIT, lefts[v, k - 1]
            if total > best[v, k]:
                best[v, k], lefts[v, k] = total, left
    for k in range(len(begun)):
        begun[k], begins[k] = -np.inf if lefts[-1, k] < 0 else best[-1, k] - ideal, ~lefts[-1, k]
    closing, _ = _borders(arcs, False)
    return ideal - best[:, -1] - closing, lefts[:, -1].copy(), rights


@compiled
def _hits(
    rows: Array, starts: Ints, follows: Array, query: Ints, stars: Array, farthest: float
) -> Doubles:
    """Rows of a trace's index, a shortfall, a left and a right x, and 1 if the match is divided.

    No two of them overlap.
    """
    found = [(0.0, 0.0, 0.0, 0.0, 0.0)][:0]
    begun, begins = np.full(len(query) + 1, -np.inf), np.zeros(len(query) + 1, np.int64)
    for index in range(len(starts) - 1):
        arcs = rows[starts[index] : starts[index + 1]]
        if not (follows[index] and len(arcs)):
            begun[:] = -np.inf
        if not len(arcs):
            continue
        shortfalls, lefts, rights = _matches(arcs, query, stars, begun, begins)
        while shortfalls.min() < farthest:
            node = shortfalls.argmin()
            left, right, shortfall = lefts[node], rights[node], max(shortfalls[node], 0.0)
            if left < 0:
                end = rows[starts[index] - 1]["right"]
                found.append((index - 1.0, shortfall, float(~left), float(end), 1.0))
            else:
                found.append((float(index), shortfall, float(left), float(right), 0.0))
            shortfalls[(lefts < right) & (rights > left)] = np.inf
            shortfalls[node] = np.inf
    hits = np.empty((len(found), 5))
    for k, hit in enumerate(found):
        hits[k] = hit
    return hits
