"""A language at large: its words, word pairs and character n-grams.

The words are sorted, so those that start with a prefix form a range, and the chance of the prefix
is a difference of two running totals. Such a model needs no index, and is ready once it is read.

`beam.py` compiles these kernels into its own: touch that file after changing one here.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import regex

from copista.learner.arrays import Array, Doubles, Ints, State, compiled, inner
from copista.learner.direction import reordered
from copista.learner.language.codes import FOLDER, SHIPPED, language_code
from copista.learner.language.counts import (
    END,
    LETTERS,
    TAIL,
    Counts,
    Spelling,
    character_of,
    symbol,
)
from copista.learner.text import graphemes

MOST_WORDS = 65_000
"""Of one language. A word's number takes 16 bits."""
MOST_NGRAMS = 85_000
"""Rows of counts that the character model keeps, the commonest first."""
LEAST_BACKOFF = 0.01
"""The chances of a word's pairs are rounded, and so may add up to more than 1."""
NO_WORD = -1
"""The number of a word that the language lacks."""

_V, _J = symbol("v").folded, symbol("j").folded
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")


class Language(NamedTuple):
    """P(word | previous) = the pair's own chance + the previous word's backoff × P(word)."""

    letters: Array
    """The folded symbols of all the words, in 16 bits, with `END` after each word."""
    starts: Array
    """Where each word starts in `letters`."""
    totals: Doubles
    """Shape (words + 1, 2): the chance of all earlier words, and of those with a capital."""
    pair_starts: Array
    """Where the pairs that begin with each word start, and where the last ends."""
    followers: Array
    """The second word of each pair, in order."""
    pair_totals: Doubles
    """The sum of the chances of all earlier pairs."""
    ngrams: Array
    """The rows of `Counts` for `LETTERS` and `TAIL`."""

    def chances(self, words: Sequence[Sequence[int]]) -> Doubles:
        """The chance of each word, given as its folded symbols."""
        symbols = np.array([s for word in words for s in (*word, END)], np.int64)
        return _chances(self, symbols, len(words))


NO_LANGUAGE = Language(
    letters=np.zeros(0, np.uint16),
    starts=np.zeros(1, np.int32),
    totals=np.zeros((1, 2)),
    pair_starts=np.zeros(1, np.int32),
    followers=np.zeros(0, np.uint16),
    pair_totals=np.zeros(1),
    ngrams=Counts().rows,
)


def packed(
    words: Mapping[str, tuple[float, float]],
    pairs: Mapping[tuple[str, str], float],
    spellings: Mapping[str, int],
    tails: Mapping[str, int],
) -> State:
    """The arrays of a language's file.

    `words` gives each lower-case word its frequency, and the share of its uses that have a capital.
    `pairs` holds the discounted P(second | first). The character model learns from `spellings`,
    and from `tails`, the punctuation after words, each with its count.
    """
    symbols = {word: [_short(s) for s in folded(word)] + [END] for word in words}
    order = sorted(words, key=symbols.__getitem__)
    numbers = {word: number for number, word in enumerate(order)}
    frequencies, capitals = np.reshape([words[word] for word in order], (-1, 2)).T
    rows = sorted((numbers[first], numbers[second], p) for (first, second), p in pairs.items())
    firsts, followers, chances = np.reshape(rows, (-1, 3)).T
    counts = Counts()
    for seed, texts in ((LETTERS, spellings), (TAIL, tails)):
        for text, count in texts.items():
            counts.add_ngrams(_spelling(text).exact, count, seed)
    ngrams = counts.commonest(MOST_NGRAMS)
    return {
        "letters": np.array([s for word in order for s in symbols[word]], np.uint16),
        "log_chances": np.log(frequencies).astype(np.float16),
        "capitals": capitals.round(2).astype(np.float16),
        "pair_counts": np.bincount(firsts.astype(int), minlength=len(order)).astype(np.uint16),
        "followers": followers.astype(np.uint16),
        "pair_log_chances": (np.rint(8 * np.log(chances)) / 8).astype(np.float16),
        "ngram_keys": ngrams["key"],
        "ngram_counts": np.stack([ngrams["count"], ngrams["kinds"]]),
    }


@lru_cache(maxsize=len(SHIPPED) + 4)
def load_language(code: str) -> Language:
    """A shipped language, or else one that is made from wordfreq's list."""
    if code in SHIPPED:
        with np.load(FOLDER / f"{code}.npz") as arrays:
            return _completed(load_words(code), arrays)
    arrays = _from_wordfreq(language_code(code))
    return _completed(_words(arrays), arrays)


@cache
def load_words(code: str) -> Language:
    """A shipped language's single words, which are quick to load and tell it from the others."""
    with np.load(FOLDER / f"{code}.npz") as arrays:
        return _words(arrays)


def drawn_words(code: str, count: int, rng: np.random.Generator) -> list[str]:
    """Words of a shipped language in lower case, as often as it has them.

    The model does not tell u from v or i from j, so each is now and then given as the other.
    """
    words, drawn = load_words(code), []
    for k in np.searchsorted(words.totals[1:-1, 0], rng.random(count)):
        symbols = words.letters[words.starts[k] : words.starts[k + 1] - 1]
        swapped = (symbols == _V - 1) * (rng.random() < 0.25)
        swapped |= (symbols == _J - 1) * (rng.random() < 0.03)
        drawn.append("".join(map(character_of, (symbols + swapped).tolist())))
    return drawn


