"""A reading's lattice in a form small enough to keep for every word, and free of any model.

Journals store traces, so a change to `packed` needs a migration that drops them.
"""

from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Array, Doubles, Ints, compiled
from copista.learner.language.counts import BLANK, LETTER, symbol, symbol_table
from copista.learner.language.lattice import Lattice, regrets

ARC = np.dtype(
    [
        ("first", np.int32),
        ("last", np.int32),
        ("left", np.int32),  # The x of each node in the image.
        ("right", np.int32),
        ("symbol", np.uint32),
        ("score", np.float32),
        ("doubt", np.uint8),  # On the chosen path, the chance in 255ths that it is wrong, from 1.
    ]
)
SPACE_SYMBOL, MARK_SYMBOL = 0, 1
ARCS_A_CHARACTER, SPARE_ARCS = 5, 10
"""How many arcs are kept. On training pages, more found nothing more."""
CHOSEN = 0.3
"""Added to the arcs of the chosen reading, which is how the language model has its say."""
GRAIN = 0.25
"""To which scores are rounded."""

_FIELDS = 6
_ROW_BYTES = 4 * _FIELDS


def trace_of(places: Doubles, lattice: Lattice, path: Ints, confidence: float) -> bytes:
    """The best arcs of a lattice, with the chosen `path` and its words' mean confidence.

    `places` holds each node's x in the image.
    """
    scores = lattice.scores.copy()
    scores[path] += CHOSEN
    shortfall = regrets(lattice.arcs, scores)
    shortfall[path] = -1
    kept = np.sort(shortfall.argsort(kind="stable")[: ARCS_A_CHARACTER * len(path) + SPARE_ARCS])
    doubts = np.zeros(len(scores))
    sureness = np.sqrt(np.exp(lattice.log_probabilities[path]) * confidence)
    doubts[path] = np.maximum(255 * (1 - sureness), 1)
    arcs, rows = lattice.arcs[kept], np.empty(len(kept), ARC)
    _, folded, kinds, _ = symbol_table(lattice.characters)[arcs[:, 2]].T
    rows["first"], rows["last"] = arcs[:, 0], arcs[:, 1]
    rows["left"], rows["right"] = places[arcs[:, :2].T]
    rows["symbol"] = np.where(kinds == LETTER, folded, kinds != BLANK)
    rows["score"], rows["doubt"] = scores[kept], doubts[kept]
    return packed(rows)


def packed(arcs: Array) -> bytes:
    """The trace of some `ARC`s, in order of last node. Like bytes lie together, to compress."""
    return _differences(arcs).astype("<i4").view(np.uint8).T.tobytes()


def unpacked(traces: Sequence[bytes]) -> tuple[Array, Ints]:
    """All the traces' `ARC`s, and where each trace starts and the last ends."""
    planes = (np.frombuffer(trace, np.uint8).reshape(_ROW_BYTES, -1) for trace in (b"", *traces))
    rows = np.ascontiguousarray(np.hstack(list(planes)).T).view("<i4")
    counts = [max(len(trace) // _ROW_BYTES - 1, 0) for trace in traces]
    return _arcs(rows), np.cumsum([0, *counts])


def symbols_of(characters: Sequence[str]) -> Ints:
    """Letters and spaces as a trace holds them."""
    codes = [SPACE_SYMBOL if c == " " else symbol(c).folded & 0xFFFFFFFF for c in characters]
    return np.array(codes, np.int64)


@compiled
def _differences(arcs: Array) -> Ints:
    """A row for the first node, and one for each arc that can be reached from it.

    It holds the steps in nodes and in x from the row before, the nodes back to the arc's first, its
    symbol, the grains by which it is a worse way to its node than the best, and its doubt.
    """
    reach = np.full(arcs[-1]["last"] + 1, -np.inf)
    reach[0] = 0
    for arc in arcs:
        reach[arc["last"]] = max(reach[arc["last"]], reach[arc["first"]] + arc["score"])
    numbers = np.cumsum(reach > -np.inf) - 1
    rows, count, node, x = np.zeros((len(arcs) + 1, _FIELDS), np.int64), 1, 0, 0
    for arc in arcs:
        u, v = arc["first"], arc["last"]
        if reach[u] > -np.inf:
            if count == 1:
                rows[0, 1] = x = arc["left"]
            row, count = rows[count], count + 1
            row[0], row[1], row[2] = numbers[v] - node, arc["right"] - x, numbers[v] - numbers[u]
            row[3], row[5] = arc["symbol"], arc["doubt"]
            row[4] = round(min(reach[v] - reach[u] - arc["score"], 1e3) / GRAIN)
            node, x = numbers[v], arc["right"]
    return rows[:count]


@compiled
def _arcs(rows: Array) -> Array:
    """The way back from the `_differences` of any number of traces."""
    arcs, places = np.empty(len(rows), ARC), np.empty(len(rows), np.int32)
    count = node = 0
    for row in rows:
        if not row[2]:
            node, places[0] = 0, row[1]
            continue
        arc, count = arcs[count], count + 1
        places[node + row[0]], node = places[node] + row[1], node + row[0]
        arc["first"], arc["last"] = node - row[2], node
        arc["left"], arc["right"] = places[node - row[2]], places[node]
        arc["symbol"], arc["score"], arc["doubt"] = row[3], -GRAIN * row[4], row[5]
    return arcs[:count]
