"""Reading PAGE, from the 2013 schema to that of 2019."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import get_args

import regex

from copista.clients.formats.document import Document, cell_at, confidence, kind_of, span_of
from copista.clients.formats.marks import brackets_of
from copista.clients.formats.model import Block, Glyph, Line, Points, Tag, Word
from copista.clients.formats.tree import Element, attribute, children, name, number
from copista.learner.text import GAP
from copista.proto.messages import Note

CONFIRMING = ("GT", "FINAL")
"""The statuses with which a person vouches for a page in Transkribus."""
CHECKED = "copista {checked:true;}"
"""In the `custom` attribute of a line or word that a person typed or confirmed in Copista."""
CUSTOM = regex.compile(r"(?<![\w-])([\w-]++)\s*+\{([^{}]*+)")


class PageDocument(Document):
    ID = "id"
    SIZE = ("imageWidth", "imageHeight")
    ANGLE = "orientation"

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
                text=text_of(region)[0],
                cell=_cell(region),
                span=span_of(_of_cell(region, "rowSpan"), _of_cell(region, "colSpan")),
                notes=tuple(
                    n for n in get_args(Note) if n in dict(_custom(region)).get("copista", ())
                ),
            )
            for _, region in ranked
            if name(region) == "TextRegion" or children(region, "TextLine")
        ]

    def _is_checked(self, element: Element) -> bool:
        return bool(self.confirmations) or ("copista", {"checked": "true"}) in _custom(element)

    def _has_own_text(self, line: Element) -> bool:
        return main_text(line) is not None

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
        tags = (*_tags(element, text), *_word_tags(words, text if text.strip() else spelled))
        return replace(line, tags=tuple(dict.fromkeys(tags)))

    def _word(self, element: Element) -> Word:
        text, chance = text_of(element)
        glyphs = tuple(map(self._glyph, children(element, "Glyph")))
        if not text and all(glyph.text for glyph in glyphs):
            text = "".join(glyph.text for glyph in glyphs)
        word = Word(
            id=self._id(element, "word"),
            polygon=self._polygon(element),
            text=text.strip(),
            confidence=chance,
            glyphs=glyphs,
            checked=self._is_checked(element),
        )
        return self.words.setdefault(word.id, word)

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


def _cell(region: Element) -> tuple[int, int] | None:
    return cell_at(_of_cell(region, "row", "rowIndex"), _of_cell(region, "col", "columnIndex"))


def _of_cell(region: Element, key: str, in_schema: str = "") -> float | None:
    """As Transkribus gives it, as the schema does since 2019, or as Copista does before that."""
    role = attribute(region, "{*}Roles/{*}TableCellRole", in_schema or key)
    return number(region.get(key) or role or dict(_custom(region)).get("tableCell", {}).get(key))


def _index(element: Element) -> float:
    index = number(element.get("index"))
    return math.inf if index is None else index


def _references(group: Element) -> Iterator[str]:
    if group.get("regionRef"):
        yield group.get("regionRef")
    for child in sorted(filter(name, group), key=_index):
        yield from _references(child)


def _regions(
    parent: Element, ranks: dict[str, int], inherited: float
) -> Iterator[tuple[float, Element]]:
    """Regions and table cells at any depth. One that the order omits goes with its parent."""
    inside = [child for child in parent if name(child).endswith(("Region", "TableCell"))]
    if name(parent) == "TableRegion" and all(map(_cell, inside)):  # It is read row by row.
        inside.sort(key=lambda cell: _cell(cell) or ())
        listed = (ranks[each.get("id")] for each in (parent, *inside) if each.get("id") in ranks)
        ranks, inherited = {}, min(listed, default=inherited)
    else:
        inside = _in_order(inside)
    for region in inside:
        rank = ranks.get(region.get("id"), inherited)
        yield rank, region
        yield from _regions(region, ranks, rank)


def _in_order(elements: list[Element]) -> list[Element]:
    """By their indices if all have one, else as the file lists them."""

    def place(element: Element) -> float:
        indices = (number(v.get("index")) for tag, v in _custom(element) if tag == "readingOrder")
        return next((index for index in indices if index is not None), _index(element))

    return elements if math.inf in map(place, elements) else sorted(elements, key=place)


def _custom(element: Element) -> Iterator[tuple[str, dict[str, str]]]:
    """Transkribus's `custom` attribute: `tag {key:value; key:value;} tag {…}`."""
    for tag, body in CUSTOM.findall(element.get("custom", "")):
        pairs = (pair.partition(":") for pair in body.split(";"))
        yield tag, {key.strip(): value.strip() for key, _, value in pairs if key.strip()}


def _tags(line: Element, text: str) -> Iterator[Tag]:
    def position(units: float) -> int:
        """Transkribus counts in UTF-16 code units."""
        return len(text.encode("utf-16-le")[: 2 * max(int(units), 0)].decode("utf-16-le", "ignore"))

    for tag, values in _custom(line):
        offset, length = number(values.pop("offset", "")), number(values.pop("length", "")) or 0
        if offset is not None:
            details = " ".join(f"{key}:{value};" for key, value in values.items())
            yield Tag(tag, position(offset), position(offset + length), details)


def _word_tags(words: list[Element], text: str) -> Iterator[Tag]:
    """The editorial tags on words, placed in their line's text."""
    end = 0
    for word in words:
        own = text_of(word)[0]
        if (start := text.find(own, end)) >= 0:
            end = start + len(own)
            for tag in filter(brackets_of, _tags(word, own)):
                yield replace(tag, start=start + tag.start, end=start + tag.end)
