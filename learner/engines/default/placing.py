"""Where characters and words lie in a strip, from the frames at which they were read."""

import math
from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Bytes, Doubles, Ints, compiled
from copista.learner.imaging.measuring import Strip
from copista.learner.results import ALTERNATIVES, Alternative, Character, Transcription, Word
from copista.learner.text import SPACE

OFFSET = 0.5
"""Frames from where a character is first read to its middle."""
STRAYING = 60.0
"""The ink, in grey levels of one column, that a cut would cross rather than stray by a column."""


def borders(strip: Strip, spikes: Ints, texts: Sequence[str]) -> Doubles:
    """Where each character begins, and the last ends, in frames. A space is given no width."""
    inked = np.array([text != SPACE for text in texts])
    cuts = _cuts(strip.pixels, (spikes[inked] + OFFSET) * strip.frame) / strip.frame
    places: Doubles = cuts[np.append(np.cumsum(inked) - inked, -1)]
    return places


def characters_of(
    strip: Strip, texts: Sequence[str], chances: Sequence[float], places: Doubles
) -> tuple[Character, ...]:
    boxes = map(strip.box, places.tolist(), places[1:].tolist())
    return tuple(map(Character, texts, chances, boxes))


def line_of(
    strip: Strip, readings: Sequence[Transcription], places: Sequence[float]
) -> Transcription:
    """Join the `readings` of a strip's words, each of which lies between two `places`."""
    words: list[Word] = []
    characters: list[Character] = []
    for reading, left, right in zip(readings, places, places[1:], strict=False):
        if words:
            characters.append(Character(SPACE, reading.confidence, strip.box(left, left)))
        characters += reading.characters
        found = reading.alternatives, reading.characters, strip.outline(left, right)
        words.append(Word(reading.text, reading.confidence, strip.box(left, right), *found))
    alternatives = _alternatives(words)
    text, confidence = alternatives[0].text, alternatives[0].confidence
    return Transcription(text, confidence, alternatives, tuple(characters), tuple(words))


@compiled
def _cuts(pixels: Bytes, middles: Doubles) -> Doubles:
    """The emptiest column near half way between each two `middles`, and the strip's two ends."""
    cuts = np.zeros(len(middles) + 1)
    cuts[-1] = pixels.shape[1]
    for k in range(1, len(middles)):
        left, right, least = middles[k - 1], middles[k], np.inf
        for x in range(int(left) + 1, min(int(right) + 1, pixels.shape[1])):
            cost = STRAYING * abs(x + 0.5 - (left + right) / 2)
            for y in range(len(pixels)):
                cost += pixels[y, x]
            if cost < least:
                cuts[k], least = x + 0.5, cost
    return cuts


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
