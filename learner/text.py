"""What counts as a character."""

import unicodedata

import regex

SPACE = " "
GAP = "\ufffd"
"""In a label, a stretch of ink that is not transcribed."""

_GRAPHEME = regex.compile(r"\X")


def normalise(text: str) -> str:
    """NFC, with single spaces between words and none at the ends."""
    return SPACE.join(unicodedata.normalize("NFC", text).split())


def graphemes(text: str) -> list[str]:
    """The characters of normalised text: grapheme clusters, with each space on its own."""
    characters: list[str] = []
    for word in text.split(SPACE):
        characters += [*_GRAPHEME.findall(word), SPACE]
    return characters[:-1]
