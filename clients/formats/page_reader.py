"""Reading PAGE, from the 2013 schema to that of 2019."""

import math
from collections.abc import Iterator
from functools import cached_property

import regex

from copista.clients.formats.document import Document, confidence, kind_of, marks_in
from copista.clients.formats.marks import GAP, Span
from copista.clients.formats.model import Block, Glyph, Line, Points, Word
from copista.clients.formats.provenance import Evidence, settle
from copista.clients.formats.tree import Element, attribute, children, name, number

CONFIRMING = ("GT", "FINAL")
"""The statuses with which a person vouches for a page in Transkribus."""
SPANS = dict.fromkeys(("unclear", "gap", "blackening", "del", "deleted", "deletion"), GAP) | {
    "supplied": "",
    "ex": "",
}


class PageDocument(Document):
    ID = "id"
    SIZE = ("imageWidth", "imageHeight")

    @cached_property
    def confirmations(self) -> list[Element]:
        notes = self.root.iterfind("{*}Metadata/{*}TranskribusMetadata")
        return [note for note in notes if note.get("status") in CONFIRMING]

    def _blocks(self) -> list[Block]:
        order = self.sheet.find("{*}ReadingOrder")
        listed = dict.fromkeys(() if order is None else _references(order))
        ranks = {key: rank for rank, key in enumerate(listed)}
        ranked = sorted(_regions(self.sheet, ranks, math.inf), key=lambda pair: pair[0])
        return [
            Block(
                id=self._id(region, "block"),
                kind=kind_of(region.get("type", "") + region.get("custom", "")),
                polygon=self._polygon(region),
                lines=tuple(map(self._line, _in_order(children(region, "TextLine")))),
            )
            for _, region in ranked
            if name(region) == "TextRegion" or children(region, "TextLine")
        ]

    def _line(self, element: Element) -> Line:
        text, chance = text_of(element)
        words = _in_order(children(element, "Word"))
        line = Line(
            id=self._id(element, "line"),
            polygon=self._polygon(element),
            baseline=self.frame.baseline(attribute(element, "{*}Baseline", "points")),
            text=text,
            confidence=chance,
            words=tuple(map(self._word, words)),
        )
        spelled = " ".join(word.text or GAP for word in line.words)
        evidence = Evidence(
            marks_in(element),
            self.confirm or bool(self.confirmations),
            (*_spans(element, text), *_word_spans(words, text if text.strip() else spelled)),
            own_text=main_text(element) is not None,
        )
        return settle(line, evidence, self.written)

    def _word(self, element: Element) -> Word:
        text, chance = text_of(element)
        glyphs = tuple(map(self._glyph, children(element, "Glyph")))
        if not text and all(glyph.text for glyph in glyphs):
            text = "".join(glyph.text for glyph in glyphs)
        key, polygon = self._id(element, "word"), self._polygon(element)
        word = Word(id=key, polygon=polygon, text=text.strip(), confidence=chance, glyphs=glyphs)
        return self.words.setdefault(key, word)

    def _glyph(self, element: Element) -> Glyph:
        text, chance = text_of(element)
        key, polygon = self._id(element, "glyph"), self._polygon(element)
        return Glyph(id=key, polygon=polygon, text=text, confidence=chance)

    def _polygon(self, element: Element) -> Points:
        # Before 2013, each point was an element.
        old = (f"{p.get('x')},{p.get('y')}" for p in element.iterfind("{*}Coords/{*}Point"))
        return self.frame.polygon(attribute(element, "{*}Coords", "points") or " ".join(old))


def main_text(element: Element) -> Element | None:
    """The TextEquiv that counts: the schema says that it has the lowest index."""
    return min(children(element, "TextEquiv"), key=_index, default=None)


def text_of(element: Element) -> tuple[str, float | None]:
    if (main := main_text(element)) is None:
        return "", None
    holders = children(main, "Unicode") or children(main, "PlainText")
    return (str(holders[0].xpath("string()")) if holders else ""), confidence(main.get("conf"))


def _index(element: Element) -> float:
    index = number(element.get("index"))
    return math.inf if index is None else index


def _references(group: Element) -> Iterator[str]:
    if group.get("regionRef"):
        yield group.get("regionRef")
    for member in sorted(filter(name, group), key=_index):
        yield from _references(member)


def _regions(
    parent: Element, ranks: dict[str, int], inherited: float
) -> Iterator[tuple[float, Element]]:
    """Regions and table cells at any depth. One that the order omits goes with its parent."""
    inside = [child for child in parent if name(child).endswith(("Region", "TableCell"))]
    if inside and all(name(child) == "TableCell" for child in inside):
        inside.sort(key=lambda cell: [number(cell.get(key)) or 0 for key in ("row", "col")])
    else:
        inside = _in_order(inside)
    for region in inside:
        rank = ranks.get(region.get("id"), inherited)
        yield rank, region
        yield from _regions(region, ranks, rank)


def _in_order(elements: list[Element]) -> list[Element]:
    """By their indices if all have one, else as the file lists them."""

    def place(element: Element) -> float:
        indices = (number(v.get("index")) for tag, v in _tags(element) if tag == "readingOrder")
        return next((index for index in indices if index is not None), _index(element))

    return elements if math.inf in map(place, elements) else sorted(elements, key=place)


def _tags(element: Element) -> Iterator[tuple[str, dict[str, str]]]:
    """Transkribus's `custom` attribute: `tag {key:value; key:value;} tag {…}`."""
    for tag, body in regex.findall(
        r"(?<![\w-])([\w-]++)\s*+\{([^{}]*+)", element.get("custom", "")
    ):
        pairs = (pair.partition(":") for pair in body.split(";"))
        yield tag, {key.strip(): value.strip() for key, _, value in pairs}


def _spans(line: Element, text: str) -> Iterator[Span]:
    def position(units: float) -> int:
        """Transkribus counts in UTF-16 code units."""
        return len(text.encode("utf-16-le")[: 2 * max(int(units), 0)].decode("utf-16-le", "ignore"))

    for tag, values in _tags(line):
        struck = tag == "textStyle" and values.get("strikethrough") == "true"
        offset, length = number(values.get("offset")), number(values.get("length")) or 0
        if (struck or tag in SPANS) and offset is not None:
            yield Span(position(offset), position(offset + length), SPANS.get(tag, GAP))


def _word_spans(words: list[Element], text: str) -> Iterator[Span]:
    """The tags on words, placed in their line's text."""
    end = 0
    for word in words:
        own = text_of(word)[0]
        if (start := text.find(own, end)) >= 0:
            end = start + len(own)
            for span in _spans(word, own):
                yield Span(start + span.start, start + span.end, span.replacement)
