"""An index of what a page's traces can spell, which tells a search the lines that it may skip.

A sketch is a confusion network. Each letter of a line's best path is a column, and every other arc
of the trace is moved to the nearest column. Each path of the trace is then a path of the sketch
that costs no more. So a match in the sketch is a lower bound on the cost of the match in the trace,
and a search that skips lines by that bound misses nothing.

Journals store sketches, so a change to their form needs a migration that drops them.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, Ints, compiled
from copista.learner.assistance.search import BREAK, EDIT, Pattern
from copista.learner.assistance.trace import GRAIN, MARK_SYMBOL, SPACE_SYMBOL, unpacked

_EDIT, _BREAK = int(EDIT / GRAIN), int(BREAK / GRAIN)
"""A sketch counts its costs in grains, and leaves out whatever an edit does as cheaply."""
_SPACE, _NOTHING = SPACE_SYMBOL, MARK_SYMBOL
"""A search passes over punctuation, so a mark is the same as an empty column."""
_LINE_END, _NO_SPACE, _FIRST_LETTER = 2, 3, 4
"""`_NO_SPACE` is for a star in a query. It has `_EDIT` less the cost of the column's cheapest entry
that is no space, so that most columns can leave it out."""
_INSERTED = 128
"""Added to the code of a symbol that may stand after a column, and not in it."""
_NEW_COLUMN = 128
"""Added to the cost of a column's first entry."""
LANES, _TILE = 128, 32
"""So many sketches are matched side by side with vector instructions, so many columns at a time."""


def sketch_of(traces: Sequence[bytes]) -> bytes:
    """The sketch of some lines in reading order. Each entry is two bytes: a code and a cost."""
    arcs, starts = unpacked(traces)
    codes, lines = _codes(arcs["symbol"]), []
    for start, stop in pairwise(starts.tolist()):
        if stop > start:
            lines.append(_entries(_table(arcs[start:stop], codes[start:stop])).tobytes())
        lines.append(bytes((_SPACE, _NEW_COLUMN, _LINE_END, 0, _NO_SPACE, 0)))
    return b"".join(lines)


