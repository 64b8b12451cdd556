"""A line's transcription, from those of its words."""

import math
from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Ints
from copista.learner.imaging.strip import Strip
from copista.learner.results import ALTERNATIVES, Alternative, Character, Transcription, Word
from copista.learner.text import SPACE


def line_of(strip: Strip, readings: Sequence[Transcription], spaces: Ints) -> Transcription:
    """Join the `readings` of a strip's words, between which lie the edges `spaces` (n - 1, 2)."""
    borders = [0.0, *spaces.mean(axis=1).tolist(), strip.frames]
    words, characters = [], list(readings[0].characters)
    for reading, left, right in zip(readings, borders, borders[1:], strict=False):
        boxes = np.array([character.box for character in reading.characters])
        (x0, y0), (x1, y1) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
        found = reading.alternatives, reading.characters, strip.outline(left, right)
        words.append(Word(reading.text, reading.confidence, (x0, y0, x1, y1), *found))
    for word, (first, last) in zip(words[1:], spaces.tolist(), strict=True):
        characters += [Character(SPACE, word.confidence, strip.box(first, last)), *word.characters]
    alternatives = _alternatives(words)
    text, confidence = alternatives[0].text, alternatives[0].confidence
    return Transcription(text, confidence, alternatives, tuple(characters), tuple(words))


def _alternatives(words: Sequence[Word]) -> tuple[Alternative, ...]:
    """The line as read, and then with one word read otherwise."""
    texts, chances = [word.text for word in words], [word.confidence for word in words]
    others = [
        Alternative(
            SPACE.join([*texts[:k], other.text, *texts[k + 1 :]]),
            math.prod([*chances[:k], other.confidence, *chances[k + 1 :]]),
        )
        for k, word in enumerate(words)
        for other in word.alternatives[1:]
    ]
    others.sort(key=lambda other: -other.confidence)
    return Alternative(SPACE.join(texts), math.prod(chances)), *others[: ALTERNATIVES - 1]
