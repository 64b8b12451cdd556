"""What counts as a character."""

import unicodedata

import regex

SPACE = " "
GAP = "\ufffd"
"""In a label, a stretch of ink that is not transcribed."""

_WORD_SIGNS = "&⁊§¶%"  # Unicode files these under punctuation, but they are read as words.
_GRAPHEME = regex.compile(r"\X")
INKLESS = regex.compile(
    r"(?!(?<=[\p{L}\p{M}\p{So}])[\u200c\u200d\u034f\u180e\p{Variation_Selector}])"
    r"\p{Default_Ignorable_Code_Point}"
)
_BRACKETED = regex.compile(r"(?<!\w)\[(?=[^][]*?\w)[^][]*+\](?!\w)")


def normalise(text: str) -> str:
    """NFC, with single spaces between words and none at the ends."""
    return SPACE.join(unicodedata.normalize("NFC", text).split())


def as_written(text: str) -> str:
    """What can be learned of a label.

    Characters with no ink go, unless they shape a letter. Words in square brackets may be an
    editor's, or have ink, and a gap suits both.
    """
    return normalise(_BRACKETED.sub(GAP, INKLESS.sub("", text)))


def graphemes(text: str) -> list[str]:
    """The characters of normalised text: grapheme clusters, with each space on its own."""
    characters: list[str] = []
    for word in text.split(SPACE):
        characters += [*_GRAPHEME.findall(word), SPACE]
    return characters[:-1]


def is_mark(character: str) -> bool:
    """Whether a character is punctuation."""
    return unicodedata.category(character[0])[0] == "P" and character not in _WORD_SIGNS


def uncased(text: str) -> str:
    return text.lower().replace("ſ", "s")


def bare(text: str) -> str:
    """Text as search compares it: with no case and no punctuation."""
    return normalise("".join(c for c in uncased(text) if not is_mark(c)))


def matches(query: str, text: str) -> bool:
    """Whether `text` holds the whole words of `query`, in any case and punctuation."""
    return bool(wanted := bare(query)) and f" {wanted} " in f" {bare(text)} "
