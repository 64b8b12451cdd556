"""A text laid on a strip's frames, and how well it fits there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from copista.learner.arrays import Array, Floats, Ints
from copista.learner.language.lattice import SPACE_CLASS
from copista.learner.network import ctc

LENIENCE = 0.002
"""The least chance of any letter where some letter is read, so that a misread one lies there."""
UNWRITTEN = -12.0
"""The least log probability of anything, anywhere."""
GAP_COST = 0.3
"""For each frame of a gap, so that a gap takes in no more than it must."""
ADRIFT = 4.0
"""The shortfall for each letter of a word of which hardly any is read where it lies."""
STEADYING = 20.0
"""Added to the decoy's shortfall, since a few characters may fit any text, or none."""


def lenient(logs: Floats) -> Floats:
    """Log probabilities that rule nothing out, with a last column for `ctc.UNREAD`."""
    chances = np.exp(logs)
    letters = chances[:, SPACE_CLASS + 1 :]
    letters += LENIENCE * letters.sum(axis=1, keepdims=True)
    scores = np.log(chances + np.float32(np.exp(UNWRITTEN)))
    return np.column_stack([scores, scores.max(axis=1) - GAP_COST])


def likeliest(logs: Floats) -> Ints:
    """The classes along the best path, with no blanks or repeats."""
    path: Ints = logs.argmax(axis=1)
    path[1:][path[1:] == path[:-1]] = ctc.BLANK
    return path.compress(path != ctc.BLANK)


@dataclass(frozen=True)
class Alignment:
    scores: Floats
    label: Ints
    path: Ints
    """Each frame's state, as `ctc` numbers them."""

    @classmethod
    def of(cls, logs: Floats, label: Ints) -> "Alignment":
        """The frames must be at least `ctc.frames_needed`."""
        scores = lenient(logs)
        return cls(scores, label, ctc.align(scores, ctc.states_of(label))[0])

    @cached_property
    def classes(self) -> Ints:
        return ctc.states_of(self.label)[self.path]

    @property
    def transcribed(self) -> Array:
        """Which frames lie neither in a gap nor beside one, nor in a word that is adrift.

        Gaps let a word lie anywhere, so one that is like no part of the line has no known place.
        """
        states = ctc.states_of(self.label)
        unknown = np.convolve(states == ctc.UNREAD, [1, 1, 1], "same") > 0
        if unknown.any():
            words = np.cumsum(states == SPACE_CLASS)
            shortfalls = np.bincount(words[self.path], self.shortfalls, words[-1] + 1)
            unknown |= (shortfalls > ADRIFT * np.bincount(words, states > SPACE_CLASS))[words]
        return np.logical_not(unknown[self.path])

    @cached_property
    def shortfalls(self) -> Floats:
        """How far each frame's class falls short of its best."""
        own = self.scores[np.arange(len(self.path)), self.classes]
        shortfalls: Floats = (self.scores.max(axis=1) - own) * (self.classes != ctc.UNREAD)
        return shortfalls

    @property
    def misread(self) -> Array:
        """Which frames give their class less than an even chance."""
        misread: Array = self.scores[np.arange(len(self.path)), self.classes] < np.log(0.5)
        return misread

    @property
    def discord(self) -> float:
        """About 0 for a text that is read as it stands, and about 1 for one of another line.

        The measure is the same text backwards, which is as long and has the same letters.
        """
        _, decoy = ctc.align(self.scores, ctc.states_of(self.label[::-1].copy()))
        return float(self.shortfalls.sum() / (self.scores.max(axis=1).sum() - decoy + STEADYING))
