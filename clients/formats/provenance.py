"""Telling what Copista wrote from what people wrote, changed or confirmed."""

import hashlib
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, permutations

from copista.clients.formats.marks import fates, label_of, untagged, word_shares
from copista.clients.formats.model import Line, Standing, Tag, Word, bounds
from copista.learner.text import GAP, as_written, inked, joined, normalise

FROM = "from_"
"""Before a mark, says that it is of the label that a line had, and not of Copista's text."""
MARK = re.compile(rf"(?<!{FROM})copista_[0-9a-f]{{10}}")
BASIS = re.compile(rf"(?<={FROM})copista_[0-9a-f]{{10}}")
RUNS = range(3, 31)
"""How many words a line has if it is looked for in running text. Fewer would match by chance."""


def mark(text: str) -> str:
    """What an id or attribute holds to say that Copista wrote `text`."""
    return "copista_" + _digest(normalise(text))[:10]


def id_for(line: Line, part: str) -> str:
    """Editors keep ids, so the new ones in Copista's lines carry its mark."""
    return f"{mark(line.text)}_{part}" if line.standing == "unconfirmed" else part


def fingerprints(line: Line, text: str) -> set[str]:
    """What a record keeps of a line that Copista wrote: tools keep its id, its place or both."""
    places = [bounds(points) for points in (line.polygon, line.baseline) if points]
    return {_digest(f"{key}\n{normalise(text)}") for key in (line.id, *places)}


def text_fingerprint(text: str) -> str:
    """The same for a line of a text file, which has neither."""
    return _digest(normalise(text))


def cell_fingerprint(cell: tuple[int, int], text: str) -> str:
    """The same for a table's cell, whose short text may well be right in another cell."""
    return _digest(f"{cell}\n{normalise(text)}")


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
    own_text: bool = True
    """Whether the line has a place for text apart from its words', even an empty one."""


def settle(line: Line, evidence: Evidence, written: Container[str]) -> Line:
    """A line as the file has it, with its text decided, its standing and its labels."""

    def ours(text: str) -> bool:
        return mark(text) in evidence.marks or any(
            each in written for each in fingerprints(line, text)
        )

    text, words, tags = line.text, line.words, line.tags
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
            text, tags = spelled, ()
        else:
            words = ()

    standing: Standing = "changed" if evidence.marks or edited else "given"
    if text.strip() and ours(text):
        standing = "confirmed" if evidence.confirmed else "unconfirmed"
    if standing == "unconfirmed":
        characters = _checked(text, words, fates(text))
        typed = joined(_checked(text, words, text))
    else:
        characters, typed = fates(text, tags), inked(untagged(Line(text=text, tags=tags)).text)
    if spelled and words:
        words = tuple(_labelled(words, text, characters))
    text, tags = _plain(text, tags, without="" if line.text.strip() else GAP)
    line = replace(line, text=text, words=words, standing=standing, tags=tags)
    return replace(line, typed=typed, label=label_of(as_written(typed)))


def rearranged(lines: Sequence[Line], marks: Container[str], written: Container[str]) -> set[int]:
    """The numbers of the lines whose text is all Copista's, and was only split or joined."""

    def is_ours(text: str, *holders: Line) -> bool:
        return (
            mark(text) in marks
            or (len(text.split()) in RUNS and text_fingerprint(text) in written)
            or any(each in written for line in holders for each in fingerprints(line, text))
        )

    if not (marks or written):
        return set()
    found, boxes = set(), [bounds(line.polygon or line.baseline) for line in lines]
    for (one, first), (other, second) in permutations(enumerate(lines), 2):
        # The halves of a line that crossed two columns are level, but far apart in the order.
        level = boxes[one][1] < boxes[other][3] and boxes[other][1] < boxes[one][3]
        if first.text and second.text and (other == one + 1 or level):
            wholes = (first.text + space + second.text for space in (" ", ""))
            if any(is_ours(whole, first, second) for whole in wholes):
                found |= {one, other}

    words = [word for line in lines for word in line.text.split()]
    holders = [line for line in lines for _ in line.text.split()]
    spans = list(pairwise(accumulate((len(line.text.split()) for line in lines), initial=0)))
    starts, covered, proven = {start for start, _ in spans}, set[int](), set[int]()
    for start in range(len(words)):
        ends = range(start + 1, min(start + RUNS.stop, len(words) + 1)) if start in starts else ()
        for end in (end for end in ends if (start, end) not in spans):
            text = " ".join(words[start:end])
            sure = is_ours(text, holders[start])
            # A word or two match by chance, so they count only in a line with a surer part.
            if sure or text_fingerprint(text) in written:
                starts.add(end)
                covered.update(range(start, end))
                proven.update(range(start, end) if sure else ())
    return found | {
        number
        for number, span in enumerate(spans)
        if covered.issuperset(range(*span)) and not proven.isdisjoint(range(*span))
    }


def _checked(text: str, words: Sequence[Word], parts: Sequence[str]) -> list[str]:
    """The part of each character of Copista's text, or a gap unless a person checked its word."""
    kept = (word.checked for word in words for sign in word.text if not sign.isspace())
    return [
        part if sign.isspace() or next(kept, False) else GAP
        for sign, part in zip(text, parts, strict=True)
    ]


def _plain(text: str, tags: Iterable[Tag], without: str = "") -> tuple[str, tuple[Tag, ...]]:
    """A text made plain, with its tags on the same characters."""
    result = normalise(text.replace(without, ""))

    def moved(index: int) -> int:
        return min(len(normalise(text[:index].replace(without, "") + ".")) - 1, len(result))

    return result, tuple(replace(tag, start=moved(tag.start), end=moved(tag.end)) for tag in tags)


def _labelled(words: Sequence[Word], text: str, characters: list[str]) -> Iterator[Word]:
    """Each word with its share of the line's label, since a mark may span several."""
    texts = [word.text for word in words]
    # There are no shares where the words and the line differ in Unicode form.
    shares = word_shares(texts, text, characters) or (
        texts if characters == list(text) else [""] * len(words)
    )
    for word, label in zip(words, map(label_of, shares), strict=True):
        spelled = label and _letters(label) == _letters("".join(g.text for g in word.glyphs))
        glyphs = (
            replace(
                glyph, text=normalise(glyph.text), label=label_of(glyph.text) if spelled else ""
            )
            for glyph in word.glyphs
        )
        yield replace(word, text=normalise(word.text), label=label, glyphs=tuple(glyphs))


def _letters(text: str) -> str:
    return normalise(text).replace(" ", "")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
