"""LASVM for every pair of classes, over one shared pool of examples.

Bordes, Ertekin, Weston and Bottou, "Fast Kernel Classifiers with Online and Active Learning",
2005. Coefficients are signed: in the pair (a, b) with a < b, an example of class a has y = +1
and 0 ≤ α ≤ C, and one of class b has y = -1 and -C ≤ α ≤ 0. Its gradient is y - Σ α K.
"""

from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Array, Doubles, Floats, Ints, compiled

FREE = -1
"""The class of an unused slot of the pool."""
TOLERANCE = 1e-3
"""τ: gradients closer than this count as equal."""
REPROCESS_STEPS = 3
SEEDS = 4
"""Examples that a class keeps even if no pair needs them, so that later classes can meet it."""
LONE_SEEDS = 256
"""The same while there is only one class, and so no pair to choose support vectors."""
NEIGHBOURS = 4
"""Nearest examples of the other class that a young pair takes in with a new example."""
YOUNG_PAIR = 16
SPARE = NEIGHBOURS + 1
"""Entries that a pair may gain from one example."""


class Solver(NamedTuple):
    """The arrays of the solver. A pair owns a run of entries; the pair (a, a) lists a's seeds."""

    vectors: Floats  # (slots, dimensions)
    classes: Ints  # (slots,)
    owners: Ints  # (slots,) the label that each example came from
    uses: Ints  # (slots,) how many pairs hold the example
    start: Ints  # (classes, classes) a pair's first entry
    size: Ints  # (classes, classes) its entries in use
    room: Ints  # (classes, classes) its entries reserved
    bias: Doubles  # (classes, classes)
    member: Ints  # (entries,) a slot of the pool
    alpha: Doubles  # (entries,)
    gradient: Doubles  # (entries,)
    end: Ints  # (1,) the first entry that no pair has reserved
    cache: Floats  # (rows, slots) kernel values, or -1 where not yet computed
    cached: Ints  # (rows,) the slot that each row of the cache belongs to
    C: float
    gamma: float


@compiled
def kernel(u: Floats, v: Floats, gamma: float) -> float:
    """The RBF kernel of two vectors."""
    distance = np.float32(0)
    for d in range(len(u)):
        distance += (u[d] - v[d]) * (u[d] - v[d])
    return float(np.exp(np.float32(-gamma) * distance))


@compiled
def _row(s: Solver, slot: int, members: Ints) -> Floats:
    """The kernel between one slot and each of `members`, through the cache."""
    line = slot % len(s.cached)
    known, vectors = s.cache[line], s.vectors
    if s.cached[line] != slot:
        s.cached[line] = slot
        known[:] = -1
    row = np.empty(len(members), np.float32)
    vector = vectors[slot]
    for e in range(len(members)):
        other = members[e]
        if known[other] < 0:
            known[other] = kernel(vector, vectors[other], s.gamma)
        row[e] = known[other]
    return row


@compiled
def _entries(s: Solver, a: int, b: int) -> tuple[Ints, Doubles, Doubles]:
    first, last = s.start[a, b], s.start[a, b] + s.size[a, b]
    return s.member[first:last], s.alpha[first:last], s.gradient[first:last]


@compiled
def _extremes(s: Solver, a: int, b: int) -> tuple[int, int]:
    """The entry of highest gradient that may rise and of lowest that may fall, or -1."""
    members, alpha, gradient = _entries(s, a, b)
    classes, i, j, highest, lowest = s.classes, -1, -1, -np.inf, np.inf
    for e in range(len(members)):
        upper = s.C if classes[members[e]] == a else 0.0
        if gradient[e] > highest and alpha[e] < upper:
            i, highest = e, gradient[e]
        if gradient[e] < lowest and alpha[e] > upper - s.C:
            j, lowest = e, gradient[e]
    return i, j


@compiled
def _move(s: Solver, a: int, b: int, i: int, j: int, most: float, forced: bool) -> None:
    """Raise α_i and lower α_j by the best amount up to `most`, or by all of it if `forced`."""
    members, alpha, gradient = _entries(s, a, b)
    row_i, row_j = _row(s, members[i], members), _row(s, members[j], members)
    curvature = max(2.0 - 2.0 * row_i[j], 1e-9)  # Zero for duplicate examples.
    step = most if forced else min(most, (gradient[i] - gradient[j]) / curvature)
    alpha[i] += step
    alpha[j] -= step
    for e in (i, j):  # Rounding must not leave a coefficient a hair from its bound.
        bound = np.rint(alpha[e] / s.C) * s.C
        if abs(alpha[e] - bound) < 1e-12 * s.C:
            alpha[e] = bound
    for e in range(len(members)):
        gradient[e] -= step * (np.float64(row_i[e]) - np.float64(row_j[e]))


