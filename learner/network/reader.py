"""The reading network: its shape, and the way from a strip to each frame's features and chances."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from copista.learner.arrays import Array, Bytes, Floats, State
from copista.learner.network.rounding import rounded
from copista.learner.network.runtime import FOLDER, Runner


class Layer(NamedTuple):
    """A convolution and a ReLU. Pairs are (down, across)."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 0)
    dilation: tuple[int, int] = (1, 1)
    residual: bool = False
    """Whether its input is added to its output."""


FEATURES = 384
"""Numbers that describe a frame."""

SHAPES = (
    Layer(48, (4, 4), (2, 2), (1, 1)),
    Layer(96, (3, 3), (2, 2), (1, 1)),
    Layer(96, (3, 3), padding=(1, 1), residual=True),
    Layer(160, (3, 3), (2, 1), (1, 1)),
    Layer(160, (3, 3), padding=(1, 1), residual=True),
    Layer(160, (3, 3), padding=(1, 1), residual=True),
    Layer(FEATURES, (4, 1)),
)
"""From a strip to a row of frames, each of which has seen about four characters."""
CONTEXT = tuple(
    Layer(FEATURES, (1, 3), padding=(0, d), dilation=(1, d), residual=True)
    for d in (1, 2, 4, 1, 2, 4, 8, 1, 2, 1)
)
"""These show each frame ten more characters on either side."""
LAYERS = SHAPES + CONTEXT


class Frames(NamedTuple):
    """What the network makes of a strip. Each array has a row for each frame."""

    features: Floats
    logs: Floats
    """The log probability of each class."""


@dataclass(frozen=True, eq=False)
class Network:
    """Its numbers are kept in 16 bits, which halves its memory and its files."""

    points: tuple[str, ...]
    """The code point, in NFD, of each class. Class 0 is CTC's blank, and class 1 the space."""
    weights: tuple[Array, ...]
    """(outputs, inputs, down, across) for each of `LAYERS`, and then for the classes."""
    biases: tuple[Array, ...]

    def run(self, pixels: Bytes) -> Frames:
        features = self._runner(pixels[None, None])[0][0, :, 0].T
        return Frames(features, log_softmax(features @ self.head.T + self.biases[-1]))

    @cached_property
    def head(self) -> Floats:
        """The weights (classes, FEATURES) of the last layer."""
        return self.weights[-1][:, :, 0, 0].astype(np.float32)

    def state(self) -> State:
        kinds = {"weight": self.weights, "bias": self.biases}
        named = {f"{kind}{k}": each for kind in kinds for k, each in enumerate(kinds[kind])}
        return {"alphabet": np.array(self.points), **named}

    @classmethod
    def restore(cls, state: State) -> Self:
        weights, biases = (
            tuple(state[f"{kind}{k}"] for k in range(len(LAYERS) + 1))
            for kind in ("weight", "bias")
        )
        return cls(tuple(state["alphabet"].tolist()), weights, biases)

    def runner(self, graph: str, layers: int) -> Runner:
        """Runs a `graph` of so many of its leading layers."""
        residual = [each.residual for each in LAYERS[:layers]]
        return Runner(graph, rounded(self.state(), residual))

    @cached_property
    def _runner(self) -> Runner:
        return self.runner("reader.onnx", len(LAYERS))


@cache
def starting_hand() -> Network:
    with np.load(FOLDER / "reader.npz") as arrays:
        return Network.restore(dict(arrays))


def log_softmax(logits: Floats) -> Floats:
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return logits
