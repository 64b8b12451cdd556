"""A labelled image, as a hand keeps it for refits."""

import zlib
from typing import Self

import msgspec
import numpy as np

from copista.learner.imaging.ink import Ink
from copista.learner.results import Unit
from copista.learner.text import graphemes


class Sample(msgspec.Struct, frozen=True):
    number: int
    """Its place among the hand's labels, which owns its examples and seeds its randomness."""
    text: str
    unit: Unit
    packed: bytes
    width: int
    step: int

    @classmethod
    def of(cls, number: int, ink: Ink, text: str, unit: Unit) -> Self:
        packed = zlib.compress(ink.pixels.tobytes(), 1)
        return cls(number, text, unit, packed, ink.pixels.shape[1], ink.step)

    @property
    def ink(self) -> Ink:
        pixels = np.frombuffer(bytearray(zlib.decompress(self.packed)), np.uint8)
        return Ink(pixels.reshape(-1, self.width), step=self.step)

    @property
    def characters(self) -> list[str]:
        return graphemes(self.text)