@compiled
def _search(s: Solver, a: int, b: int, i: int, j: int) -> bool:
    """One direction search along (i, j), if that pair is τ-violating."""
    members, alpha, gradient = _entries(s, a, b)
    if i < 0 or j < 0 or gradient[i] - gradient[j] <= TOLERANCE:
        return False
    rise = (s.C if s.classes[members[i]] == a else 0.0) - alpha[i]
    fall = alpha[j] - (0.0 if s.classes[members[j]] == a else -s.C)
    _move(s, a, b, i, j, min(rise, fall), False)
    return True


@compiled
def _append(s: Solver, a: int, b: int, slot: int, gradient: float) -> None:
    first, count = s.start[a, b], s.size[a, b]
    if count + 1 > s.room[a, b]:
        moved = s.end[0]
        for e in range(count):
            s.member[moved + e] = s.member[first + e]
            s.alpha[moved + e] = s.alpha[first + e]
            s.gradient[moved + e] = s.gradient[first + e]
        first = s.start[a, b] = moved
        s.room[a, b] = 2 * (count + SPARE)
        s.end[0] += s.room[a, b]
    s.member[first + count], s.alpha[first + count] = slot, 0.0
    s.gradient[first + count] = gradient
    s.size[a, b] += 1
    s.uses[slot] += 1


@compiled
def _drop(s: Solver, a: int, b: int, entry: int) -> None:
    members, alpha, gradient = _entries(s, a, b)
    slot = members[entry]
    members[entry], alpha[entry], gradient[entry] = members[-1], alpha[-1], gradient[-1]
    s.size[a, b] -= 1
    s.uses[slot] -= 1
    if s.uses[slot] == 0:
        s.classes[slot] = FREE


@compiled
def _find(members: Ints, slot: int) -> int:
    for e in range(len(members)):
        if members[e] == slot:
            return e
    return -1


@compiled
def _process(s: Solver, a: int, b: int, slot: int) -> None:
    """Process: take an example into a pair, and search from it."""
    members, alpha, _ = _entries(s, a, b)
    if _find(members, slot) >= 0:
        return
    y = 1.0 if s.classes[slot] == a else -1.0
    row, gradient = _row(s, slot, members), y
    for e in range(len(members)):
        gradient -= alpha[e] * row[e]
    _append(s, a, b, slot, gradient)
    i, j = _extremes(s, a, b)
    _search(s, a, b, len(members) if y > 0 else i, j if y > 0 else len(members))


@compiled
def _reprocess(s: Solver, a: int, b: int, steps: int) -> None:
    """Reprocess: search along the most violating pairs, drop idle examples and set the bias."""
    i, j = _extremes(s, a, b)
    while steps and _search(s, a, b, i, j):
        i, j = _extremes(s, a, b)
        steps -= 1
    if i < 0 or j < 0:
        s.bias[a, b] = 0.0
        return
    members, alpha, gradient = _entries(s, a, b)
    highest, lowest = gradient[i], gradient[j]
    s.bias[a, b] = (highest + lowest) / 2
    for e in range(len(members) - 1, -1, -1):
        if alpha[e] == 0 and (
            gradient[e] <= lowest if s.classes[members[e]] == a else gradient[e] >= highest
        ):
            _drop(s, a, b, e)


@compiled
def _nearest(s: Solver, row: Floats) -> Ints:
    """Each class's nearest slots by a kernel row, shape (classes, NEIGHBOURS), padded with -1."""
    nearest = np.full((len(s.size), NEIGHBOURS), -1)
    closeness = np.full((len(s.size), NEIGHBOURS), np.float32(-1))
    classes = s.classes
    for slot in range(len(row)):
        c, rank = classes[slot], NEIGHBOURS - 1
        if c == FREE or row[slot] <= closeness[c, rank]:
            continue
        while rank and row[slot] > closeness[c, rank - 1]:
            nearest[c, rank], closeness[c, rank] = nearest[c, rank - 1], closeness[c, rank - 1]
            rank -= 1
        nearest[c, rank], closeness[c, rank] = slot, row[slot]
    return nearest


@compiled
def _place(s: Solver, vector: Floats, c: int, owner: int, row: Floats) -> int:
    """The slot of an example: the one that it has from an earlier pass, else the first free."""
    classes, owners, free = s.classes, s.owners, -1
    for slot in range(len(row) - 1, -1, -1):
        if classes[slot] == FREE:
            free = slot
        elif owners[slot] == owner and classes[slot] == c and (s.vectors[slot] == vector).all():
            return slot
    for d in range(len(vector)):
        s.vectors[free, d] = vector[d]
    classes[free], owners[free] = c, owner
    s.cache[:, free] = -1
    s.cached[free % len(s.cached)] = -1
    return free


