"""A reading's lattice in a form small enough to keep for every word, and free of any model."""

from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Array, Doubles, Ints
from copista.learner.language.lattice import Lattice, regrets
from copista.learner.language.symbols import BLANK, LETTER, symbol, symbol_table

ARC = np.dtype(
    [
        ("first", "<u2"),
        ("last", "<u2"),
        ("left", "<u2"),  # The x of each node in the image.
        ("right", "<u2"),
        ("symbol", "<u4"),
        ("score", "<f4"),
        ("doubt", "u1"),  # On the chosen path, the chance in 255ths that it is wrong, at least 1.
    ]
)
"""A trace is the bytes of these rows, in order of last node. Journals store it: never change it."""
SPACE_SYMBOL, MARK_SYMBOL = 0, 1
ARCS_A_NODE = 3
CHOSEN = 0.3
"""Added to the arcs of the chosen reading, which is how the language model has its say."""


def trace_of(places: Doubles, lattice: Lattice, path: Ints, confidence: float) -> bytes:
    """The best arcs of a lattice, with the chosen `path` and its words' mean confidence.

    `places` holds each node's x in the image.
    """
    scores = lattice.scores.copy()
    scores[path] += CHOSEN
    shortfall = regrets(lattice.arcs, scores)
    shortfall[path] = -1
    kept = np.sort(np.argsort(shortfall, kind="stable")[: ARCS_A_NODE * len(places) + len(path)])
    table = symbol_table(lattice.characters)
    symbols = np.where(table[:, 2] == LETTER, table[:, 1], table[:, 2] != BLANK)
    doubts = np.zeros(len(scores))
    sureness = np.sqrt(np.exp(lattice.log_probabilities[path]) * confidence)
    doubts[path] = np.maximum(255 * (1 - sureness), 1)
    arcs, rows = lattice.arcs[kept], np.empty(len(kept), ARC)
    rows["first"], rows["last"] = arcs[:, 0], arcs[:, 1]
    rows["left"], rows["right"] = places[arcs[:, :2].T].clip(0, 0xFFFF)
    rows["symbol"], rows["score"], rows["doubt"] = symbols[arcs[:, 2]], scores[kept], doubts[kept]
    return rows.tobytes()


def unpacked(traces: Sequence[bytes]) -> tuple[Array, Ints]:
    """All the traces' rows, and where each trace starts and the last ends."""
    sizes = np.array([0, *map(len, traces)]) // ARC.itemsize
    return np.frombuffer(b"".join(traces), ARC), np.cumsum(sizes)


def symbols_of(characters: Sequence[str]) -> Ints:
    """Letters and spaces as a trace holds them."""
    codes = [SPACE_SYMBOL if c == " " else symbol(c).folded & 0xFFFFFFFF for c in characters]
    return np.array(codes, np.int64)
