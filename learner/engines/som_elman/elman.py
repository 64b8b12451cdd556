"""Elman's simple recurrent network, trained by backpropagation through time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from copista.learner.arrays import Array, Doubles, Floats, Ints, compiled

HIDDEN = 48
STEEPEST = 3.0
"""The greatest norm of the error that flows back through a step."""
INPUT_PACE, CONTEXT_PACE = 5.0, 0.2
"""Times the rate. An input weight is seldom used, and a context weight at every step."""
SMOOTHING = 0.05
"""The share of each target that is spread over all words."""


@dataclass(frozen=True)
class Elman:
    """Reads a sequence of memberships (steps, k), and names a word after the last step."""

    inputs: Floats
    """(neurons, hidden)"""
    context: Floats
    """(hidden + 1, hidden), with the bias last."""
    outputs: Floats
    """(words, hidden + 1), with the bias last."""

    @classmethod
    def over(cls, prototypes: Floats, words: int, rng: np.random.Generator) -> Self:
        """Like neurons start with like weights, so a seldom active one still means something."""
        inputs = (prototypes - prototypes.mean(axis=0)) @ rng.normal(
            size=(prototypes.shape[1], HIDDEN)
        )
        context = np.eye(HIDDEN + 1, HIDDEN, dtype=np.float32) * np.float32(0.6)
        return cls(inputs.astype(np.float32), context, np.zeros((words, HIDDEN + 1), np.float32))

    def probabilities(self, sequences: Sequence[Array]) -> Doubles:
        """(sequences, words)"""
        last = [_states(self.inputs, self.context, sequence)[-1] for sequence in sequences]
        scores = (np.array(last) @ self.outputs.T).astype(np.float64)
        odds: Doubles = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def trained(self, sequences: Sequence[Array], words: Ints, rates: Doubles) -> Self:
        """A copy that has taken one step down the gradient for each sequence, in order."""
        weights = self.inputs.copy(), self.context.copy(), self.outputs.copy()
        for sequence, word, rate in zip(sequences, words.tolist(), rates.tolist(), strict=True):
            _descend(*weights, sequence, word, rate)
        return type(self)(*weights)


@compiled
def _states(inputs: Floats, context: Floats, sequence: Array) -> Floats:
    """The hidden layer before and after each step (steps + 1, hidden + 1), with a 1 for biases."""
    hidden = context.shape[1]
    states = np.zeros((len(sequence) + 1, hidden + 1), np.float32)
    states[:, hidden] = 1
    total = np.empty(hidden, np.float32)
    for t in range(len(sequence)):
        total[:] = 0
        for member in sequence[t]:
            _add(total, member["share"], inputs[member["neuron"]])
        for i in range(hidden + 1):
            _add(total, states[t, i], context[i])
        for j in range(hidden):
            states[t + 1, j] = 1 - 2 / (np.exp(np.float32(2) * min(total[j], np.float32(20))) + 1)
    return states


@compiled
def _descend(
    inputs: Floats, context: Floats, outputs: Floats, sequence: Array, word: int, rate: float
) -> None:
    """Lower the cross-entropy of one sequence, in place."""
    states, hidden = _states(inputs, context, sequence), context.shape[1]
    misses = np.empty(len(outputs), np.float32)
    for w in range(len(outputs)):
        misses[w] = _dot(outputs[w], states[-1])
    top = misses.max()
    for w in range(len(outputs)):
        misses[w] = np.exp(misses[w] - top)
    total = misses.sum()
    errors = np.zeros((len(sequence), hidden), np.float32)
    for w in range(len(outputs)):
        miss = misses[w] / total - SMOOTHING / len(outputs) - (1 - SMOOTHING) * (w == word)
        _add(errors[-1], miss, outputs[w])
        _add(outputs[w], -rate * miss, states[-1])
    for t in range(len(sequence) - 1, -1, -1):
        error = errors[t]
        shrink = STEEPEST / max(np.sqrt(_dot(error, error)), STEEPEST)
        for j in range(hidden):
            error[j] *= shrink * (1 - states[t + 1, j] ** 2)
        for i in range(hidden if t else 0):
            errors[t - 1, i] = _dot(context[i], error)
    for t in range(len(sequence)):
        for member in sequence[t]:
            _add(inputs[member["neuron"]], -rate * INPUT_PACE * member["share"], errors[t])
        for i in range(hidden + 1):
            _add(context[i], -rate * CONTEXT_PACE * states[t, i], errors[t])


@compiled
def _add(total: Floats, factor: float, row: Floats) -> None:
    single = np.float32(factor)
    for j in range(len(total)):
        total[j] += single * row[j]


@compiled
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for j in range(len(first)):
        total += first[j] * second[j]
    return total
