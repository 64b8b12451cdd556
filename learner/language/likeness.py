"""How much a text is like each shipped language."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex

from copista.learner.language.codes import SHIPPED
from copista.learner.language.general import folded, letter_number, letter_shares, load_words

LETTERS = 20
"""A word that is of no language has each letter, and its end, with a chance of one in so many."""
RAREST = 0.02
"""Of the usual letter's chance, what a letter has that a language lacks."""
DECISIVE = 20
"""Nats by which one language rules out another."""
TELLING = 300
"""Characters of a hand's words after which they alone choose for an image with no page."""
GAINS, FITS = (0.1, 0.3, 1.0, 1.45), (0, 0.2, 0.3, 1)
"""How far a language counts at each gain, in nats a character. A text in modern spelling gains
about 1.4, and a medieval one under half of that."""
USUAL_GAIN, USUAL_CHARACTERS = 1.5, 10
"""A few words say little, so they are pooled with this many characters that gain so much."""

_WORD = regex.compile(r"(?<![\w\ufffd])\p{L}[\p{L}\p{M}]*(?:'[\p{L}\p{M}]+)*(?![\w\ufffd])")
_MILLINATS = 1_000


@dataclass(frozen=True)
class Likeness:
    """Sums over words, in whole numbers, so that taking a text back restores them exactly."""

    gains: tuple[int, ...] = (0,) * len(SHIPPED)
    """For each language, the log of how much likelier the words are if half of them are its own."""
    characters: int = 0

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        if not (words := [folded(word) for text in texts for word in _WORD.findall(text)]):
            return cls()
        lengths = np.array([len(word) + 1 for word in words])
        chances = np.array([load_words(code).chances(words) for code in SHIPPED])
        gains = np.log(0.5 + 0.5 * chances * float(LETTERS) ** np.minimum(lengths, 100))
        sums = np.rint(_MILLINATS * gains).astype(int).sum(axis=1)
        return cls(tuple(sums.tolist()), int(lengths.sum()))

    @classmethod
    def of_letters(cls, counts: Mapping[str, int]) -> Self:
        """Of lone characters. They rule languages out if they are as frequent as in some text.

        A set with as many of each letter is less like any language than like random letters.
        """
        gains = np.zeros(len(SHIPPED))
        for k, code in enumerate(SHIPPED if counts else ()):
            shares = letter_shares(code)
            for letter in sorted(filter(str.isalpha, counts)):
                share = shares[number] if (number := letter_number(letter)) < len(shares) else 0
                gains[k] += counts[letter] * np.log(LETTERS * share + RAREST)
        if gains.max() < DECISIVE:
            return cls()
        shortfalls = np.maximum(gains - gains.max(), -2 * DECISIVE)
        return cls(tuple(np.rint(_MILLINATS * shortfalls).astype(int).tolist()))

    def plus(self, other: "Likeness", sign: int = 1) -> "Likeness":
        gains = (own + sign * gain for own, gain in zip(self.gains, other.gains, strict=True))
        return Likeness(tuple(gains), self.characters + sign * other.characters)

    @property
    def candidates(self) -> list[str]:
        """The languages that the text may be in, the likeliest first."""
        ranked = sorted(SHIPPED, key=self.gain, reverse=True)
        return [code for code in ranked if self.gain(code) > self.gain(ranked[0]) - DECISIVE]

    def gain(self, code: str) -> float:
        return self.gains[list(SHIPPED).index(code)] / _MILLINATS

    def fit(self, code: str, allowance: float = 0) -> float:
        """How far a language should count in reading such a text, from 0 to 1.

        The `allowance` is added to the gain for each character.
        """
        characters = max(self.characters, 0) + USUAL_CHARACTERS
        gain = (self.gain(code) + USUAL_GAIN * USUAL_CHARACTERS) / characters
        return round(float(np.interp(gain + allowance, GAINS, FITS)), 2)
