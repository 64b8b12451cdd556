"""Characters as the numbers that counts are kept under, the same for every hand."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from copista.learner.arrays import Ints
from copista.learner.text import is_mark, uncased

MARK, LETTER, BLANK, HYPHEN = range(4)
"""Kinds of character. A mark is punctuation, which stands outside a word's letters."""

_HYPHENS = "-‐⸗¬="


class Symbol(NamedTuple):
    exact: int
    folded: int
    kind: int


@lru_cache(maxsize=4096)
def symbol(character: str) -> Symbol:
    if character == " ":
        kind = BLANK
    elif character in _HYPHENS:
        kind = HYPHEN
    elif is_mark(character):
        kind = MARK
    else:
        kind = LETTER
    return Symbol(_code(character), _code(uncased(character)), kind)


class Spelling(NamedTuple):
    """One word as the language model sees it."""

    exact: list[int]
    folded: list[int]
    """From its first letter to its last, without case."""
    tail: list[int]
    """The punctuation after its last letter."""

    @classmethod
    def of(cls, characters: Sequence[str]) -> Self:
        symbols = [symbol(character) for character in characters]
        letters = [k for k, s in enumerate(symbols) if s.kind == LETTER]
        first, last = (letters[0], letters[-1] + 1) if letters else (len(symbols), len(symbols))
        exact = [s.exact for s in symbols]
        return cls(exact, [s.folded for s in symbols[first:last]], exact[last:])


@lru_cache(maxsize=16)
def symbol_table(characters: tuple[str, ...]) -> Ints:
    """For each character: its `Symbol`, then the next one in the ring of its other cases."""
    table = np.array([(*symbol(character or " "), 0) for character in characters], np.int64)
    for folded in set(table[:, 1].tolist()):
        ring = np.flatnonzero(table[:, 1] == folded)
        table[ring, 3] = np.roll(ring, -1)
    return table


def _code(character: str) -> int:
    """Above the reserved symbols, and above Unicode for a cluster of several code points."""
    return 8 + ord(character) if len(character) == 1 else (1 << 32) + zlib.crc32(character.encode())
