"""A small network over gradient features. It has two jobs, and neither is to decide.

Its last hidden layer gives the SVM learned features, and its outputs are a cheap first pass
that tells which edges are worth the SVM's time.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from copista.learner.arrays import Floats, Ints, State, compiled, enlarged
from copista.learner.features.gradients import DIMENSIONS

HIDDEN = (256, 128)
BATCH = 128
DROPOUT = (0.2, 0.3, 0.1)
"""The share of each layer's inputs that training leaves out."""
WEIGHT_DECAY = 0.3
SMOOTHING = 0.02
"""The share of each target that is spread over all classes."""
MOMENTUM, VARIANCE_MEMORY = 0.9, 0.99


@dataclass
class Network:
    """Rectified layers and a softmax. A layer is (inputs + 1, outputs), with the bias last."""

    layers: list[Floats]

    @classmethod
    def random(cls, classes: int, rng: np.random.Generator) -> Self:
        sizes = pairwise((DIMENSIONS, *HIDDEN, classes))
        weights = [rng.normal(0, np.sqrt(1 / n), (n, m)).astype(np.float32) for n, m in sizes]
        return cls([enlarged(layer, (len(layer) + 1,)) for layer in weights])

    @property
    def classes(self) -> int:
        return len(self.layers[-1][0])

    def embed(self, features: Floats) -> Floats:
        """The last hidden layer (n, HIDDEN[-1])."""
        for layer in self.layers[:-1]:
            features = features @ layer[:-1]
            _rectify(features, layer[-1])
        return features

    def log_probabilities(self, embedded: Floats) -> Floats:
        """Each class's log probability (n, classes), from the output of `embed`."""
        logits = embedded @ self.layers[-1][:-1]
        logits += self.layers[-1][-1]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits

    def state(self) -> State:
        return {str(depth): layer for depth, layer in enumerate(self.layers)}

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls([state[str(depth)] for depth in range(len(state))])


class Trainer:
    """Fits a network in place by Adam, with dropout and decoupled weight decay."""

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self._network, self._rng, self._steps = network, rng, 0
        self._moments = [np.zeros((2, *layer.shape), np.float32) for layer in network.layers]
        # Drawing fresh masks would cost more than the step, so they are windows on a long one.
        self._masks = [
            (rng.random(8 * BATCH * len(layer)) >= share).astype(np.float32) / np.float32(1 - share)
            for share, layer in zip(DROPOUT, network.layers, strict=True)
        ]

    def step(self, features: Floats, classes: Ints, rate: float) -> None:
        """One step on a batch of at most BATCH examples."""
        layers, inputs, x = self._network.layers, [], features
        for layer, masks in zip(layers, self._masks, strict=True):
            start = self._rng.integers(len(masks) - x.size)
            inputs.append(x * masks[start : start + x.size].reshape(x.shape))
            if layer is not layers[-1]:
                x = inputs[-1] @ layer[:-1]
                _rectify(x, layer[-1])
        error = np.exp(self._network.log_probabilities(inputs[-1]))
        error -= np.float32(SMOOTHING / error.shape[1])
        error[np.arange(len(classes)), classes] -= 1 - SMOOTHING
        self._steps += 1
        for depth in reversed(range(len(layers))):
            layer = layers[depth]
            gradient = np.empty_like(layer)
            np.matmul(inputs[depth].T, error, out=gradient[:-1])
            gradient[-1] = error.sum(axis=0)
            if depth:
                error = error @ layer[:-1].T
                error *= inputs[depth] > 0
            mean, variance = self._moments[depth].reshape(2, -1)
            _adam(layer.reshape(-1), gradient.reshape(-1), mean, variance, rate, self._steps)


@compiled
def _rectify(x: Floats, bias: Floats) -> None:
    for i in range(len(x)):
        row = x[i]
        for j in range(len(bias)):
            row[j] = max(row[j] + bias[j], np.float32(0))


@compiled
def _adam(
    weights: Floats, gradient: Floats, mean: Floats, variance: Floats, rate: float, step: int
) -> None:
    size = np.float32(rate * np.sqrt(1 - VARIANCE_MEMORY**step) / (1 - MOMENTUM**step))
    keep, tiny = np.float32(1 - rate * WEIGHT_DECAY), np.float32(1e-10)
    for k in range(len(weights)):
        g = gradient[k] + tiny  # An idle unit's moments would otherwise decay into slow denormals.
        mean[k] += np.float32(1 - MOMENTUM) * (g - mean[k])
        variance[k] += np.float32(1 - VARIANCE_MEMORY) * (g * g - variance[k])
        weights[k] = keep * weights[k] - size * mean[k] / (np.sqrt(variance[k]) + np.float32(1e-5))
