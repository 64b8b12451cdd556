"""Putting a line's corrections into the text that a person gave it, which keeps its marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import regex
from rapidfuzz.distance import Levenshtein

from copista.clients.formats.marks import LACUNA, fates, joined, untagged
from copista.clients.formats.model import Line, Word
from copista.learner.text import GAP

UNPAIRED = 0.75
"""The cost of a word that only one side has. Two words with nothing in common pair for 1."""


@dataclass(frozen=True)
class _Stretch:
    """A part of a line's text that is one word of its label, or none."""

    start: int
    text: str
    label: str

    def is_taught_as(self, word: str) -> bool:
        # Square brackets need not have ink, so a label may do without their gap.
        return word == self.label or ("[" in self.text and word == self.label.replace(GAP, ""))


def amended(line: Line, words: Sequence[Word]) -> Line:
    """`line` with the `checked` ones of `words` in their places. The others are only guesses."""
    parts: list[Word] = []
    places: dict[int, int] = {}
    pairs = _paired(list(_stretches(line)), words)
    # Where the hand could only guess at a word of the text, it may have missed the next.
    guessed = [bool(old and new and not new.checked and GAP not in old.label) for old, new in pairs]
    for index, (old, new) in enumerate(pairs):
        if new and new.checked and not (old and old.is_taught_as(new.text)):
            parts.append(Word(polygon=new.polygon, text=new.text.replace(GAP, LACUNA)))
        elif old and (new or old.is_taught_as("") or any(guessed[max(index - 1, 0) : index + 2])):
            start = sum(len(part.text) + 1 for part in parts)
            places.update((old.start + at, start + at) for at in range(len(old.text) + 1))
            parts.append(Word(polygon=new.polygon if new else (), text=old.text))
    if (text := " ".join(part.text for part in parts)) == line.text:
        return line
    if len(parts) == len(line.words):
        parts = [replace(p, polygon=w.polygon) for p, w in zip(parts, line.words, strict=True)]
    tags = (
        replace(tag, start=places[tag.start], end=places[tag.end])
        for tag in line.tags
        if tag.start in places and tag.end in places
    )
    kept = tuple(parts) if line.words else ()
    return replace(line, text=text, tags=tuple(tags), words=kept, confidence=None)


def marks_in(line: Line) -> dict[str, str]:
    """The words of a line that have editorial marks, each with what is taught for it."""
    return {each.text: each.label for each in _stretches(untagged(line)) if each.text != each.label}


def _stretches(line: Line) -> Iterator[_Stretch]:
    parts = fates(line.text, line.tags)
    spans: list[tuple[int, int]] = []
    for word in regex.finditer(r"x+", "".join(" " if part.isspace() else "x" for part in parts)):
        start, end = word.span()
        follows_gap = spans and "".join(parts[slice(*spans[-1])]).endswith(GAP)
        if follows_gap and "".join(parts[start:end])[:1] in (GAP, ""):
            start, _ = spans.pop()
        spans.append((start, end))
    return (_Stretch(start, line.text[start:end], joined(parts[start:end])) for start, end in spans)


def _paired(old: list[_Stretch], new: Sequence[Word]) -> list[tuple[_Stretch | None, Word | None]]:
    """The alignment of the two, word by word, that changes least."""
    best = {(0, 0): (0.0, 0, 0)}
    for i, j in product(range(len(old) + 1), range(len(new) + 1)):
        steps = [(_unlikeness(old[i - 1], new[j - 1]), i - 1, j - 1)] if i and j else []
        steps += [(UNPAIRED * bool(old[i - 1].label), i - 1, j)] if i else []
        steps += [(UNPAIRED, i, j - 1)] if j else []
        if steps:
            best[i, j] = min((best[a, b][0] + cost, a, b) for cost, a, b in steps)
    pairs, (i, j) = [], (len(old), len(new))
    while i or j:
        _, a, b = best[i, j]
        pairs.append((old[a] if a < i else None, new[b] if b < j else None))
        i, j = a, b
    return pairs[::-1]


def _unlikeness(old: _Stretch, new: Word) -> float:
    if old.is_taught_as(new.text) or (GAP in old.label and not new.checked):
        return 0
    return min(Levenshtein.normalized_distance(text, new.text) for text in (old.label, old.text))
