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
HANDICAP = 10.0
"""Taken from the logit of a spared class while the network is tuned."""
MOMENTUM, MEMORY = 0.8, 0.99
SLIGHT = 0.6
"""A slope is not passed back if it is less than this share of its layer's root mean square. That
spares nine tenths of the work, and turns the gradient by about ten degrees."""

_CLASSES = Layer(0, (1, 1))


class Pass(NamedTuple):
    """One layer's work on a strip, as arrays (rows, columns, numbers)."""

    input: Floats
    active: Floats
    output: Floats


class Tuner:
    """Holds each layer as a matrix (outputs, inputs + 1), with the bias last."""

    def __init__(
        self, network: Network, points: tuple[str, ...], spared: Container[str] = ()
    ) -> None:
        """`points` are the network's, and then any new ones, which start as unlikely letters.

        The `spared` points are kept out of the contest, so that tuning does not unlearn them.
        """
        self._points, self.steps = points, 0
        self._handicaps = np.array([HANDICAP * (point in spared) for point in points], np.float32)
        self._matrices = [
            np.c_[weight.transpose(0, 2, 3, 1).reshape(len(bias), -1), bias].astype(np.float32, "C")
            for weight, bias in zip(network.weights, network.biases, strict=True)
        ]
        head = self._matrices[-1]
        new = head[2:].mean(axis=0, keepdims=True).repeat(len(points) - len(head), axis=0)
        self._matrices[-1] = np.vstack([head, new])
        self._start = [matrix.astype(np.float16) for matrix in self._matrices]
        self._scales = [np.sqrt(np.square(m[:, :-1]).mean(axis=1)) for m in self._matrices]
        self._scales[-1][:] = CLASS_SCALE * self._scales[-1][: len(head)].mean()
        self._moments = [np.zeros((2, *matrix.shape), np.float32) for matrix in self._matrices]

    def network(self, share: float = 1) -> Network:
        """The network that lies this `share` of the way from the starting one to the tuned one."""
        matrices = [
            (start + np.float32(share) * (tuned - start)).astype(np.float16)
            for start, tuned in zip(self._start, self._matrices, strict=True)
        ]
        weights = [
            m[:, :-1].reshape(len(m), *layer.kernel, -1).transpose(0, 3, 1, 2).copy()
            for m, layer in zip(matrices, (*LAYERS, _CLASSES), strict=True)
        ]
        return Network(self._points, tuple(weights), tuple(m[:, -1].copy() for m in matrices))

    def step(self, pixels: Floats, label: Ints, rate: float) -> None:
        self.steps += 1
        rate *= np.sqrt(1 - MEMORY**self.steps) / (1 - MOMENTUM**self.steps)
        for k, slope in self.slopes(pixels, label):
            _adam(self._matrices[k], slope, self._moments[k], self._scales[k], rate)

    def forward(self, pixels: Floats) -> Iterator[Pass]:
        x = pixels[:, :, None]
        for layer, matrix in zip(LAYERS, self._matrices, strict=False):
            patches = _patches(x, layer.kernel, layer.stride, layer.padding, layer.dilation)
            y = patches.reshape(-1, matrix.shape[1]) @ matrix.T
            y = np.maximum(y, 0, out=y).reshape(*patches.shape[:2], -1)
            done = Pass(x, y, x + y if layer.residual else y)
            yield done
            x = done.output

    def slopes(self, pixels: Floats, label: Ints) -> Iterator[tuple[int, Floats]]:
        """The gradient of the label's negative log likelihood in each matrix that is tuned.

        They come last layer first, each with its number, and once the matrix is no longer needed.
        """
        tape = list(self.forward(pixels))
        features, head = tape[-1].output[0], self._matrices[-1]
        logs = log_softmax(features @ head[:, :-1].T + head[:, -1] - self._handicaps)
        slope = ctc.gradient(logs, ctc.states_of(label))
        back = (slope @ head[:, :-1])[None]
        yield len(LAYERS), np.c_[slope.T @ features, slope.sum(axis=0)]
        for k in range(len(LAYERS) - 1, FROZEN - 1, -1):
            (x, y, _), layer, matrix = tape.pop(), LAYERS[k], self._matrices[k]
            shape = layer.kernel, layer.stride, layer.padding, layer.dilation
            slope = (back * (y > 0)).reshape(-1, layer.channels)
            least = SLIGHT * float(np.linalg.norm(slope)) / slope.size**0.5
            if k > FROZEN:
                back = back if layer.residual else np.zeros_like(x)
                shares = _sparse_product(slope, least, matrix)
                _scatter(shares.reshape(*y.shape[:2], -1), back, *shape)
                del shares  # The patches then take its memory, which is quicker than fresh memory.
            patches = _patches(x, *shape).reshape(len(slope), -1)
            yield k, _sparse_product(slope.T.copy(), least, patches)
            del patches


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
def _sparse_product(sparse: Floats, least: float, dense: Floats) -> Floats:
    """`sparse @ dense`, without the entries of `sparse` whose size is `least` or less."""
    product = np.zeros((len(sparse), dense.shape[1]), np.float32)
    places, factors = np.zeros(len(dense) + 4, np.int64), np.zeros(len(dense) + 4, np.float32)
    for i in range(len(sparse)):
        count, into = 0, product[i]
        for k in range(len(dense)):
            places[count], factors[count] = k, sparse[i, k]
            count += abs(sparse[i, k]) > least
        factors[count : count + 4] = 0
        for k in range(0, count, 4):  # Four rows at once, so that each sum is stored less often.
            a, b, c, d = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
            p, q, r, s = places[k], places[k + 1], places[k + 2], places[k + 3]
            for j in range(len(into)):
                into[j] += a * dense[p, j] + b * dense[q, j] + c * dense[r, j] + d * dense[s, j]
    return product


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
    for i in range(len(matrix)):
        row, g, mean, square = matrix[i], slope[i], moments[0, i], moments[1, i]
        bias, pace = row[-1], np.float32(rate * scales[i])
        for j in range(len(row)):
            # The tiny terms keep the moments of an idle weight out of the slow subnormal range.
            mean[j] += fast * (g[j] + np.float32(1e-20) - mean[j])
            square[j] += slow * (g[j] * g[j] + np.float32(1e-4) - square[j])
            row[j] -= pace * mean[j] / np.sqrt(square[j])
        row[-1] = bias - rate * BIAS_SCALE * mean[-1] / np.sqrt(square[-1])