def ceilings(query: str, sketches: Sequence[bytes]) -> list[Doubles]:
    """For each line of each sketch, a confidence that no hit which ends in that line exceeds.

    It takes up to `LANES` sketches.
    """
    if len(sketches) > LANES:
        raise ValueError(f"{len(sketches)} sketches are more than {LANES}")
    if not sketches:
        return []
    pattern = Pattern.of(query)
    wanted = np.array([_SPACE, *_codes(pattern.symbols), _SPACE])
    codes = np.unique([*range(_FIRST_LETTER), *wanted, *wanted + _INSERTED])
    rows = np.full(2 * _INSERTED, len(codes), np.uint16)
    rows[codes] = np.arange(len(codes))
    entries = np.frombuffer(b"".join(sketches), np.uint8)
    starts = np.cumsum([0, *map(len, sketches)], dtype=np.uint64)
    bounds, counts = _bounds(entries, starts, rows, wanted, pattern.stars)
    places = zip((starts[:-1] // 2).tolist(), counts.tolist(), strict=True)
    lines = np.concatenate([bounds[start : start + count] for start, count in places])
    return np.split(pattern.confidences(GRAIN * lines), counts.cumsum()[:-1])


def _codes(symbols: Array) -> Ints:
    """Two letters may share a code, which only makes a bound lower."""
    codes: Ints = symbols.astype(np.int64)
    return np.where(codes > _NOTHING, _FIRST_LETTER + codes % (_INSERTED - _FIRST_LETTER), codes)


@compiled
def _table(arcs: Array, codes: Ints) -> Bytes:
    """(columns, codes): the least cost of each code in each column of a line. Column 0 is empty."""
    nodes = arcs[-1]["last"] + 1
    rest, onward = np.full(nodes, np.inf), np.zeros(nodes, np.int64)
    rest[-1] = 0.0
    places = np.full(nodes, np.int64(arcs[0]["left"]))
    for k in range(len(arcs) - 1, -1, -1):
        u, v = arcs[k]["first"], arcs[k]["last"]
        places[v] = arcs[k]["right"]
        if rest[v] - arcs[k]["score"] < rest[u]:
            rest[u], onward[u] = rest[v] - arcs[k]["score"], v

    # Each node goes to the column that ends at the nearest node of the best path.
    columns, count, u = np.zeros(nodes, np.int64), 1, 0
    while u < nodes - 1:
        v, is_nearer = onward[u], False
        for node in range(u + 1, v + 1):
            is_nearer |= node == v or places[node] - places[u] > places[v] - places[node]
            columns[node] = count - 1 + is_nearer
        u, count = v, count + 1

    table = np.full((count, 2 * _INSERTED), _EDIT, np.uint8)
    table[0, _NOTHING] = 0
    for is_wide in range(2):
        for k in range(len(arcs)):
            u, v, code = arcs[k]["first"], arcs[k]["last"], codes[k]
            first, last = columns[u] + 1, columns[v]
            if rest[v] == np.inf or (last > first) != is_wide:
                continue
            # A trace charges a detour where it rejoins. Here half is charged where it leaves.
            cost = int(((rest[v] - rest[u]) / 2 - arcs[k]["score"]) / GRAIN)
            home, code = (last, code + _INSERTED) if last < first else (first, code)
            if is_wide:  # Its symbol takes one of its columns, and leaves the others empty.
                for column in range(first, last + 1):
                    home = column if table[column, code] < table[home, code] else home
                own = min(int(table[home, code]), cost // 2)
                for column in range(first, last + 1):
                    if column != home:
                        share = (cost - own) // (last - first)
                        table[column, _NOTHING] = min(int(table[column, _NOTHING]), share)
                cost = own
            table[home, code] = min(int(table[home, code]), cost)
    return table


@compiled
def _entries(table: Bytes) -> Bytes:
    """The codes and costs of a `_table`, column by column, without those that cost an edit."""
    entries, count = np.empty(2 * table.size, np.uint8), 0
    for costs in table:
        least, flag = _EDIT, _NEW_COLUMN
        for code in range(_NOTHING, _INSERTED):
            least = min(least, int(costs[code]))
        costs[_NO_SPACE] = _EDIT - least
        for code in range(2 * _INSERTED):
            if costs[code] < _EDIT:
                entries[count], entries[count + 1] = code, costs[code] + flag
                count, flag = count + 2, 0
    return entries[:count]


@compiled
def _bounds(
    entries: Bytes, starts: Array, rows: Array, wanted: Ints, stars: Array
) -> tuple[Array, Ints]:
    """For each line, the least edit distance from `wanted` of any columns that end in it.

    `entries` holds several sketches, and `starts` says where each starts and the last ends. The
    distances of each are returned from half its start on, along with the number of its lines.
    `wanted` is the query's codes between two spaces, and `stars` says after which of them any
    others may stand. `rows` (codes,) numbers the codes that matter in order, and then the rest.
    """
    lanes, far = len(starts) - 1, _EDIT * len(wanted)
    bounds, counts = np.empty(len(entries) // 2, np.int16), np.zeros(lanes, np.int64)
    costs = np.empty((_TILE + 1, len(wanted) * 2 + _FIRST_LETTER, LANES), np.uint8)
    best = np.empty((len(wanted), LANES), np.int16)
    for k in range(len(wanted)):
        best[k] = _EDIT * k
    passing, starred = np.empty(LANES, np.int16), np.empty(LANES, np.int16)
    above, corner = np.empty(LANES, np.int16), np.empty(LANES, np.int16)
    least, never = np.full(LANES, far, np.int16), np.full(LANES, far, np.int16)
    places, is_done = starts.copy(), False
    one, two = np.uint64(1), np.uint64(2)
    while not is_done:
        costs.fill(_EDIT)
        is_done = True
        for lane in range(lanes):
            place, stop, column = places[lane], starts[lane + 1], np.uint64(0)
            while place < stop:
                cost = entries[place + one]
                column += np.uint64(cost // _NEW_COLUMN)
                if column > _TILE:
                    is_done = False
                    break
                costs[column, rows[entries[place]], lane] = cost % _NEW_COLUMN
                place += two
            places[lane] = place

        for here in costs[1:]:
            for lane in range(LANES):
                passing[lane] = min(here[_NOTHING, lane], np.uint8(here[_SPACE, lane] + _BREAK))
                starred[lane] = _EDIT - here[_NO_SPACE, lane]
                above[lane] = corner[lane] = 0
            for k in range(len(wanted)):
                within, after = rows[wanted[k]], rows[wanted[k] + _INSERTED]
                skips = never if k == len(stars) else starred if stars[k] else passing
                for lane in range(LANES):
                    before = best[k, lane]
                    best[k, lane] = above[lane] = min(
                        np.int16(corner[lane] + here[within, lane]),
                        np.int16(above[lane] + here[after, lane]),
                        np.int16(before + skips[lane]),
                    )
                    corner[lane] = before
            for lane in range(LANES):
                least[lane] = min(least[lane], above[lane])
            for lane in range(lanes):
                if not here[_LINE_END, lane]:
                    bounds[np.int64(starts[lane]) // 2 + counts[lane]] = least[lane]
                    least[lane] = far
                    counts[lane] += 1
    return bounds, counts
