"""`python -m pretraining.languages WORK`: build the shipped language models from `texts.tsv`."""

import argparse
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path

import numpy as np
import regex

from copista.learner.arrays import State
from copista.learner.language.codes import FOLDER, SHIPPED
from copista.learner.language.general import MOST_WORDS, packed
from pretraining import texts

BALANCE = 0.3
"""A source counts as its size to this power, so that novels do not drown a volume of letters."""
MOST_PAIRS = 400_000
DISCOUNT = 0.8
"""Taken from the count of each pair in each source, and left for the pairs that were not seen."""
FEWEST_USES = 2
SPELLINGS = 150_000
"""How many different words the character model learns from, each once."""
NUMBERS = [*range(100), *range(100, 1_000, 3), *range(1_400, 2_000)]
"""It learns these too, since records have far more numbers than books do."""
NUMBER_USES = 3
TAILS = 20_000
"""The counts of the punctuation after words add up to this."""

_TOKEN = regex.compile(r"[^\p{Latin}&\d]*(&|\p{Latin}+(?:['-]\p{Latin}+)*)(\p{P}*)")


@dataclass
class Source:
    """What one row of `texts.tsv` holds. Words and pairs are in lower case."""

    words: Counter[str] = field(default_factory=Counter)
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    tails: Counter[str] = field(default_factory=Counter)

    def add(self, paragraph: str) -> None:
        """Punctuation parts a pair."""
        previous = None
        for token in paragraph.split():
            if not (match := _TOKEN.fullmatch(token)):
                previous = None
                continue
            written, tail = match.groups()
            word = written.lower()
            self.words[word] += 1
            self.written[token[: match.end(1)]] += 1
            self.tails[tail] += 1
            if previous:
                self.pairs[previous, word] += 1
            previous = None if tail else word

    @property
    def weight(self) -> float:
        """Of each of its counts."""
        return self.words.total() ** (BALANCE - 1)


def counted(paragraphs: Iterable[str]) -> Source:
    source = Source()
    for paragraph in paragraphs:
        source.add(paragraph)
    return source


def build(sources: Sequence[Source]) -> State:
    weights = [source.weight for source in sources]
    words, written, tails = (
        _sum([getattr(source, name) for source in sources], weights)
        for name in ("words", "written", "tails")
    )
    uses = sum((source.words for source in sources), Counter[str]())
    common = nlargest(MOST_WORDS, (word for word in words if uses[word] >= FEWEST_USES), words.get)
    capitals = Counter[str]()
    for form, count in written.items():
        capitals[form.lower()] += count * form[0].isupper()
    total = words.total()
    chances = {word: words[word] / total for word in common}
    spellings = dict.fromkeys(nlargest(SPELLINGS, written, written.get), 1)
    return packed(
        {word: (chance, capitals[word] / words[word]) for word, chance in chances.items()},
        _pairs(sources, weights, chances),
        spellings | dict.fromkeys(map(str, NUMBERS), NUMBER_USES),
        +Counter({tail: round(TAILS * count / total) for tail, count in tails.items()}),
    )


def _sum(counters: Sequence[Counter[str]], weights: Sequence[float]) -> Counter[str]:
    total = Counter[str]()
    for counter, weight in zip(counters, weights, strict=True):
        total.update({key: weight * count for key, count in counter.items()})
    return total


def _pairs(
    sources: Sequence[Source], weights: Sequence[float], chances: dict[str, float]
) -> dict[tuple[str, str], float]:
    """P(second | first), discounted, for the pairs that add most to the words' own chances."""
    firsts, pairs = Counter[str](), Counter[tuple[str, str]]()
    for source, weight in zip(sources, weights, strict=True):
        for (first, second), count in source.pairs.items():
            firsts[first] += weight * count
            if first in chances and second in chances:
                pairs[first, second] += weight * (count - DISCOUNT)

    def gain(pair: tuple[str, str]) -> float:
        return pairs[pair] * math.log1p(pairs[pair] / firsts[pair[0]] / chances[pair[1]])

    return {pair: pairs[pair] / firsts[pair[0]] for pair in nlargest(MOST_PAIRS, pairs, gain)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pretraining.languages", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the clones")
    parser.add_argument("codes", nargs="*", default=list(SHIPPED), help="by default, all")
    options = parser.parse_args()
    for code in options.codes:
        works = (texts.works(options.work / "clones", source) for source in texts.sources(code))
        sources = [counted(paragraph for work in each for paragraph in work) for each in works]
        np.savez_compressed(FOLDER / f"{code}.npz", **build(sources))


if __name__ == "__main__":
    main()
