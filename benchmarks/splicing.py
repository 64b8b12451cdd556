"""New lines from the traces of real ones, for volumes larger than any corpus.

Copies of a few pages would tie in every search, and would hold few words. A spliced line follows a
real line for a few letters, and then goes on in another line from the same two letters. So its
words are new, but are spelled and doubted as the hand's own are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random

import numpy as np

from copista.learner.arrays import Array
from copista.learner.assistance.trace import ARC, SPACE_SYMBOL, packed, unpacked
from copista.learner.language.counts import symbol

PIECE = (3, 12)
"""The fewest and the most letters that are taken from one place."""


def spliced(traces: Sequence[bytes], random: Random) -> Iterator[tuple[str, bytes]]:
    """Yield texts and traces without end. Each is as long as one of the real lines."""
    rows, starts = unpacked(traces)
    lines = [arcs for arcs in np.split(rows, starts[1:-1]) if arcs["doubt"].any()]
    paths = [arcs[arcs["doubt"] > 0] for arcs in lines]
    texts = ["".join(map(_letter, path["symbol"].tolist())) for path in paths]
    joints = defaultdict(list)
    for line, text in enumerate(texts):
        for place in range(len(text)):
            joints[text[max(place - 2, 0) : place]].append((line, place))

    @cache
    def piece(line: int, start: int, stop: int) -> tuple[bytes, int, int]:
        """The arcs along part of a line's path, from node 0 and x 0; and their last node and x."""
        arcs, path = lines[line], paths[line][start:stop]
        arcs = arcs[(arcs["first"] >= path[0]["first"]) & (arcs["last"] <= path[-1]["last"])]
        _shift(arcs, -path[0]["first"], -path[0]["left"])
        return arcs.tobytes(), int(arcs[-1]["last"]), int(arcs[-1]["right"])

    while True:
        length, text, pieces = len(random.choice(texts)), "", []
        while len(text) < length:
            line, start = random.choice(joints.get(text[-2:]) or joints[""])
            stop = min(start + random.randint(*PIECE), start + length - len(text), len(texts[line]))
            pieces.append(piece(line, start, stop))
            text += texts[line][start:stop]
        parts, nodes, widths = zip(*pieces, strict=True)
        arcs = np.frombuffer(bytearray().join(parts), ARC)
        sizes = [len(part) // ARC.itemsize for part in parts]
        _shift(
            arcs, *np.cumsum([(0, *nodes[:-1]), (0, *widths[:-1])], axis=1).repeat(sizes, axis=1)
        )
        yield text, packed(arcs)


def _shift(arcs: Array, nodes: Array, x: Array) -> None:
    for field, step in (("first", nodes), ("last", nodes), ("left", x), ("right", x)):
        arcs[field] += step


def _letter(code: int) -> str:
    """A trace keeps no case, and no punctuation."""
    point = code - symbol("a").folded + ord("a")
    return " " if code == SPACE_SYMBOL else chr(point) if ord("0") <= point < 0xD800 else "."
