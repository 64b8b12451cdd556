"""What synthetic lines say: running text, and loose words among numbers, capitals and signs."""

from collections import Counter
from itertools import accumulate
from pathlib import Path
from random import Random

from pretraining.texts import paragraphs

LANGUAGES = {"en": 0.52, "es": 0.2, "de": 0.07, "nl": 0.06, "fr": 0.05, "it": 0.05, "pt": 0.05}
"""Each language's share. Those that the pages lack get the most."""
SAMPLE = 3_000_000
"""Characters that are kept of each language's text."""
VOCABULARY, FLATTENING = 30_000, 0.8
"""Loose words are the commonest so many. A word's chance is its count to this power, so that rarer
spellings turn up."""
STYLES = {"plain": 75, "capitalised": 20, "upper": 1, "number": 3, "year": 1}
"""How many of a hundred loose words are of each style."""
FRAMED = 0.03
"""The share of loose words that get one of `_FRAMES`, and not one of `_ENDINGS`."""

_ENDINGS = {",": 9, ".": 7, ";": 1.2, ":": 1, "-": 1.5, "?": 0.3, "!": 0.3, "'s": 0.6, "": 79}
_FRAMES = ("({})", '"{}"', "¿{}?", "¡{}!", "{} -", "{} &", "&c. {}", "{}/", "{} =", "* {}")
_NUMBERS = ("{}", "{}", "{}", "{}th", "{}d", "£{}", "${}", "{}%", "No. {}", "{}°")


class Words:
    """Words in NFC. A sample of each language's text is kept in `work`, as it is slow to gather."""

    def __init__(self, work: Path) -> None:
        self._texts = {language: _sample(work, language).split() for language in LANGUAGES}
        self._vocabularies = {language: _vocabulary(text) for language, text in self._texts.items()}

    def running(self, count: int, rng: Random) -> list[str]:
        """Words that follow one another in a text."""
        text = self._texts[drawn(LANGUAGES, rng)]
        first = rng.randrange(max(len(text) - count, 1))
        return text[first : first + count]

    def loose(self, language: str, rng: Random) -> str:
        """A word on its own, with the rarer characters that running text has too few of."""
        words, reached = self._vocabularies[language]
        (word,) = rng.choices(words, cum_weights=reached)
        match drawn(STYLES, rng):
            case "capitalised":
                word = word.capitalize()
            case "upper":
                word = word.upper()
            case "number":
                word = rng.choice(_NUMBERS).format(int(10 ** rng.uniform(0, 3.5)))
            case "year":
                word = rng.choice(_NUMBERS).format(rng.randrange(1400, 2030))
        if rng.random() < FRAMED:
            return rng.choice(_FRAMES).format(word)
        return word + drawn(_ENDINGS, rng)


def drawn(shares: dict[str, float], rng: Random) -> str:
    """One of the keys, each as likely as its share."""
    return rng.choices(list(shares), list(shares.values()))[0]


def _sample(work: Path, language: str) -> str:
    path = work / "texts" / f"{language}.txt"
    if not path.exists():
        found = list(paragraphs(work / "clones", language))
        Random(0).shuffle(found)
        path.parent.mkdir(exist_ok=True)
        path.with_suffix(".part").write_text("\n".join(found)[:SAMPLE], encoding="utf-8")
        path.with_suffix(".part").replace(path)
    return path.read_text(encoding="utf-8")


def _vocabulary(text: list[str]) -> tuple[list[str], list[float]]:
    """The commonest words, and the running sum of their chances."""
    common = Counter(word.lower() for word in text if word.isalpha()).most_common(VOCABULARY)
    return [word for word, _ in common], list(accumulate(count**FLATTENING for _, count in common))