@cache
def letter_shares(code: str) -> Doubles:
    """How often a shipped language has each letter, by the number that `letter_number` gives it."""
    words = load_words(code)
    weights = np.repeat(np.diff(words.totals[:, 0]), np.diff(words.starts))
    counts = np.bincount(words.letters, weights * (words.letters != END))
    shares: Doubles = counts / counts.sum()
    return shares


def letter_number(letter: str) -> int:
    return _short(symbol(letter).folded)


def _words(arrays: Mapping[str, Array]) -> Language:
    letters, chances = arrays["letters"], np.exp(arrays["log_chances"].astype(float))
    totals = np.column_stack([chances, chances * arrays["capitals"]]).cumsum(axis=0)
    starts = np.append(0, np.flatnonzero(letters == END) + 1).astype(np.int32)
    totals = np.vstack([[0, 0], totals / totals[-1, 0]])
    return NO_LANGUAGE._replace(letters=letters, starts=starts, totals=totals)


def _completed(words: Language, arrays: Mapping[str, Array]) -> Language:
    chances = np.exp(arrays["pair_log_chances"].astype(np.float32))
    return words._replace(
        pair_starts=np.append(0, arrays["pair_counts"].cumsum()).astype(np.int32),
        followers=arrays["followers"],
        pair_totals=np.append(0, chances.cumsum(dtype=float)),
        ngrams=Counts.of(arrays["ngram_keys"], *arrays["ngram_counts"]).rows,
    )


@inner
def narrowed(language: Language, first: int, last: int, depth: int, symbol: int) -> tuple[int, int]:
    """Of the words from `first` to `last`, which agree up to `depth`, those that go on so."""
    short = _short(symbol)
    first = _bisect(language, first, last, depth, short)
    return first, _bisect(language, first, last, depth, short + 1)


@inner
def _short(symbol: int) -> int:
    """A symbol in 16 bits. The few that need more may share a number, though never `END`'s.

    Scribes long wrote u for v and i for j, and the reverse, so the ink alone chooses between them.
    """
    if symbol in (_V, _J):
        return symbol - 1
    return symbol if symbol < 0x10000 else 0x8000 | (symbol & 0x7FFF)


@inner
def _bisect(language: Language, low: int, high: int, depth: int, symbol: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if language.letters[language.starts[middle] + depth] < symbol:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def _pair_from(language: Language, low: int, high: int, word: int) -> int:
    """The first pair in a range whose second word is `word` or a later one."""
    while low < high:
        middle = (low + high) // 2
        if language.followers[middle] < word:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def mass(language: Language, first: int, last: int, previous: int) -> tuple[float, float]:
    """The chance of a word in that range after the word `previous`, and their share of capitals."""
    if first == last:
        return 0.0, 0.0
    chance = language.totals[last, 0] - language.totals[first, 0]
    capitals = (language.totals[last, 1] - language.totals[first, 1]) / chance
    if previous != NO_WORD:
        start, stop = language.pair_starts[previous], language.pair_starts[previous + 1]
        totals, low = language.pair_totals, _pair_from(language, start, stop, first)
        high = _pair_from(language, low, stop, last)
        backoff = max(1 - (totals[stop] - totals[start]), LEAST_BACKOFF)
        chance = totals[high] - totals[low] + backoff * chance
    return chance, capitals


@compiled
def _chances(language: Language, symbols: Ints, words: int) -> Doubles:
    chances = np.empty(words)
    word, first, last, depth = 0, 0, len(language.starts) - 1, 0
    for each in symbols:
        first, last = narrowed(language, first, last, depth, each)
        depth += 1
        if each == END:
            chances[word] = language.totals[last, 0] - language.totals[first, 0]
            word, first, last, depth = word + 1, 0, len(language.starts) - 1, 0
    return chances


def folded(word: str) -> list[int]:
    return _spelling(word).folded


def _spelling(word: str) -> Spelling:
    # Splitting a whole language into characters takes a second, and few words need it.
    return Spelling.of(word if word.isalpha() or not word else graphemes(word))


def _from_wordfreq(code: str) -> State:
    """It has single words alone, so the rest is a rough guess that suits any language."""
    import wordfreq  # An extra, which `language_code` has found.

    frequencies = wordfreq.get_frequency_dict(code)
    listed = filter(_WORD.fullmatch, wordfreq.top_n_list(code, MOST_WORDS))
    # wordfreq folds case, which turns a final ς into a plain sigma.
    words = {reordered(regex.sub("σ$", "ς", word)): frequencies[word] for word in listed}
    common = list(words)[: MOST_WORDS // 8]
    spellings = dict.fromkeys([*common, *map(str.capitalize, common[::5])], 1)
    tails = {"": 850, ",": 80, ".": 50, ";": 10, ":": 5}
    return packed({word: (f, 0.15) for word, f in words.items()}, {}, spellings, tails)