@compiled
def _decisions(s: Solver, c: int, row: Floats, out: Doubles) -> None:
    """The decision value, in favour of class c, of each of its pairs that has a solution."""
    member, alpha = s.member, s.alpha
    for other in range(len(out)):
        a, b = min(c, other), max(c, other)
        if a != b and s.size[a, b] > 1:
            value = s.bias[a, b]
            for e in range(s.start[a, b], s.start[a, b] + s.size[a, b]):
                value += alpha[e] * row[member[e]]
            out[other] = value if c == a else -value


@compiled
def learn(
    s: Solver, x: Floats, y: Ints, owners: Ints, rows: Floats, before: Doubles, first: int
) -> int:
    """Learn the examples `x` (n, dimensions) in turn, starting from `first`.

    `rows` (n, slots) is their kernel with the leading slots of the pool, among which n are free.
    `before` (n, classes) receives their decision values from before they were learned. Returns n,
    or the example at which the entries ran out.
    """
    for t in range(first, len(x)):
        c = y[t]
        most = 2 * (s.size[c].sum() + s.size[:, c].sum() + 2 * SPARE * len(s.size))
        if s.end[0] + most > len(s.member):
            return t
        _decisions(s, c, rows[t], before[t])
        seeded = np.diag(s.size) > 0
        seeded[c] = False
        unsolved = seeded & (np.isnan(before[t]) | (before[t] < 1 - TOLERANCE))
        wanted = s.size[c, c] < (SEEDS if seeded.any() else LONE_SEEDS)
        if not (wanted or unsolved.any()):
            continue
        nearest = _nearest(s, rows[t])
        slot = _place(s, x[t], c, owners[t], rows[t])
        for later in range(t + 1, len(x)):
            rows[later, slot] = kernel(x[t], x[later], s.gamma)
        s.uses[slot] += 1  # Held, so that one pair cannot free it before the next has seen it.
        if wanted and _find(_entries(s, c, c)[0], slot) < 0:
            _append(s, c, c, slot, 0.0)
        for other in np.flatnonzero(unsolved):
            a, b = int(min(c, other)), int(max(c, other))
            _process(s, a, b, slot)
            for near in nearest[other, : NEIGHBOURS if s.size[a, b] < YOUNG_PAIR else 1]:
                if near >= 0:
                    _process(s, a, b, near)
            _reprocess(s, a, b, REPROCESS_STEPS)
        s.uses[slot] -= 1
        if s.uses[slot] == 0:
            s.classes[slot] = FREE
    return len(x)


@compiled
def finish(s: Solver, steps: int) -> None:
    """The finishing step: Reprocess each pair until it is τ-optimal, or for at most `steps`."""
    for a in range(len(s.size)):
        for b in range(a + 1, len(s.size)):
            _reprocess(s, a, b, steps)


@compiled
def _cancel(s: Solver, a: int, b: int, entry: int) -> None:
    """Bring one coefficient to zero at the cost of the nearest opposite ones, keeping Σα = 0."""
    members, alpha, _ = _entries(s, a, b)
    row = _row(s, members[entry], members)
    while alpha[entry] != 0:
        other, closest = -1, -1.0
        for e in range(len(members)):
            if alpha[e] * alpha[entry] < 0 and row[e] > closest:
                other, closest = e, row[e]
        if other < 0:  # Only rounding error is left.
            alpha[entry] = 0.0
            return
        i, j = (entry, other) if alpha[entry] < 0 else (other, entry)
        _move(s, a, b, i, j, min(abs(alpha[entry]), abs(alpha[other])), True)


@compiled
def remove(s: Solver, doomed: Array, steps: int) -> None:
    """Take the slots marked in `doomed` (slots,) out of every pair, and Reprocess those pairs."""
    for c in range(len(s.size)):
        seeds = _entries(s, c, c)[0]
        for e in range(len(seeds) - 1, -1, -1):
            if doomed[seeds[e]]:
                _drop(s, c, c, e)
    for slot in range(len(doomed)):  # A class that lost its seeds lives on in its other examples.
        c = s.classes[slot]
        if c != FREE and not doomed[slot] and s.size[c, c] == 0:
            _append(s, c, c, slot, 0.0)
    for a in range(len(s.size)):
        for b in range(a + 1, len(s.size)):
            members, count = _entries(s, a, b)[0], s.size[a, b]
            ended = s.size[a, a] == 0 or s.size[b, b] == 0
            for e in range(count - 1, -1, -1):
                if ended or doomed[members[e]]:
                    if not ended:
                        _cancel(s, a, b, e)
                    _drop(s, a, b, e)
            if s.size[a, b] < count:
                _reprocess(s, a, b, steps)
