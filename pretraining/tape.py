"""Every fine strip, real or synthetic, set end to end in one array that fits on a GPU.

A line, a word or a letter is then only a range of columns, and a training row is a list of them.
"""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Bytes
from pretraining.fine_strips import FINE_HEIGHT
from pretraining.pages import stored_lines

BLANK_COLUMNS = 32
"""The tape begins with these, so `range(n)` is a gap of n columns."""
HELD_OUT = 40
"""One manuscript in so many is never trained on. Whole ones, as their lines repeat each other."""
WORST_CER, SHORT = 0.75, 8
"""A line that the earlier reader gets more wrong than this is badly cut or labelled, and is left
out. A line of so few characters is kept, since one error is a large share of it."""


class Written(NamedTuple):
    """A text, and the columns of the tape that show it."""

    text: str
    span: range


class Line(NamedTuple):
    repository: str
    manuscript: str
    text: str
    span: range
    cer: float
    """Of the earlier reader."""
    cuts: list[int]
    """As `Aligned.cuts`, counted from the start of `span`."""

    def part(self, first: int, last: int) -> Written:
        """The characters from `first` up to `last` of a line that has cuts."""
        return Written(self.text[first:last], self.span[self.cuts[first] : self.cuts[last]])

    def words(self) -> list[Written]:
        """Nothing if the line has no cuts."""
        words, first = [], 0
        for word in self.text.split(" ") if self.cuts else ():
            words.append(self.part(first, first + len(word)))
            first += len(word) + 1
        return words


class Tape:
    def __init__(self, store: Path, font_lines: Iterable[tuple[str, Bytes]]) -> None:
        self.lines: list[Line] = []
        self.held_out: list[Line] = []
        strips, length = [np.zeros((BLANK_COLUMNS, FINE_HEIGHT), np.uint8)], BLANK_COLUMNS

        def added(pixels: Bytes) -> range:
            nonlocal length
            strips.append(pixels)
            length += len(pixels)
            return range(length - len(pixels), length)

        for repository, manuscript, text, (pixels, cer, cuts) in stored_lines(store):
            is_held_out = zlib.crc32(manuscript.encode()) % HELD_OUT == 0
            if is_held_out or cer <= WORST_CER or len(text) <= SHORT:
                line = Line(repository, manuscript, text, added(pixels), cer, cuts)
                (self.held_out if is_held_out else self.lines).append(line)
        self.font_lines = [Written(text, added(pixels)) for text, pixels in font_lines]
        self.pixels = np.concatenate(strips)
        """Ink (columns, FINE_HEIGHT)."""
