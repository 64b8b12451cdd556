"""The multi-class online SVM over arrays."""

from typing import Self

import numpy as np

from copista.learner.arrays import Array, Doubles, Floats, Ints, State, enlarged, nested, part
from copista.learner.svm import decisions, lasvm
from copista.learner.svm.coupling import couple
from copista.learner.svm.lasvm import FREE, Solver
from copista.learner.svm.platt import Sigmoids

BATCH = 64
"""Examples whose kernel rows come from one matrix product."""
PREDICTION_BATCH = 256
CACHE_BYTES = 24 << 20
REPAIR_STEPS = 20
"""Reprocess steps for a pair that has lost support vectors."""
FINISHING_STEPS = 1_000_000
EVICTION = 0.02
"""The share of the budget that is freed whenever it is full."""

_SAVED = ("vectors", "classes", "owners", "uses", "start", "size", "room", "bias")
_ENTRIES = ("member", "alpha", "gradient")


class Machine:
    """One LASVM for each pair of classes, with an RBF kernel and Platt's sigmoids.

    Classes are small integers and may appear at any time. Every example has an owner, by which it
    can be forgotten. An example that comes again under the same owner is a further pass over it,
    not a second example. With a `budget`, the examples that matter least make way for new ones.
    """

    def __init__(self, dimensions: int, C: float, gamma: float, budget: int | None = None) -> None:
        self.budget = budget
        self.sigmoids = Sigmoids()
        slots, pairs, values = np.zeros(0, np.int64), np.zeros((0, 0), np.int64), np.zeros(0)
        self.solver = Solver(
            vectors=np.zeros((0, dimensions), np.float32),
            classes=slots,
            owners=slots,
            uses=slots,
            start=pairs,
            size=pairs,
            room=pairs,
            bias=np.zeros((0, 0)),
            member=slots,
            alpha=values,
            gradient=values,
            end=np.zeros(1, np.int64),
            cache=np.zeros((0, 0), np.float32),
            cached=slots,
            C=float(C),
            gamma=float(gamma),
        )
        self._norms = np.zeros(0, np.float32)  # Of the pool, up to its last slot in use.

    @property
    def classes(self) -> Ints:
        """The classes that have examples, in rising order."""
        return np.flatnonzero(self.solver.size.diagonal())

    @property
    def support_vectors(self) -> int:
        """How many examples are kept."""
        return int(np.count_nonzero(self.solver.uses))

    def learn(self, x: Floats, y: Ints, owners: Ints, calibrate: bool = True) -> None:
        """Learn the examples `x` (n, dimensions) of classes `y` (n,), in order."""
        for first in range(0, len(x), BATCH):
            batch = slice(first, first + BATCH)
            before = self._learn_batch(x[batch], y[batch], owners[batch])
            if calibrate:
                self.sigmoids.observe(y[batch], before)
            if self.budget and self.support_vectors > self.budget:
                self._evict(self.support_vectors - int(self.budget * (1 - EVICTION)))

    def finish(self, steps: int = FINISHING_STEPS) -> None:
        """Optimise every pair over the examples that it holds."""
        lasvm.finish(self.solver, steps)

    def forget(self, owners: Array) -> None:
        """Remove the examples of `owners`, and any class that has no others."""
        self._remove(self.held(owners))

    def held(self, owners: Array) -> Array:
        """Which slots hold examples of `owners`."""
        held = np.isin(self.solver.owners, owners)
        held &= self.solver.classes != FREE
        return held

    def widen(self, dimensions: int) -> None:
        """Add dimensions, in which all earlier examples are zero."""
        vectors = self.solver.vectors
        self.solver = self.solver._replace(vectors=enlarged(vectors, (len(vectors), dimensions)))

    def logits(self, x: Floats, classes: Ints) -> Floats:
        """The log odds (pairs, n) of the first class of each pair of `classes`."""
        s, slope = self.solver, self.sigmoids.slope
        pool = s.vectors[: len(self._norms)]
        kernel = decisions.rbf(pool, self._norms, x, decisions.squared_norms(x), s.gamma)
        offset = self.sigmoids.offset + slope * s.bias
        return decisions.pair_logits(
            kernel, classes, s.start, s.size, s.member, s.alpha, slope, offset
        )

    def probabilities(self, x: Floats) -> Doubles:
        """Coupled probabilities (n, classes) that sum to one, for `self.classes`."""
        classes = self.classes
        batches = np.split(x, range(PREDICTION_BATCH, len(x), PREDICTION_BATCH))
        return np.vstack([couple(self.logits(batch, classes), len(classes)) for batch in batches])

    def nearest(self, x: Floats, slots: Ints) -> tuple[Ints, Floats]:
        """The class (n,) of each vector's nearest of some `slots`, and its kernel value (n,)."""
        s = self.solver
        nearness = x @ s.vectors[slots].T
        nearness -= self._norms[slots] / 2
        distances = decisions.squared_norms(x) - 2 * nearness.max(axis=1)
        return s.classes[slots[nearness.argmax(axis=1)]], np.exp(-s.gamma * distances)

    def among_few(self, x: Floats, hints: Ints, classes: int) -> Floats:
        """Probabilities (n, classes) among each vector's `hints` (n, k) and its nearest classes
        alone, which is much cheaper."""
        s = self.solver
        pool = s.vectors[: len(self._norms)]
        kernel = decisions.rbf(x, decisions.squared_norms(x), pool, self._norms, s.gamma)
        pairs = (
            s.start,
            s.size,
            s.member,
            s.alpha,
            s.bias,
            self.sigmoids.slope,
            self.sigmoids.offset,
        )
        return decisions.among_few(kernel, hints, classes, s.classes, *pairs)

    def state(self) -> State:
        s = self.solver
        arrays = {name: getattr(s, name) for name in _SAVED}
        arrays |= {name: getattr(s, name)[: s.end[0]] for name in _ENTRIES}
        settings = np.array([s.C, s.gamma, self.budget or 0])
        return {"settings": settings, **arrays, **nested("sigmoids", self.sigmoids.state())}

    @classmethod
    def restore(cls, state: State) -> Self:
        C, gamma, budget = state["settings"]
        machine = cls(0, C, gamma, int(budget) or None)
        arrays = {name: state[name] for name in _SAVED + _ENTRIES}
        machine.solver = machine.solver._replace(end=np.array([len(state["member"])]), **arrays)  # type: ignore[arg-type]
        machine.sigmoids = Sigmoids.restore(part("sigmoids", state))
        machine._clear_cache()
        machine._measure()
        return machine

    def _learn_batch(self, x: Floats, y: Ints, owners: Ints) -> Doubles:
        self._measure()
        slots = max(len(self._norms), self.support_vectors + len(x))
        self._reserve(slots, int(y.max()) + 1)
        s = self.solver
        norms = enlarged(self._norms, (slots,))
        rows = decisions.rbf(x, decisions.squared_norms(x), s.vectors[:slots], norms, s.gamma)
        before = np.full((len(x), len(s.size)), np.nan)
        done = 0
        while (done := lasvm.learn(self.solver, x, y, owners, rows, before, done)) < len(x):
            self._repack()
        self._measure()
        return before

    def _evict(self, excess: int) -> None:
        """Remove examples that stay misclassified, then those of least weight, but no seeds.

        Going by weight alone would fill the budget with noise, whose weight is the greatest.
        """
        s = self.solver
        entries = _runs(s.start.ravel(), s.size.ravel())
        members, alpha = s.member[entries], s.alpha[entries]
        weight = np.bincount(members, np.abs(alpha), len(s.classes))
        slack = np.sign(alpha) * (s.gradient[entries] - np.repeat(s.bias.ravel(), s.size.ravel()))
        weight[members[slack > 1]] = -slack[slack > 1]
        weight[s.member[_runs(s.start.diagonal(), s.size.diagonal())]] = np.inf
        weight[s.classes == FREE] = np.inf
        doomed = np.zeros(len(weight), bool)
        doomed[np.argsort(weight, kind="stable")[:excess]] = True
        self._remove(doomed & np.isfinite(weight))

    def _remove(self, doomed: Array) -> None:
        if not doomed.any():
            return
        s, classes = self.solver, self.classes
        lasvm.remove(s, doomed, REPAIR_STEPS)
        s.vectors[doomed] = 0
        self.sigmoids.reset(np.setdiff1d(classes, self.classes))
        self._measure()
        # A pair that lost all of one side starts again from a seed of each class.
        alive = np.ix_(self.classes, self.classes)
        supported = np.cumsum(np.append(0, s.alpha[: s.end[0]] != 0))
        weight = (supported[s.start + s.size] - supported[s.start])[alive]
        bare = self.classes[np.unique(np.nonzero(np.triu(weight == 0, 1)))]
        seeds = s.member[s.start[bare, bare]]
        self.learn(s.vectors[seeds], bare, s.owners[seeds], calibrate=False)

    def _measure(self) -> None:
        used = np.flatnonzero(self.solver.uses)
        self._norms = decisions.squared_norms(self.solver.vectors[: used.max(initial=-1) + 1])

    def _reserve(self, slots: int, classes: int) -> None:
        s = self.solver
        if slots > len(s.classes):
            size = (slots + slots // 4 + BATCH,)
            self.solver = s._replace(
                vectors=enlarged(s.vectors, size),
                classes=enlarged(s.classes, size, FREE),
                owners=enlarged(s.owners, size),
                uses=enlarged(s.uses, size),
            )
            self._clear_cache()
        if classes > len(s.size):
            square = (classes, classes)
            self.solver = self.solver._replace(
                start=enlarged(s.start, square),
                size=enlarged(s.size, square),
                room=enlarged(s.room, square),
                bias=enlarged(s.bias, square),
            )
            self.sigmoids.reserve(classes)

    def _clear_cache(self) -> None:
        slots = len(self.solver.classes)
        rows = max(1, min(slots, CACHE_BYTES // (4 * slots + 1)))
        cache = np.empty((rows, slots), np.float32)
        self.solver = self.solver._replace(cache=cache, cached=np.full(rows, -1))

    def _repack(self) -> None:
        """Lay the pairs end to end in fresh arrays, with room for any one example."""
        s = self.solver
        count = s.size.ravel()
        room = np.where(count > 0, count + count // 2 + lasvm.SPARE, 0)
        start, end = np.cumsum(room) - room, int(room.sum())
        size = 4 * end + 8 * lasvm.SPARE * len(s.size)
        source, target = _runs(s.start.ravel(), count), _runs(start, count)
        entries = {name: np.zeros(size, getattr(s, name).dtype) for name in _ENTRIES}
        for name, array in entries.items():
            array[target] = getattr(s, name)[source]
        s.start[:], s.room[:] = start.reshape(s.size.shape), room.reshape(s.size.shape)
        self.solver = s._replace(end=np.array([end]), **entries)  # type: ignore[arg-type]


def _runs(starts: Ints, counts: Ints) -> Ints:
    """The indices of each run, one run after another."""
    runs: Ints = np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
    return runs
