"""Reading ALTO, versions 2 to 4."""

import re
from functools import cached_property

from copista.clients.formats.document import Document, cell_at, confidence, kind_of, span_of
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Block, Glyph, Line, Points, Size, Tag, Word, bounds
from copista.clients.formats.tree import Element, attribute, children, name, number

BOX = ("HPOS", "VPOS", "WIDTH", "HEIGHT")
ROW = "copista_row"
"""Begins the id of a line that holds a row of its block's own text, and has no ink of its own."""
CELL = re.compile(r"row ([0-9]{1,5}), column ([0-9]{1,5})(?:, span ([0-9]+) by ([0-9]+))?")
"""ALTO has no cells, so Copista describes each in a tag."""


class AltoDocument(Document):
    ID = "ID"
    SIZE = ("WIDTH", "HEIGHT")
    ANGLE = "ROTATION"

    @cached_property
    def _tags(self) -> dict[str, Element]:
        return {tag.get("ID"): tag for tag in self.root.iterfind("{*}Tags/*")}

    def _unsized(self, size: Size) -> Size:
        unit = self.root.findtext("{*}Description/{*}MeasurementUnit", "pixel").strip()
        if unit != "pixel":
            raise BadFile(
                f"{self.source}: measures in {unit} but gives no page size, so it cannot be laid "
                "on its image; add WIDTH and HEIGHT to its Page"
            )
        return size

    def _blocks(self) -> list[Block]:
        references = self.root.iterfind("{*}ReadingOrder//{*}ElementRef")
        listed = dict.fromkeys(key for each in references for key in each.get("REF", "").split())
        ranks = {key: rank for rank, key in enumerate(listed)}

        def rank(block: Element) -> int:
            keys = (each.get("ID") for each in (block, *block.iterancestors(), *block))
            return next((ranks[key] for key in keys if key in ranks), len(ranks))

        return [self._block(each) for each in sorted(self.sheet.iter("{*}TextBlock"), key=rank)]

    def _is_checked(self, element: Element) -> bool:
        """By ALTO's correction status, of the element or of all its strings."""
        strings = children(element, "String")
        return element.get("CS") in ("true", "1") or (
            bool(strings) and all(map(self._is_checked, strings))
        )

    def _block(self, element: Element) -> Block:
        tags = [self._tags[key] for key in element.get("TAGREFS", "").split() if key in self._tags]
        labels = (tag.get("LABEL", "") for tag in tags)
        cell = CELL.search(" ".join(tag.get("DESCRIPTION", "") for tag in tags))
        lines = list(map(self._line, children(element, "TextLine")))
        return Block(
            id=self._id(element, "block"),
            kind=kind_of(" ".join([*labels, name(element.getparent())])),
            polygon=self._polygon(element),
            lines=tuple(line for line in lines if not line.id.startswith(ROW)),
            text="\n".join(line.text for line in lines if line.id.startswith(ROW)),
            cell=cell_at(int(cell[1]) - 1, int(cell[2]) - 1) if cell else None,
            span=span_of(number(cell[3]), number(cell[4])) if cell else (1, 1),
        )

    def _line(self, element: Element) -> Line:
        strings, polygon = children(element, "String"), self._polygon(element)
        words = tuple(map(self._word, strings))
        # Where a line has SP elements, strings with none between them touch.
        spaced = any(name(each) == "SP" for each in element[:-1])
        text, tags = "", []
        for word, string in zip(words, strings, strict=True):
            if "strikethrough" in string.get("STYLE", ""):
                tags.append(Tag("del", len(text), len(text + word.text)))
            text += word.text + ("" if spaced and not _space_after(string) else " ")
        chances = [word.confidence for word in words if word.confidence is not None]
        # eScriptorium keeps a whole line in one String.
        whole = len(words) == 1 and not words[0].glyphs and " " in words[0].text
        return Line(
            id=self._id(element, "line"),
            polygon=polygon,
            baseline=self._baseline(element.get("BASELINE", ""), polygon),
            text=text,
            confidence=sum(chances) / len(chances) if chances else None,
            words=() if whole or (len(words) == 1 and not text.strip()) else words,
            tags=tuple(tags),
        )

    def _word(self, element: Element) -> Word:
        glyphs = tuple(
            Glyph(
                id=self._id(glyph, "glyph"),
                polygon=self._polygon(glyph),
                text=glyph.get("CONTENT", ""),
                confidence=confidence(glyph.get("GC")),
            )
            for glyph in children(element, "Glyph")
        )
        text, polygon = element.get("CONTENT", "").strip(), self._polygon(element)
        following = next((e for e in element.itersiblings() if name(e) not in ("", "SP")), None)
        if following is not None and name(following) == "HYP":
            hyphen = _hyphen(following.get("CONTENT", ""))
            text = text.removesuffix(hyphen) + hyphen
        word = Word(
            id=self._id(element, "word"),
            polygon=polygon,
            text=text,
            confidence=confidence(element.get("WC")),
            glyphs=glyphs,
            checked=self._is_checked(element),
        )
        return self.words.setdefault(word.id, word)

    def _polygon(self, element: Element) -> Points:
        if shape := self.frame.polygon(attribute(element, "{*}Shape/{*}Polygon", "POINTS")):
            return shape
        x, y, width, height = (number(element.get(key)) for key in BOX)
        if x is None or y is None or width is None or height is None:
            return ()
        right, bottom = x + width, y + height
        return self.frame.polygon(f"{x} {y} {right} {y} {right} {bottom} {x} {bottom}")

    def _baseline(self, text: str, polygon: Points) -> Points:
        """Points since ALTO 4.2; before it, one height."""
        if number(text) is None:
            return self.frame.baseline(text)
        ((_, y),) = self.frame.points(f"0 {text}")
        x0, y0, x1, y1 = bounds(polygon)
        return ((x0, y), (x1, y)) if y0 < y <= y1 and not self.frame.turn else ()


def _hyphen(content: str) -> str:
    """Some programs write a hyphen's code, in decimal, in a code page of their choice."""
    if content.isdecimal():
        return "¬" if content == "172" else "-"
    return content.replace("\xad", "-")


def _space_after(string: Element) -> bool:
    return next(filter(None, map(name, string.itersiblings())), "") == "SP"
