"""Aligns a line's label with the words of a reading, so that one word can be corrected.

A `Span` is a piece of text with its box in the line's image. `place` divides a text into spans.
`fold` applies a line's labels and word corrections in order, and `spell` joins the result:

>>> read = [Span("to", (0, 0, 20, 9)), Span("thc", (30, 0, 60, 9)), Span("king", (70, 0, 99, 9))]
>>> spell(fold(["to thy king", Edit(read, 1, "the")]))
'to the king'

If the line has no whole label, the words that nobody corrected are gaps:

>>> spell(fold([Edit(read, 1, "the")])).replace(GAP, "...")
'... the ...'
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from msgspec import Struct
from rapidfuzz.distance import Levenshtein

from copista.learner.direction import has_leftward, runs_leftward
from copista.learner.text import GAP, SPACE
from copista.proto.replies import Box, Word

PAIRING_SLACK = 1.25
"""If a text and a reading have equally many words, they are paired in order as long as:

    the sum of the pairs' edit distances <= PAIRING_SLACK * the edit distance of the whole lines
"""


class Span(Struct, frozen=True, array_like=True):
    """A piece of a line's text, and its box in the line's image."""

    text: str
    box: Box

    @property
    def is_known(self) -> bool:
        """Whether it has text, and no gap."""
        return bool(self.text) and GAP not in self.text


class Edit(Struct, frozen=True):
    """A correction of `words[index]` to `text`. `words` is the line as the person saw it."""

    words: list[Span]
    index: int
    text: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.index < len(self.words):
            raise ValueError("an edit names no word of its line")

    @property
    def box(self) -> Box:
        return self.words[self.index].box

    def through(self, box: Box) -> "Edit":
        """Return an edit that treats this word, the one at `box` and all between as one word."""
        ends = [self.index, *(n for n, word in enumerate(self.words) if overlaps(word.box, box))]
        first, last = min(ends), max(ends) + 1
        run = self.words[first:last]
        joined = Span(spell(run), bounds([box, *(word.box for word in run)]))
        return Edit([*self.words[:first], joined, *self.words[last:]], first)


Placed = TypeVar("Placed", bound=Span | Word)


def fold(labels: Iterable[str | Edit], words: Sequence[Span] = ()) -> list[Span]:
    """Apply a line's labels in order, oldest first, and return the spans that result.

    A string replaces the whole line, and an `Edit` one word. If the last label is a string, it is
    aligned with `words`.
    """
    whole, spans = "", list[Span]()
    for label in labels:
        if isinstance(label, str):
            whole, spans = label, []
            continue
        if whole:
            whole, spans = "", place(whole, label.words)
        spans = [span for span in spans if not _is_replaced(span.box, label.box)]
        spans.append(Span(label.text, label.box))
        spans += [Span(GAP, word.box) for word in label.words if not _is_covered(word, spans)]
        spans = in_reading_order(spans, label.words)
    return place(whole, words) if whole else spans


def in_reading_order(words: Iterable[Placed], read: Iterable[Span | Word] = ()) -> list[Placed]:
    """Sort a line's words into typing order. `read` helps to tell the script's direction."""
    ordered = sorted(words, key=lambda word: word.box[0] + word.box[2])
    text = "".join([word.text for word in ordered] + [word.text for word in read])
    if not has_leftward(text):
        return ordered
    leftward = runs_leftward(text)

    def is_contrary(word: Placed) -> bool:
        return runs_leftward(word.text) != leftward and any(map(str.isalpha, word.text))

    runs = groupby(ordered[:: -1 if leftward else 1], is_contrary)
    return [word for contrary, run in runs for word in [*run][:: -1 if contrary else 1]]


def spell(spans: Iterable[Span]) -> str:
    """Return the text of a row of spans."""
    return join(span.text for span in spans)


def join(pieces: Iterable[str]) -> str:
    """Join texts with spaces, and merge neighbouring gaps into one."""
    words = groupby(SPACE.join(pieces).split(), lambda word: word == GAP)
    return SPACE.join(GAP if is_gap else SPACE.join(run) for is_gap, run in words)


def place(text: str, words: Sequence[Span]) -> list[Span]:
    """Divide a text among the boxes of a reading's words.

    A box that no part of the text matches gets a gap if the text has one, and otherwise no text.
    """
    if not words:
        return []
    tokens = text.split(SPACE)
    if len(tokens) == len(words) and _pair_off(tokens, [word.text for word in words]):
        return [Span(token, word.box) for token, word in zip(tokens, words, strict=True)]
    groups = _groups(tokens, words)
    spans, taken = [], 0
    spare = GAP if GAP in text else ""
    for members, run in groups:
        if run:
            spans += [Span(spare, word.box) for word in words[taken : run.start]]
            box, taken = bounds(word.box for word in words[run.start : run.stop]), run.stop
        elif members == [GAP] and taken < len(words) and not any(taken in s for _, s in groups):
            continue  # The unmatched words that follow will become this gap.
        else:
            _, top, x, bottom = spans[-1].box if spans else (0, words[0].box[1], 0, words[0].box[3])
            box = (x, top, x, bottom)  # A word with no ink has a box with no width.
            if spans and spans[-1].box == box and spans[-1].is_known and members != [GAP]:
                members = [spans.pop().text, *members]
        spans.append(Span(SPACE.join(members), box))
    return spans + [Span(spare, word.box) for word in words[taken:]]


def text_at(spans: Iterable[Span], box: Box) -> str | None:
    """Return the labelled text whose box is about the same as `box`, if there is one."""
    for span in spans:
        is_there = 2 * _shared(span.box, box) > max(_width(span.box), _width(box))
        if span.is_known and (is_there or span.box == box):
            return span.text
    return None


def within(spans: Iterable[Span], box: Box) -> list[Span]:
    """Return the spans that an edit at `box` would replace."""
    return [span for span in spans if _is_replaced(span.box, box)]


def bears_out(text: str, label: str) -> bool:
    """Tell whether `text` equals the label, or has all the words of a partial one in order."""
    words = iter(text.split())
    known = label.replace(GAP, SPACE).split()
    return text == label or (GAP in label and all(word in words for word in known))


def fills_gaps(text: str, label: str) -> bool:
    """Tell whether `text` differs from a label only where the label has gaps."""
    rest, (first, *others) = f" {text} ", label.split(GAP)
    for number, part in enumerate([first, *others]):
        if known := part.strip():
            before, found, rest = rest.partition(f" {known} ")
            if not found or (before and not number):
                return False
            rest = f" {rest}"
    return text == label or (bool(others) and (label.endswith(GAP) or not rest.strip()))


def overlaps(one: Box, other: Box) -> bool:
    """Tell whether two boxes share over half of the narrower one's width.

    Neighbouring words in slanted writing share a little, which must not count.
    """
    return one == other or 2 * _shared(one, other) > min(_width(one), _width(other)) > 0


def bounds(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def _pair_off(tokens: list[str], read: list[str]) -> bool:
    fewest = Levenshtein.distance(SPACE.join(tokens), SPACE.join(read))
    paired = sum(map(Levenshtein.distance, tokens, read))
    return GAP not in tokens and (not all(read) or paired <= PAIRING_SLACK * fewest)


def _groups(tokens: list[str], words: Sequence[Span]) -> list[tuple[list[str], range]]:
    """Align typed words (`tokens`) with the words of a reading, by their characters.

    Return runs of tokens, each with the range of read words that it matches. A range may be empty.
    """
    pitch = sum(_width(word.box) for word in words) / sum(map(len, tokens)) or 1
    read = [word.text or "\0" * max(1, round(_width(word.box) / pitch)) for word in words]
    token_at, word_at = _owners(tokens), _owners(read)
    votes: Counter[tuple[int, int]] = Counter()
    equal: Counter[tuple[int, int]] = Counter()
    for edit in Levenshtein.opcodes(SPACE.join(tokens), SPACE.join(read)):
        here = token_at[edit.src_start : edit.src_end]
        there = word_at[edit.dest_start : edit.dest_end]
        pairs = [
            (token, word)
            for token, word in zip(here, there, strict=False)
            if min(token, word) >= 0 and tokens[token] != GAP
        ]
        votes.update(pairs)
        equal.update(pairs if edit.tag == "equal" else ())
    ranked = [pair for pair, _ in reversed(votes.most_common())]
    claims = ((t, w) for w, t in {w: t for t, w in ranked}.items())
    # A gap can stand for any word, so a token then claims only words that it mostly spells.
    further = [(t, w) for t, w in claims if GAP not in tokens or 2 * equal[t, w] > len(read[w])]
    links = {*dict(ranked).items(), *further}
    groups: list[tuple[list[str], range]] = []
    for number, token in enumerate(tokens):
        own = sorted(word for each, word in links if each == number)
        if own and groups and own[0] in groups[-1][1]:
            members, run = groups.pop()
            groups.append(([*members, token], range(run.start, own[-1] + 1)))
        else:
            groups.append(([token], range(own[0], own[-1] + 1) if own else range(0)))
    return groups


def _owners(texts: list[str]) -> list[int]:
    """For each character of the joined texts, give the number of its text, or -1 for a space."""
    return [owner for number, text in enumerate(texts) for owner in (*[number] * len(text), -1)]


def _is_covered(word: Span, spans: list[Span]) -> bool:
    shared = sum(_shared(word.box, span.box) for span in spans)
    return 2 * shared > _width(word.box) or not _width(word.box)


def _is_replaced(box: Box, edited: Box) -> bool:
    """Tell whether an edit replaces a box. One with no width must lie inside the edit."""
    return overlaps(box, edited) or edited[0] < box[0] == box[2] < edited[2]


def _shared(one: Box, other: Box) -> int:
    return max(0, min(one[2], other[2]) - max(one[0], other[0]))


def _width(box: Box) -> int:
    return box[2] - box[0]
