"""Editorial marks, which say something about the ink but are not on the page."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import regex

GAP = "\ufffd"
"""Stands in a label for ink that is not transcribed."""

_UNREAD = r"illeg\w*|unclear|gap|lacuna|torn|blot|deleted|struck|ilegible|illisible|unleserlich"
# Each pattern's matches become the replacement. The first to claim a character has it.
_MARKS = [
    (regex.compile(pattern, regex.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"⟦[^⟦⟧]*+⟧|\[\[[^][]*+\]\]|⸌[^⸌⸍]*+⸍", GAP),
        (r"<(del|unclear)>[^<]*+</\1>|<gap\b[^<>]*+>", GAP),
        (r"(?<!\S)[^\s[(]*+(?:\[\?+\]|\(\?+\))", GAP),
        (rf"\[(?=[^][]*?(?:\?|…|\. ?\.|--|\b(?:{_UNREAD})\b))[^][]*+\]", GAP),
        (r"\[[\s.*_–—-]*+\]|[(⟨<](?:\.{3}|…)[)⟩>]", GAP),
        (r"\[[^][]*+\]|⟨[^⟨⟩]*+⟩|\u2329[^\u2329\u232a]*+\u232a", ""),
        (r"</?\p{L}[\p{L} ]*+>|\{(?=[^{}]*+\})|\}(?<=\{[^{}]*\})", ""),
    )
]
# A mark that opens or closes on another line.
_OPENS = regex.compile(r"[⟦\[⟨].*")
_CLOSES = regex.compile(r"^.*[⟧\]⟩]", regex.MULTILINE)


@dataclass(frozen=True)
class Span:
    """Characters that a tag marks, and what stands for them. It may be empty."""

    start: int
    end: int
    replacement: str


def fates(text: str, spans: Iterable[Span] = ()) -> list[str]:
    """What each character of `text` becomes in a label."""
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
    for span in sorted(spans, key=lambda span: span.start >= span.end):
        start, end = max(span.start, 0), min(span.end, len(text))
        if start < end:
            result[start:end] = [span.replacement] * (end - start)
        elif start < len(text):
            result[start] = span.replacement + result[start]
        elif text:
            result[-1] += span.replacement
    return result


def label_of(characters: Iterable[str]) -> str:
    """Characters joined as a label; empty if nothing but gaps is left."""
    text = regex.sub(rf"{GAP}(?:\s*+{GAP}|\p{{M}})*+", GAP, plain("".join(characters)))
    return text if text.strip(GAP + " ") else ""


def plain(text: str) -> str:
    """In NFC, with single spaces."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
