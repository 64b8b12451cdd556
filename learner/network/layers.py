"""The reading network's shape, which pretraining and tuning both follow."""

from typing import NamedTuple


class Layer(NamedTuple):
    """A convolution and a ReLU. Pairs are (down, across)."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 0)
    dilation: tuple[int, int] = (1, 1)
    residual: bool = False
    """Whether its input is added to its output."""


FEATURES = 192
"""Numbers that describe a frame."""

SHAPES = (
    Layer(32, (4, 4), (2, 2), (1, 1)),
    Layer(64, (3, 3), (2, 2), (1, 1)),
    Layer(64, (3, 3), padding=(1, 1), residual=True),
    Layer(96, (3, 3), (2, 1), (1, 1)),
    Layer(96, (3, 3), padding=(1, 1), residual=True),
    Layer(FEATURES, (4, 1)),
)
"""From a strip to a row of frames, each of which has seen about three characters."""
CONTEXT = tuple(
    Layer(FEATURES, (1, 3), padding=(0, d), dilation=(1, d), residual=True) for d in (1, 2, 4, 1, 2)
)
"""These show each frame four more characters on either side."""
LAYERS = SHAPES + CONTEXT
