"""Word and character error rates."""

import unicodedata
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein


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
        self.character_errors += Levenshtein.distance(label, reading)

    @property
    def wer(self) -> float:
        return self.word_errors / self.words

    @property
    def cer(self) -> float:
        return self.character_errors / self.characters
