"""What counts as a character, and which characters of a label have ink."""

import unicodedata
from collections.abc import Iterable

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
_CODES = regex.compile(r"\x1b\[[0-9;]*+m|[^\P{Cc}\s]")
"""Control codes, and a terminal's colours."""

UNREADABLE = r"illeg\w*|unclear|gap|lacuna|torn|blot|deleted|struck|ilegible|illisible|unleserlich"
# Editorial marks. Each match becomes the replacement, and the first to claim a character has it.
_MARKS = [
    (regex.compile(pattern, regex.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"⟦[^⟦⟧]*+⟧|\[\[[^][]*+\]\]|⸌[^⸌⸍]*+⸍", GAP),
        (r"<(del|unclear)>[^<]*+</\1>|<gap\b[^<>]*+>", GAP),
        (r"(?<!\S)[^\s[(]*+(?:\[\?+\]|\(\?+\))", GAP),
        (rf"\[(?=[^][]*?(?:\?|…|\. ?\.|--|\b(?:{UNREADABLE})\b))[^][]*+\]", GAP),
        (r"\[[\s.*_–—-]*+\]|[(⟨<](?:\.{3}|…)[)⟩>]", GAP),
        (r"\[(?:sic)?!?\]", ""),
        # Whole words in square brackets may be the editor's, or have ink. A gap suits both.
        (r"(?<!\w)\[(?=[^][]*?\w)[^][]*+\](?!\w)|\[(?=[^][]*?\s)[^][]*+\]", GAP),
        (r"\[[^][]*+\]|⟨[^⟨⟩]*+⟩|\u2329[^\u2329\u232a]*+\u232a", ""),
        (r"</?\p{L}[\p{L} ]*+>|\{(?=[^{}]*+\})|\}(?<=\{[^{}]*\})", ""),
    )
]
# A mark that opens or closes on another line.
_OPENS = regex.compile(r"[⟦\[⟨].*")
_CLOSES = regex.compile(r"^.*[⟧\]⟩]", regex.MULTILINE)


def normalise(text: str) -> str:
    """NFC, with single spaces between words and none at the ends."""
    return SPACE.join(unicodedata.normalize("NFC", text).split())


def as_written(label: str) -> str:
    """What a hand learns of a label: its text without editorial marks or inkless characters.

    A mark becomes a gap if it may stand for ink, and goes if it cannot.

    >>> as_written("c[ue]ondios ⟦acaesae⟧ mas").replace(GAP, "_")
    'condios _ mas'
    """
    return joined(ink_of_each(label)) if len(label) > 1 else visible(label)


def says_something(text: str) -> bool:
    """Whether a text holds more than gaps."""
    return bool(text.replace(GAP, "").strip())


def joined(characters: Iterable[str]) -> str:
    """Characters as plain text, with one gap for each run of them."""
    return regex.sub(rf"{GAP}(?:\s*+{GAP}|\p{{M}})*+", GAP, inked("".join(characters)))


def inked(text: str) -> str:
    """A line's text as its ink has it, where a soft hyphen shows at the end."""
    return normalise(visible(regex.sub(r"\xad\s*$", "-", text)))


def visible(text: str) -> str:
    """Without the characters that have no ink."""
    return INKLESS.sub("", _CODES.sub("", text))


def ink_of_each(text: str) -> list[str]:
    """What each character of a text with editorial marks becomes: itself, a gap or nothing."""
    result, unclaimed = list(text), text

    def claim(pattern: regex.Pattern[str], replacement: str) -> str:
        def blank(match: regex.Match[str]) -> str:
            for index in range(*match.span()):
                if unclaimed[index] != "\0" or replacement:
                    result[index] = replacement
            return "\0" * len(match[0])

        return pattern.sub(blank, unclaimed)

    for pattern, replacement in _MARKS:
        unclaimed = claim(pattern, replacement)
    claim(_OPENS, GAP)
    claim(_CLOSES, GAP)
    return result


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
