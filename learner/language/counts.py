"""Counts of symbol sequences, in a hash table that compiled code can read.

A symbol is a number for a character, the same for every hand. A sequence is known only by a 64-bit
hash that grows one symbol at a time, so a table of prefixes is a trie with no nodes, and counts can
be taken back as easily as they were added.

`beam.py` compiles these kernels into its own: touch that file after changing one here.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from copista.learner.arrays import Array, Doubles, Ints, compiled, inner
from copista.learner.text import is_mark, uncased

ROW = np.dtype([("key", np.uint64), ("count", np.float32), ("kinds", np.float32)])
"""`kinds` is how many different symbols have followed an n-gram's context. Key 0 is empty."""
START, END = 1, 2
"""The symbols before and after a word."""
EXACT, FOLDED, LETTERS, TAIL = (np.uint64(k << 56 | 1) for k in (1, 2, 3, 4))
"""Where hashes start for: words as written; words without case or outer punctuation; character
n-grams; and n-grams of the punctuation that follows a word."""
NO_CONTEXT = np.uint64(0)
ORDER = 5
DISCOUNT = 0.8
FULLEST = 1.5
"""A table has at least this many rows for each that is used."""
MARK, LETTER, BLANK, HYPHEN = range(4)
"""Kinds of character. A mark is punctuation, which stands outside a word's letters."""

_RESERVED = 8
_HYPHENS = "-‐⸗¬="


class Counts:
    def __init__(self) -> None:
        self.rows = np.zeros(16, ROW)
        self._used = 0

    @classmethod
    def of(cls, keys: Array, counts: Array, kinds: Array) -> Self:
        """A table of the given rows, which is as full as a table may be."""
        live, table = np.empty(len(keys), ROW), cls()
        live["key"], live["count"], live["kinds"] = keys, counts, kinds
        table._hold(live, int(FULLEST * len(live)))
        return table

    def commonest(self, most: int) -> Array:
        """The rows with the highest counts. A context is as common as any of its n-grams."""
        counts = np.sort(np.append(self.rows["count"], np.zeros(most + 1)))
        rows: Array = self.rows[self.rows["count"] > counts[-most - 1]]
        return rows

    def add_words(
        self, words: Sequence[Sequence[int]], weights: Sequence[float], seed: np.uint64
    ) -> None:
        """Count every prefix of each word."""
        self.add_pairs([NO_CONTEXT] * len(words), words, weights, seed)

    def add_pairs(
        self,
        contexts: Sequence[np.uint64],
        words: Sequence[Sequence[int]],
        weights: Sequence[float],
        seed: np.uint64,
    ) -> None:
        """The same, apart for each context: the hash of the word before."""
        symbols = np.array([symbol for word in words for symbol in (*word, END)], np.int64)
        self._reserve(len(symbols) + len(words))
        self._used += _add_prefixes(
            self.rows, symbols, np.array(contexts, np.uint64), np.array(weights, float), seed
        )

    def add_ngrams(self, word: Sequence[int], weight: int, seed: np.uint64) -> None:
        self._reserve(2 * ORDER * (len(word) + 1))
        symbols = np.array([*[START] * (ORDER - 1), *word, END], np.int64)
        self._used += _add_ngrams(self.rows, symbols, weight, seed)

    def _reserve(self, more: int) -> None:
        if FULLEST * (self._used + more) > len(self.rows):
            live = self.rows[self.rows["count"] != 0]
            self._hold(live, 2 * (len(live) + more))

    def _hold(self, live: Array, room: int) -> None:
        self.rows, self._used = np.zeros(1 << room.bit_length(), ROW), len(live)
        _fill(self.rows, live)


@compiled
def extend(key: np.uint64, symbol: int | np.uint64) -> np.uint64:
    """The hash of a sequence with one more symbol."""
    mixed = (key + np.uint64(symbol)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.uint64((mixed ^ (mixed >> np.uint64(32))) | np.uint64(1))


@inner
def context_after(word: np.uint64) -> np.uint64:
    """The context that a word's hash gives the next. It is even, so that keys stay odd."""
    return word << np.uint64(1)


@compiled
def context(folded: Ints) -> np.uint64:
    """The same, from the word's folded symbols."""
    word = FOLDED
    for symbol in folded:
        word = extend(word, symbol)
    return context_after(word)


@inner
def _find(rows: Array, key: np.uint64) -> np.uint64:
    """The row of a key, or the empty one where it would go."""
    mask = np.uint64(len(rows) - 1)
    at = (key >> np.uint64(1)) & mask
    while rows[at]["key"] != key and rows[at]["key"] != 0:
        at = (at + np.uint64(1)) & mask
    return at


@compiled
def count(rows: Array, prefix: np.uint64, context: np.uint64) -> float:
    """The weight of the words that start with a prefix, after a context."""
    return float(rows[_find(rows, prefix ^ context)]["count"])


@inner
def chance(rows: Array, seed: np.uint64, history: Ints, symbol: int, floor: float) -> float:
    """P(symbol | history), the latest symbol first, by interpolated absolute discounting."""
    probability, key = floor, seed
    for depth in range(ORDER):
        past = rows[_find(rows, key)]
        if past["count"] <= 0:
            break
        seen = rows[_find(rows, extend(~key, symbol))]["count"]
        probability *= DISCOUNT * past["kinds"]
        probability = (probability + max(seen - DISCOUNT, 0)) / past["count"]
        if depth < len(history):
            key = extend(key, history[depth])
    return probability


@compiled
def frequency(rows: Array, symbol: int) -> float:
    """A symbol's share of all that were counted in `LETTERS`."""
    seen = count(rows, extend(~LETTERS, symbol), NO_CONTEXT)
    return seen / max(count(rows, LETTERS, NO_CONTEXT), 1.0)


@inner
def _add(rows: Array, key: np.uint64, weight: float) -> int:
    """Add to a key's count; 1 if that took a new row."""
    row = rows[_find(rows, key)]
    new = row["key"] == 0
    row["key"] = key
    row["count"] += weight
    return int(new)


@compiled
def _add_prefixes(
    rows: Array, symbols: Ints, contexts: Array, weights: Doubles, seed: np.uint64
) -> int:
    used, word, key = 0, 0, seed
    for symbol in symbols:
        if key == seed:
            used += _add(rows, key ^ contexts[word], weights[word])
        key = extend(key, symbol)
        used += _add(rows, key ^ contexts[word], weights[word])
        if symbol == END:
            word, key = word + 1, seed
    return used


@compiled
def _add_ngrams(rows: Array, symbols: Ints, weight: int, seed: np.uint64) -> int:
    used = 0
    for at in range(ORDER - 1, len(symbols)):
        key = seed
        for depth in range(ORDER):
            ngram = extend(~key, symbols[at])
            before = rows[_find(rows, ngram)]["count"]
            used += _add(rows, ngram, weight) + _add(rows, key, weight)
            rows[_find(rows, key)]["kinds"] += int(before + weight > 0) - int(before > 0)
            if depth < ORDER - 1:
                key = extend(key, symbols[at - depth - 1])
    return used


@compiled
def _fill(rows: Array, live: Array) -> None:
    for k in range(len(live)):
        rows[_find(rows, live[k]["key"])] = live[k]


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


def character_of(code: int) -> str:
    """The way back from the symbol of a single code point."""
    return chr(code - _RESERVED)


def _code(character: str) -> int:
    """Above the reserved symbols, and above Unicode for a cluster of several code points."""
    if len(character) == 1:
        return _RESERVED + ord(character)
    return (1 << 32) + zlib.crc32(character.encode())
