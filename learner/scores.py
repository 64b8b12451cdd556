"""Word and character error rates, counted and estimated."""

import unicodedata
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

ERRORS, CLUSTERING = 0.85, 2.5
"""Fitted on training pages. Errors come together, so a doubtful word has more than its share."""


@dataclass
class Scores:
    """Edit distances over the labels' lengths, after NFC. Case and punctuation count.

    >>> scores = Scores()
    >>> scores.add("the fleet", "the fleat")
    >>> scores.wer, round(scores.cer, 2)
    (0.5, 0.11)
    """

    words: int = 0
    word_errors: int = 0
    characters: int = 0
    character_errors: int = 0

    def add(self, label: str, reading: str) -> None:
        label, reading = (unicodedata.normalize("NFC", text) for text in (label, reading))
        words = label.split()
        self.words += len(words)
        # A word image is right or wrong, however many words were read into it.
        self.word_errors += (
            Levenshtein.distance(words, reading.split()) if len(words) > 1 else label != reading
        )
        self.characters += len(label)
        self.character_errors += len(character_edits(label, reading))

    @property
    def wer(self) -> float:
        return self.word_errors / self.words

    @property
    def cer(self) -> float:
        return self.character_errors / self.characters


def character_edits(label: str, reading: str) -> list[int]:
    """Where in a label each of a reading's fewest edits falls. Every CER counts these."""
    return [edit.src_pos for edit in Levenshtein.editops(label, reading)]


def expected_errors(word: str, confidence: float) -> float:
    """How many characters of a word are wrong, given the chance that it is all right.

    Each of its characters, and the space after it, is taken to be as likely wrong as any other.
    """
    length = len(word) + 1
    chance = 1 - float(confidence ** (1 / length))
    return length * min(chance * (ERRORS + CLUSTERING * chance), 1)
