"""Tuning the reading network to a hand: backpropagation and Adam, one long strip at a time."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Floats, Ints, compiled
from copista.learner.network import ctc
from copista.learner.network.reader import LAYERS, Layer, Network, log_softmax

FROZEN = 2
"""Leading layers, which see only strokes, and stay as they are."""
BIAS_SCALE = 0.3
"""A step moves a weight by the rate times its filter's usual weight; a bias, by it times this."""
CLASS_SCALE = 2.0
"""How much faster the classes' own weights move, since a hand may give a shape another name."""
HANDICAP = 6.0
"""Taken from the logit of a spared class while the network is tuned."""
MOMENTUM, MEMORY = 0.8, 0.99

_CLASSES = Layer(0, (1, 1))


class Pass(NamedTuple):
    """One layer's work on a strip, as arrays (rows, columns, numbers)."""

    patches: Floats
    active: Floats
    output: Floats


class Tuner:
    """Holds each layer as a matrix (inputs + 1, outputs), with the bias last."""

    def __init__(
        self, network: Network, points: tuple[str, ...], spared: Container[str] = ()
    ) -> None:
        """`points` are the network's, and then any new ones, which start as unlikely letters.

        The `spared` points are kept out of the contest, so that tuning does not unlearn them.
        """
        self._points, self.steps = points, 0
        self._handicaps = np.array([HANDICAP * (point in spared) for point in points], np.float32)
        self._matrices = [
            np.vstack([weight.transpose(2, 3, 1, 0).reshape(-1, len(bias)), bias], dtype=np.float32)
            for weight, bias in zip(network.weights, network.biases, strict=True)
        ]
        head = self._matrices[-1]
        new = head[:, 2:].mean(axis=1, keepdims=True).repeat(len(points) - head.shape[1], axis=1)
        self._matrices[-1] = np.hstack([head, new])
        self._start = [matrix.astype(np.float16) for matrix in self._matrices]
        self._scales = [np.sqrt(np.square(m[:-1]).mean(axis=0)) for m in self._matrices]
        self._scales[-1][:] = CLASS_SCALE * self._scales[-1][: head.shape[1]].mean()
        self._moments = [np.zeros((2, *matrix.shape), np.float32) for matrix in self._matrices]

    def network(self, share: float = 1) -> Network:
        """The network that lies this `share` of the way from the starting one to the tuned one."""
        matrices = [
            (start + np.float32(share) * (tuned - start)).astype(np.float16)
            for start, tuned in zip(self._start, self._matrices, strict=True)
        ]
        weights = [
            m[:-1].reshape(*layer.kernel, -1, m.shape[1]).transpose(3, 2, 0, 1).copy()
            for m, layer in zip(matrices, (*LAYERS, _CLASSES), strict=True)
        ]
        return Network(self._points, tuple(weights), tuple(m[-1].copy() for m in matrices))

    def step(self, pixels: Floats, label: Ints, rate: float) -> None:
        self.steps += 1
        rate *= np.sqrt(1 - MEMORY**self.steps) / (1 - MOMENTUM**self.steps)
        for k, slope in self.slopes(pixels, label).items():
            _adam(self._matrices[k], slope, self._moments[k], self._scales[k], rate)

    def forward(self, pixels: Floats) -> Iterator[Pass]:
        x = pixels[:, :, None]
        for layer, matrix in zip(LAYERS, self._matrices, strict=False):
            patches = _patches(x, layer.kernel, layer.stride, layer.padding, layer.dilation)
            y = patches.reshape(-1, len(matrix)) @ matrix
            y = np.maximum(y, 0, out=y).reshape(*patches.shape[:2], -1)
            x = x + y if layer.residual else y
            yield Pass(patches, y, x)

    def slopes(self, pixels: Floats, label: Ints) -> dict[int, Floats]:
        """The gradient of the label's negative log likelihood in each matrix that is tuned."""
        tape = list(self.forward(pixels))
        features, head = tape[-1].output[0], self._matrices[-1]
        logs = log_softmax(features @ head[:-1] + head[-1] - self._handicaps)
        slope = ctc.gradient(logs, ctc.states_of(label))
        slopes = {len(LAYERS): np.vstack([features.T @ slope, slope.sum(axis=0)])}
        back = (slope @ head[:-1].T)[None]
        for k in range(len(LAYERS) - 1, FROZEN - 1, -1):
            (patches, y, _), layer, matrix = tape.pop(), LAYERS[k], self._matrices[k]
            slope = (back * (y > 0)).reshape(-1, layer.channels)
            slopes[k] = patches.reshape(len(slope), -1).T @ slope
            if k > FROZEN:
                back = back if layer.residual else np.zeros_like(tape[-1].output)
                shares = (slope @ matrix[:-1].T).reshape(*y.shape[:2], -1)
                _scatter(shares, back, layer.kernel, layer.stride, layer.padding, layer.dilation)
        return slopes


Pair = tuple[int, int]


@compiled
def _patches(x: Floats, kernel: Pair, stride: Pair, padding: Pair, dilation: Pair) -> Floats:
    """What each output sees of `x` (rows, columns, channels), and then a 1 for the bias."""
    height, width, channels = x.shape
    rows = (height + 2 * padding[0] - dilation[0] * (kernel[0] - 1) - 1) // stride[0] + 1
    columns = (width + 2 * padding[1] - dilation[1] * (kernel[1] - 1) - 1) // stride[1] + 1
    patches = np.empty((rows, columns, kernel[0] * kernel[1] * channels + 1), np.float32)
    patches[:, :, -1] = 1
    for r in range(rows):
        for c in range(columns):
            for i in range(kernel[0]):
                for j in range(kernel[1]):
                    v = r * stride[0] + i * dilation[0] - padding[0]
                    u = c * stride[1] + j * dilation[1] - padding[1]
                    into = patches[r, c, (i * kernel[1] + j) * channels :]
                    if 0 <= v < height and 0 <= u < width:
                        source = x[v, u]
                        for n in range(channels):
                            into[n] = source[n]
                    else:
                        into[:channels] = 0
    return patches


@compiled
def _scatter(
    shares: Floats, x: Floats, kernel: Pair, stride: Pair, padding: Pair, dilation: Pair
) -> None:
    """Add each patch's `shares` to the places in `x` that `_patches` takes them from."""
    height, width, channels = x.shape
    for r in range(shares.shape[0]):
        for c in range(shares.shape[1]):
            for i in range(kernel[0]):
                for j in range(kernel[1]):
                    v = r * stride[0] + i * dilation[0] - padding[0]
                    u = c * stride[1] + j * dilation[1] - padding[1]
                    if 0 <= v < height and 0 <= u < width:
                        source, into = shares[r, c, (i * kernel[1] + j) * channels :], x[v, u]
                        for n in range(channels):
                            into[n] += source[n]


@compiled
def _adam(matrix: Floats, slope: Floats, moments: Floats, scales: Floats, rate: float) -> None:
    fast, slow = np.float32(1 - MOMENTUM), np.float32(1 - MEMORY)
    paces = np.float32(rate) * scales
    for i in range(len(matrix)):
        if i == len(matrix) - 1:
            paces[:] = rate * BIAS_SCALE
        row, g, mean, square = matrix[i], slope[i], moments[0, i], moments[1, i]
        for j in range(len(row)):
            # The tiny terms keep the moments of an idle weight out of the slow subnormal range.
            mean[j] += fast * (g[j] + np.float32(1e-20) - mean[j])
            square[j] += slow * (g[j] * g[j] + np.float32(1e-4) - square[j])
            row[j] -= paces[j] * mean[j] / np.sqrt(square[j])
