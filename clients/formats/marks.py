"""Editorial marks, which say something about the ink but are not on the page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

import regex

from copista.clients.formats.model import Line, Tag
from copista.learner.text import GAP, INKLESS, normalise

LACUNA = "[…]"
"""How a gap is written in a text."""
HYPHENS = "-‐¬=⸗"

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

# What the marks say, in TEI's words.
_PASSAGES = regex.compile(
    rf"(?P<gap>{GAP}|<gap\b[^<>]*+>|\[(?:[\s.…?*_–—-]++|{_UNREAD})\]|[(⟨<](?:\.{{3}}|…)[)⟩>])"
    r"|⟦(?P<del>[^⟦⟧]*+)⟧|\[\[(?P<del>[^][]*+)\]\]|<del>(?P<del>[^<]*+)</del>"
    r"|⸌(?P<add>[^⸌⸍]*+)⸍|\{(?P<surplus>[^{}]*+)\}"
    r"|(?P<unclear>[^\s[(]++)(?:\[\?+\]|\(\?+\))|\[(?P<unclear>[^][?]++)\?+\]"
    r"|<unclear>(?P<unclear>[^<]*+)</unclear>"
    r"|⟨(?P<supplied>[^⟨⟩]*+)⟩|\[(?!sic\b|!)(?P<supplied>[^][]++)\]",
    regex.IGNORECASE,
)

_CODES = regex.compile(r"\x1b\[[0-9;]*+m|[^\P{Cc}\s]")
"""Control codes, and a terminal's colours."""

_BRACKETS = {
    **dict.fromkeys(("unclear", "gap", "blackening"), ("[", "?]")),
    **dict.fromkeys(("del", "deleted", "deletion"), ("⟦", "⟧")),
    **dict.fromkeys(("supplied", "ex"), ("⟨", "⟩")),
}


def brackets_of(tag: Tag) -> tuple[str, str] | None:
    """The brackets that say what a tag says, if it is editorial."""
    struck = tag.name == "textStyle" and regex.search(r"strikethrough:\s*true", tag.details)
    return _BRACKETS.get("del" if struck else tag.name)


def fates(text: str, tags: Iterable[Tag] = ()) -> list[str]:
    """What each character of `text` becomes in a label."""
    parts = _bracketed(text, tags)
    rest = iter(_fates("".join(parts)))
    return ["".join(islice(rest, len(part))) for part in parts]


def untagged(line: Line) -> Line:
    """A line with brackets in place of its editorial tags, for where there can be no tags."""
    parts = _bracketed(line.text, line.tags)
    if (text := "".join(parts)) == line.text:
        return line
    shares = word_shares([word.text for word in line.words], line.text, parts)
    words = (
        word if share == word.text else replace(word, text=share, glyphs=())
        for word, share in zip(line.words, shares, strict=False)
    )
    return replace(line, text=text, words=tuple(words), tags=())


def passages(text: str) -> Iterator[tuple[str, str]]:
    """A text in parts, each after the kind of mark that it was in, if any.

    >>> list(passages("a ⟦b⟧"))
    [('', 'a '), ('del', 'b'), ('', '')]
    """
    end = 0
    for match in _PASSAGES.finditer(text):
        yield "", text[end : match.start()]
        yield next(pair for pair in match.groupdict().items() if pair[1] is not None)
        end = match.end()
    yield "", text[end:]


def is_divided(line: str) -> bool:
    """Whether a line's last word goes on in the next."""
    return bool(regex.search(rf"[\p{{L}}\p{{M}}][{HYPHENS}]$", line))


def word_shares(words: Sequence[str], text: str, parts: Sequence[str]) -> list[str]:
    """What each word comes to when each character of their line's `text` becomes its part.

    Empty if the words do not have the text's code points.
    """
    inked = [part for sign, part in zip(text, parts, strict=True) if _is_inked(sign)]
    if len(inked) != sum(map(_is_inked, "".join(words))):
        return []
    rest = iter(inked)
    return ["".join(next(rest) if _is_inked(sign) else sign for sign in word) for word in words]


def label_of(characters: Iterable[str]) -> str:
    """Characters joined as a label; empty if nothing but gaps is left."""
    text = joined(characters)
    return text if text.strip(GAP + " ") else ""


def joined(characters: Iterable[str]) -> str:
    """Characters as plain text, with one gap for each run of them."""
    return regex.sub(rf"{GAP}(?:\s*+{GAP}|\p{{M}})*+", GAP, inked("".join(characters)))


def inked(text: str) -> str:
    """A line's text as its ink has it, where a soft hyphen shows at the end."""
    return normalise(visible(regex.sub(r"\xad\s*$", "-", text)))


def visible(text: str) -> str:
    """Without the characters that have no ink."""
    return INKLESS.sub("", _CODES.sub("", text))


def _is_inked(sign: str) -> bool:
    return not sign.isspace() and sign != GAP


def _fates(text: str) -> list[str]:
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


def _bracketed(text: str, tags: Iterable[Tag]) -> list[str]:
    """Each character of `text`, with the brackets that tags open before it and close after it."""
    parts, signs = list(text), [index for index, sign in enumerate(text) if not sign.isspace()]
    around: dict[int, tuple[str, str]] = {}
    lacunae = set()
    for tag in tags:
        if brackets := brackets_of(tag):
            inside = [index for index in signs if tag.start <= index < tag.end]
            around.update(dict.fromkeys(inside, brackets))
            if not inside and brackets != _BRACKETS["supplied"]:
                lacunae.add(tag.start)
    for brackets, group in groupby(signs, around.get):
        if brackets:
            run = list(group)
            parts[run[0]] = brackets[0] + parts[run[0]]
            parts[run[-1]] += brackets[1]
    for place in lacunae if signs else ():
        before = [index for index in signs if index < place]
        if place in signs or not before:
            parts[signs[len(before)]] = LACUNA + parts[signs[len(before)]]
        else:
            parts[before[-1]] += LACUNA
    return parts
