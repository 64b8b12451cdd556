"""Telling what Copista wrote from what people wrote, changed or confirmed."""

import hashlib
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from copista.clients.formats.marks import GAP, Span, fates, label_of, plain
from copista.clients.formats.model import Line, Standing, Word, bounds

MARK = re.compile(r"copista_[0-9a-f]{10}")
RUNS = range(3, 31)
"""How many words a line has if it is looked for in running text. Fewer would match by chance."""


def mark(text: str) -> str:
    """What an id or attribute holds to say that Copista wrote `text`."""
    return "copista_" + _digest(plain(text))[:10]


def fingerprints(line: Line, text: str) -> set[str]:
    """What a record keeps of a line that Copista wrote: tools keep its id, its place or both."""
    places = [bounds(points) for points in (line.polygon, line.baseline) if points]
    return {_digest(f"{key}\n{plain(text)}") for key in (line.id, *places)}


def text_fingerprint(text: str) -> str:
    """The same for a line of a text file, which has neither."""
    return _digest(plain(text))


def without_ours(text: str, written: Container[str]) -> str:
    """`text` with gaps for the lines that Copista wrote, even if they were wrapped again."""
    lines = [line.split() for line in text.splitlines()]
    words = [word for line in lines for word in line]
    runs = [(start, start + length) for start in range(len(words)) for length in RUNS]
    ends = list(pairwise(accumulate(map(len, lines), initial=0)))
    kept = words.copy()
    for start, end in (*ends, *runs):
        if end <= len(words) and text_fingerprint(" ".join(words[start:end])) in written:
            kept[start:end] = [GAP] * (end - start)
    return "\n".join(" ".join(kept[start:end]) for start, end in ends)


@dataclass(frozen=True)
class Evidence:
    """What a file says about a line, beside its text."""

    marks: frozenset[str]
    confirmed: bool
    spans: tuple[Span, ...] = ()
    own_text: bool = True
    """Whether the line has a place for text apart from its words', even an empty one."""


def settle(line: Line, evidence: Evidence, written: Container[str]) -> Line:
    """A line as the file has it, with its text decided, its standing and its labels."""

    def ours(text: str) -> bool:
        return mark(text) in evidence.marks or any(
            each in written for each in fingerprints(line, text)
        )

    text, words, spans = line.text, line.words, evidence.spans
    spelled = " ".join(word.text for word in words if word.text)
    edited = False
    if not text.strip():
        if evidence.own_text and spelled and ours(spelled):
            words = ()  # Somebody cleared the line.
        elif spelled:
            text = spelled if ours(spelled) else " ".join(word.text or GAP for word in words)
    elif spelled and _letters(text) != _letters(spelled):
        edited = ours(text) or ours(spelled)
        # Editors work on lines, so words count only if the line is still as Copista left it.
        if ours(text):
            text, spans = spelled, ()
        else:
            words = ()

    standing: Standing = "changed" if evidence.marks or edited else "given"
    if text.strip() and ours(text):
        standing = "confirmed" if evidence.confirmed else "unconfirmed"
    characters = [""] * len(text) if standing == "unconfirmed" else fates(text, spans)
    if spelled and words:
        words = tuple(_labelled(words, text, characters))
    shown = spelled if not line.text.strip() and words else text
    return replace(
        line, text=plain(shown), label=label_of(characters), words=words, standing=standing
    )


def _labelled(words: Iterable[Word], text: str, characters: list[str]) -> Iterable[Word]:
    """Each word with its share of the line's label, since a mark may span several."""
    shares = [
        fate
        for sign, fate in zip(text, characters, strict=True)
        if not sign.isspace() and sign != GAP
    ]
    exact = sum(len(_signs(word.text)) for word in words) == len(shares)
    untouched = characters == list(text)
    rest = iter(shares)
    for word in words:
        if exact:
            label = label_of(s if s.isspace() or s == GAP else next(rest) for s in word.text)
        else:  # The word and the line differ in Unicode form.
            label = label_of(word.text) if untouched else ""
        spelled = label and _letters(label) == _letters("".join(g.text for g in word.glyphs))
        glyphs = (
            replace(glyph, text=plain(glyph.text), label=label_of(glyph.text) if spelled else "")
            for glyph in word.glyphs
        )
        yield replace(word, text=plain(word.text), label=label, glyphs=tuple(glyphs))


def _signs(text: str) -> str:
    return "".join(text.replace(GAP, "").split())


def _letters(text: str) -> str:
    return plain(text).replace(" ", "")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
