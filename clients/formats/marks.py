"""Editorial marks, which say something about the ink but are not on the page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby, islice

import regex

from copista.clients.formats.model import Block, Line, Tag
from copista.learner.text import GAP, UNREADABLE, ink_of_each, joined, says_something

LACUNA = "[…]"
"""How a gap is written in a text."""
HYPHENS = "-‐¬=⸗"


# What the marks say, in TEI's words.
_PASSAGES = regex.compile(
    rf"(?P<gap>{GAP}|<gap\b[^<>]*+>|\[(?:[\s.…?*_–—-]++|{UNREADABLE})\]|[(⟨<](?:\.{{3}}|…)[)⟩>])"
    r"|⟦(?P<del>[^⟦⟧]*+)⟧|\[\[(?P<del>[^][]*+)\]\]|<del>(?P<del>[^<]*+)</del>"
    r"|⸌(?P<add>[^⸌⸍]*+)⸍|\{(?P<surplus>[^{}]*+)\}"
    r"|(?P<unclear>[^\s[(]++)(?:\[\?+\]|\(\?+\))|\[(?P<unclear>[^][?]++)\?+\]"
    r"|<unclear>(?P<unclear>[^<]*+)</unclear>"
    r"|⟨(?P<supplied>[^⟨⟩]*+)⟩|\[(?!sic\b|!)(?P<supplied>[^][]++)\]",
    regex.IGNORECASE,
)


_DITTO = regex.compile(
    r"""[-–—\s]*+(?:(?:["“”„〃″»«]|''|,,)[-–—\s]*+)++|(?:d[oº°]|ditto|dito|id|idem)\.?""",
    regex.IGNORECASE,
)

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
    rest = iter(ink_of_each("".join(parts)))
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


def untagged_block(block: Block) -> Block:
    return replace(block, lines=tuple(map(untagged, block.lines)))


def is_ditto(cell: Block) -> bool:
    """Whether a cell says "the same as above". What a person typed outranks how it looks."""
    return bool(_DITTO.fullmatch(cell.spelt)) or (
        "ditto" in cell.notes and (cell.is_guessed or not cell.spelt)
    )


def retyped(line: Line, text: str) -> Line:
    """A line with another text, whose words keep their tags as far as they are unchanged.

    `text` has brackets for editorial tags. They stay brackets if a tag cannot say the same.
    """
    spans = [match.span() for match in regex.finditer(r"\S+", line.text)]
    editorial = [tag for tag in line.tags if brackets_of(tag)]

    def carried(parts: Sequence[str], tags: Iterable[Tag]) -> Line:
        old, words = ["".join(parts[start:end]) for start, end in spans], text.split()
        places: dict[int, int] = {}
        for first, second, size in SequenceMatcher(None, old, words, False).get_matching_blocks():
            for number, (start, end) in enumerate(spans[first : first + size], second):
                words[number], there = line.text[start:end], sum(len(w) + 1 for w in words[:number])
                places.update((start + at, there + at) for at in range(end - start + 1))
        kept = (
            replace(tag, start=places[tag.start], end=places[tag.end])
            for tag in tags
            if tag.start in places and tag.end in places
        )
        return replace(line, text=" ".join(words), tags=tuple(kept))

    whole = carried(_bracketed(line.text, editorial), line.tags)
    if untagged(whole).text == text:
        return whole
    return carried(line.text, (tag for tag in line.tags if tag not in editorial))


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
    return text if says_something(text) else ""


def _is_inked(sign: str) -> bool:
    return not sign.isspace() and sign != GAP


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
