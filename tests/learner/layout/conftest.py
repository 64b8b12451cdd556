import os
from pathlib import Path

import numpy as np
import pytest

from copista.clients.demo.scribe import PAPER, Scribe
from copista.learner.imaging.decoding import decode

WORDS = [
    "the",
    "quick",
    "brown",
    "fox",
    "jumps",
    "over",
    "a",
    "lazy",
    "dog",
    "while",
    "many",
    "scribes",
    "copy",
    "old",
    "letters",
]


class Leaf:
    """A synthetic page that remembers the box of everything written on it."""

    def __init__(self, width=1000, height=900):
        self.grey = np.full((height, width), PAPER, np.uint8)
        self.boxes = []
        self._scribe = Scribe(seed=1)
        self._random = np.random.default_rng(1)

    def write(self, text, x, y):
        """Write from `x`, with the heaviest row at `y`."""
        ink = decode(self._scribe.write(text))
        top = y - int(np.convolve((ink < 128).sum(axis=1), np.ones(15), "same").argmax())
        area = self.grey[top : top + ink.shape[0], x : x + ink.shape[1]]
        np.minimum(area, ink, out=area)
        self.boxes.append((x, top, x + ink.shape[1], top + ink.shape[0]))
        return self

    def column(self, x, y=100, lines=10, letters=22, pitch=64):
        for k in range(lines):
            text = " ".join(self._random.permutation(WORDS))[:letters].strip()
            self.write(text, x, y + k * pitch)
        return self


@pytest.fixture(scope="session")
def leaf():
    return Leaf


@pytest.fixture
def corpora():
    if "COPISTA_CORPORA" not in os.environ:
        pytest.skip("COPISTA_CORPORA is not set")
    return Path(os.environ["COPISTA_CORPORA"])
