"""A labelled image, as a hand keeps it for refits."""

import zlib
from collections.abc import Set
from typing import Self

import msgspec
import numpy as np

from copista.learner.direction import reordered
from copista.learner.errors import Misfit
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import size
from copista.learner.results import Unit
from copista.learner.text import GAP, bare, graphemes

MOST_CLASSES = 500
"""Pairs of classes, and so the SVM's time and memory, grow with the square of this."""
NARROWEST = 1.5
"""Pixels that a character needs, at the very least."""
PROPORTION = (0.25, 25.0)
"""The width of any script's characters lies in this range, in spreads of their ink."""
SLACK = 2
"""Characters by which a label may be out anyway: a dash is long, and a superscript is short."""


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

    def keeps(self, older: "Sample") -> bool:
        """Whether it says all that an older label of its image did, as when it fills a gap."""
        words = iter(self.text.split())
        kept = all(word in words for word in older.text.split() if word != GAP)
        return kept and (self.packed, self.unit) == (older.packed, older.unit)


def admit(ink: Ink | None, text: str, written: Set[str]) -> Ink:
    """An image's ink, unless no hand that has `written` these characters could learn its label."""
    if ink is None:
        raise Misfit(f"the image is blank, so it cannot show {reordered(text)!r}")
    if len(written | set(graphemes(text))) > MOST_CLASSES:
        raise Misfit(f"a hand can learn {MOST_CLASSES} different characters, and no more")
    width, spread, _ = size(ink, 0.0)
    fewest, most = width / spread / PROPORTION[1], width / max(spread * PROPORTION[0], NARROWEST)
    if reason := disproportion(text, fewest, most):
        raise Misfit(reason)
    return ink


def disproportion(text: str, fewest: float, most: float) -> str:
    """Why a label cannot be that of ink with room for so many characters; empty if it can."""
    length = len(graphemes(text))
    if length > most + SLACK:
        return f"the label {reordered(text)!r} is far too long for the writing in its image"
    # A gap may be any length, and so may a label with no letters, such as a dash.
    if length < fewest - SLACK and GAP not in text and bare(text):
        return f"the label {reordered(text)!r} is far too short for the writing in its image"
    return ""
