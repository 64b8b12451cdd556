"""The words that a hand expects: its own, a text's and a lexicon's."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Self

import numpy as np
import regex

from copista.learner.arrays import State
from copista.learner.direction import reordered
from copista.learner.language.counts import EXACT, FOLDED, LETTERS, TAIL, Counts, Spelling, context
from copista.learner.text import GAP, graphemes, normalise

REPEATS = 2
"""Uses of one word that the character model counts. Its job is the words not yet seen."""

_UNKNOWN_WORD = regex.compile(rf"\S*{GAP}\S*")


class Vocabulary:
    """Counts of the words, word pairs and character n-grams of some running text."""

    def __init__(self) -> None:
        self.counts = Counts()
        self.words: Counter[str] = Counter()
        self.tokens = 0

    @property
    def novelty(self) -> float:
        """The chance that the next word is a new one (Witten and Bell)."""
        return (len(self.words) + 1) / (len(self.words) + self.tokens + 1)

    def add(self, *texts: str, sign: int = 1) -> None:
        """Count normalised texts, or take them back with a `sign` of -1."""
        runs = [run.split() for text in texts for run in _UNKNOWN_WORD.split(text)]
        uses = Counter(word for run in runs for word in run)
        spellings = {word: Spelling.of(graphemes(word)) for word in uses}
        for word, spelling in spellings.items():
            before = self.words.pop(word, 0)
            if after := before + sign * uses[word]:
                self.words[word] = after
            if repeats := min(after, REPEATS) - min(before, REPEATS):
                self.counts.add_ngrams(spelling.exact, repeats, LETTERS)
            self.counts.add_ngrams(spelling.tail, after - before, TAIL)
        self.tokens += sign * uses.total()
        _add_spellings(self.counts, list(spellings.values()), [sign * n for n in uses.values()])
        pairs = Counter(pair for run in runs for pair in pairwise(run))
        contexts = {word: context(np.array(s.folded, np.int64)) for word, s in spellings.items()}
        self.counts.add_pairs(
            [contexts[first] for first, _ in pairs],
            [spellings[second].folded for _, second in pairs],
            [sign * n for n in pairs.values()],
            FOLDED,
        )

    def state(self) -> State:
        """Its words are sorted, so that it does not tell the order in which they came."""
        words, rows = sorted(self.words), self.counts.rows
        uses = np.array([self.words[word] for word in words], np.int64)
        spelt = np.frombuffer(" ".join(words).encode(), np.uint8)
        return {"words": spelt, "uses": uses, "rows": np.sort(rows[rows["count"] != 0])}

    @classmethod
    def restore(cls, state: State) -> Self:
        vocabulary, rows = cls(), state["rows"]
        words = state["words"].tobytes().decode().split()
        vocabulary.words = Counter(dict(zip(words, state["uses"].tolist(), strict=True)))
        vocabulary.tokens = vocabulary.words.total()
        vocabulary.counts = Counts.of(rows["key"], rows["count"], rows["kinds"])
        return vocabulary


class Lexicon:
    """A user's list of words, all equally likely."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = sorted({normalise(word) for word in words} - {""})
        self.written = list(map(reordered, self.words))
        """The same, in the order of their ink."""
        split = list(map(graphemes, self.written))
        self.characters = {character for word in split for character in word}
        self.counts = Counts()
        _add_spellings(self.counts, [Spelling.of(word) for word in split], [1] * len(split))


def _add_spellings(counts: Counts, spellings: list[Spelling], weights: list[int]) -> None:
    counts.add_words([spelling.exact for spelling in spellings], weights, EXACT)
    counts.add_words([spelling.folded for spelling in spellings], weights, FOLDED)
