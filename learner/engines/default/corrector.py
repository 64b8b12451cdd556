"""The online SVM over the network's frames, and its say against the network's own."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from copista.learner.arrays import Array, Floats, Ints
from copista.learner.network.reader import Network, starting_hand
from copista.learner.settings import Settings
from copista.learner.svm.machine import Machine

DIMENSIONS, GAMMA = 64, 1.5
"""Of the SVM's vectors, which have unit length, and of its kernel."""
HINTS = 3
"""How many of the network's likeliest classes the SVM weighs, beside its own nearest."""
MOST_SAY = 0.8
"""The SVM's weight in a geometric mean with the network, on a frame just like an example."""
NEAR, NEARNESS = 0.76, 0.07
"""It has half of that at this kernel value with its nearest example, and the odds of the rest
change by a factor of e with each NEARNESS."""
LEAST_SAY, AGREED = 0.02, 0.99
"""The SVM is not asked about a frame where it would have less say than the first, or where the
network gives the class of the nearest example more chance than the second."""
OPENNESS, STUBBORN_OPENNESS = 0.02, 0.5
"""The share of the SVM's chances that the network allows, however sure it is of another class."""
STUBBORN_LABELS, STUBBORN_SHARE = 3, 0.8
"""The second is for a class that was misread in so many labels, and in that share of its support
vectors. A sign that the network takes for another is such a class, and a common letter is not."""
UNTAUGHT = 0.1
"""The share of the network's chance that the SVM allows a class of which it has no example."""
RARE = 12
"""A sign with fewer support vectors than this is rare."""
LEAST = 1e-3
"""The chance that the SVM allows any class."""


class Corrector:
    """`fitted` is the number of the last label that the network was tuned on.

    The SVM knows those labels too, but no better than the network does. So it has a say only near
    the examples of later ones, and of new signs too rare for tuning to have taught. Of the later
    ones, only the frames that were misread count: elsewhere the SVM has nothing to correct, and
    would push out letters that it has not met. On a `lone` character, which the network reads less
    well than a word, it always has a say.
    """

    def __init__(self, network: Network, machine: Machine, fitted: int) -> None:
        self.machine, self.fitted, self._network = machine, fitted, network
        self._outdate()

    @classmethod
    def untaught(cls, network: Network, settings: Settings, fitted: int = -1) -> "Corrector":
        machine = Machine(DIMENSIONS, settings.C, GAMMA, settings.support_vectors)
        return cls(network, machine, fitted)

    def vectors(self, features: Floats) -> Floats:
        vectors = features @ self._projection
        vectors /= np.sqrt(np.square(vectors).sum(axis=1, keepdims=True) + np.float32(1e-12))
        return vectors

    def learn(self, vectors: Floats, classes: Ints, misread: Array, label: int) -> None:
        """Each example's owner in the machine is 2 × `label`, plus 1 if it was `misread`."""
        self.machine.learn(vectors, classes, 2 * label + misread.astype(np.int64))
        self._outdate()

    def forget(self, labels: Sequence[int]) -> None:
        self.machine.forget(np.add.outer(np.multiply(2, labels), (0, 1)).ravel())
        self._outdate()

    def corrected(
        self, vectors: Floats, logs: Floats, lone: bool, characters: Collection[int]
    ) -> Floats:
        """Log probabilities (frames, points) in which each frame leans on the examples near it.

        `characters` are the labels that were lone ones, which mislead about letters within words.
        """
        if len(self.machine.classes) < 2:
            return logs
        if lone not in self._telling:
            self._telling[lone] = self._telling_slots(lone, characters)
        if not len(slots := self._telling[lone]):
            return logs
        nearest, closeness = self.machine.nearest(vectors, slots)
        say = MOST_SAY / (1 + np.exp((NEAR - closeness) / NEARNESS))
        agreed = logs[np.arange(len(logs)), nearest] > math.log(AGREED)
        if len(asked := np.flatnonzero((say > LEAST_SAY) & ~agreed | lone)):
            logs = logs.copy()
            logs[asked] = self._mixed(vectors[asked], logs[asked], say[asked, None])
        return logs

    def _outdate(self) -> None:
        """Drop what reads have worked out from the support vectors."""
        self._telling: dict[bool, Ints] = {}
        self._stubborn: Ints | None = None

    def _telling_slots(self, lone: bool, characters: Collection[int]) -> Ints:
        """The support vectors near which the SVM has a say."""
        classes = self.machine.solver.classes + 1
        labels, misread = np.divmod(self.machine.solver.owners, 2)
        rare = (classes > len(starting_hand().points)) & (np.bincount(classes)[classes] < RARE)
        fresh = (labels > self.fitted) & (misread > 0)
        if characters and not lone and fresh.any():
            fresh[fresh] = [label not in characters for label in labels[fresh].tolist()]
        return np.flatnonzero((fresh | rare | lone) & (classes > 0))

    def _stubborn_classes(self) -> Ints:
        solver = self.machine.solver
        classes, owners = (each[solver.classes >= 0] for each in (solver.classes, solver.owners))
        shares = np.bincount(classes, owners % 2) / np.bincount(classes).clip(1)
        count = len(shares)
        missed = np.unique((owners * count + classes)[owners % 2 > 0]) % count
        labels = np.bincount(missed, minlength=count)
        return np.flatnonzero((labels >= STUBBORN_LABELS) & (shares >= STUBBORN_SHARE))

    def _mixed(self, vectors: Floats, logs: Floats, say: Floats) -> Floats:
        if self._stubborn is None:
            self._stubborn = self._stubborn_classes()
        hints = np.argpartition(logs, -HINTS, axis=1)[:, -HINTS:].copy()
        chances = self.machine.among_few(vectors, hints, logs.shape[1])
        openness, allowed = np.full((2, logs.shape[1]), [[OPENNESS], [1]], np.float32)
        openness[self._stubborn], openness[len(self._network.points) :] = STUBBORN_OPENNESS, 1
        allowed[self.machine.classes] = 0
        network = np.exp(logs)
        mixed = (1 - say) * np.log(network + say * openness * chances + np.float32(1e-15))
        mixed += say * np.log(chances + UNTAUGHT * allowed * network + np.float32(LEAST))
        mixed -= np.log(np.exp(mixed).sum(axis=1, keepdims=True))
        return np.asarray(mixed)

    @cached_property
    def _projection(self) -> Floats:
        """The directions in which the network tells its classes apart, and so ignores the pen."""
        weights = self._network.head
        _, strengths, directions = np.linalg.svd(weights - weights.mean(axis=0), False)
        return np.ascontiguousarray(directions[:DIMENSIONS].T * np.sqrt(strengths[:DIMENSIONS]))
