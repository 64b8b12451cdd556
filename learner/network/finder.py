"""The line finder's network: from a page to where its baselines and their ends lie."""

import numpy as np

from copista.learner.arrays import Bytes, Floats
from copista.learner.imaging.ink import darkness
from copista.learner.network.runtime import Runner

PAGE_PIXELS = 1_400_000
"""The size to which the pages that it learned from were scaled."""
STRIDE = 2
"""Pixels of a page to one of the finder's marks."""
TILE = 16
"""Pixels to its coarsest features, and so what a page's sides are padded to a multiple of."""
PAPER_WINDOW = 15
"""The side, in pixels, of a square that must hold some paper."""

_RUNNER = Runner("finder.onnx", {})


def channels(grey: Bytes) -> Floats:
    """Ink, with faint marks lifted, and the grey itself, which shows the page's edge: (2, h, w)."""
    ink = np.sqrt(darkness(grey, PAPER_WINDOW) / np.float32(255))
    return np.stack([2 * ink, grey / np.float32(255)])


def marks(grey: Bytes) -> Floats:
    """The chances (2, h / STRIDE, w / STRIDE) of a baseline, and of the end of one."""
    height, width = grey.shape
    padded = np.pad(channels(grey), ((0, 0), (0, -height % TILE), (0, -width % TILE)), "edge")
    (chances,) = _RUNNER(padded[None])
    return chances[0, :, : -(-height // STRIDE), : -(-width // STRIDE)]
