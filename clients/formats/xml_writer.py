"""What the writers of PAGE and ALTO have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace

from copista.clients.formats.coordinates import DESCENT, baseline_of
from copista.clients.formats.document import Document
from copista.clients.formats.model import (
    Block,
    Ink,
    Line,
    Points,
    Table,
    Word,
    bounds,
    rectangle,
    with_tables,
)
from copista.clients.formats.provenance import (
    MARK,
    id_for,
)
from copista.clients.formats.tree import Element


class Writer(ABC):
    def __init__(self, document: Document) -> None:
        self.document, self.frame = document, document.frame

    @abstractmethod
    def add_block(self, block: Block) -> Element: ...

    def add_table(self, table: Table) -> list[Element]:
        """The elements of its cells."""
        return [self.add_block(cell) for cell in table.cells.values()]

    @abstractmethod
    def _new_line(self, parent: Element, key: str) -> Element:
        """An empty element after a block's last line."""

    @abstractmethod
    def _set_shape(self, element: Element, line: Line) -> None: ...

    @abstractmethod
    def _fill(self, element: Element, line: Line, given: dict[str, Element]) -> None:
        """Put a line's text in its element. `given` has the elements of the words that stay."""

    @abstractmethod
    def _word_elements(self, line: Element) -> list[Element]: ...

    def finish(self) -> None:  # noqa: B027
        """Bring up to date what depends on the lines."""

    def add_blocks(self, blocks: Iterable[Block]) -> None:
        """With their lines."""
        for part in with_tables(blocks):
            if isinstance(part, Table):
                added = list(zip(self.add_table(part), part.cells.values(), strict=True))
            else:
                added = [(self.add_block(part), part)]
            for element, block in added:
                self.put_lines(element, block.lines)

    def put_lines(self, block: Element, lines: Sequence[Line], former: Sequence[str] = ()) -> None:
        """Give a block these lines, in this order. The `former` ones are those that it had."""
        if [line.id for line in lines] == list(former):
            return
        for line in lines:
            if (own := self.document.elements.get(line.id)) is not None:
                block.replace(self._new_line(block, ""), own)
            else:
                line = self._outlined(line)
                element = self._new_line(block, self._id(line, line, "line"))
                self._set_shape(element, line)
                self._fill(element, line, {})
        self._reordered(block)

    def _reordered(self, block: Element) -> None:  # noqa: B027
        """Bring up to date whatever else in the file gives the order of a block's lines."""

    def reshape(self, line: Line) -> None:
        """Give one of the file's lines another outline."""
        self._set_shape(self.document.elements[line.id], self._outlined(line))

    def rewrite(self, line: Line) -> None:
        """Give it another text. Words that others drew keep their ids and outlines."""
        element, given = self.document.elements[line.id], {}
        for each in self._word_elements(element):
            key = each.get(self.document.ID, "")
            if key and not MARK.match(key) and key in self.document.words:
                given[key] = each
        if given:
            line = replace(line, words=_shared([self.document.words[key] for key in given], line))
        self._fill(element, line, given)

    def _id(self, part: Ink, line: Line, fallback: str) -> str:
        stale = MARK.match(part.id) and part is not line
        return self.document.ids.new(id_for(line, fallback) if stale or not part.id else part.id)

    def _outlined(self, line: Line) -> Line:
        polygon = self._outline(line)
        return replace(line, polygon=polygon, baseline=line.baseline or baseline_of(polygon))

    def _outline(self, line: Line) -> Points:
        if line.polygon:
            return line.polygon
        if around := enclosing(line.words):
            return around
        x0, y0, x1, y1 = bounds(line.baseline)
        height = self.frame.size[1] / 40  # A common number of lines to a page.
        return rectangle(x0, y0 - round(height * (1 - DESCENT)), x1, y1 + round(height * DESCENT))


def enclosing(parts: Iterable[Ink]) -> Points:
    points = tuple(point for part in parts for point in part.polygon)
    return rectangle(*bounds(points)) if points else ()


def _shared(given: list[Word], line: Line) -> tuple[Word, ...]:
    """The given words, each with the words of a reading that lie nearest to it, in order."""

    def middle(word: Word) -> tuple[float, float]:
        x0, y0, x1, y1 = bounds(word.polygon)
        return (x0 + x1) / 2, (y0 + y1) / 2

    shares: list[list[Word]] = [[] for _ in given]
    keys, place = [word.id for word in given], 0
    for word in line.words or (Word(text=line.text, confidence=line.confidence),):
        if word.id in keys:
            place = keys.index(word.id)
        else:
            place = min(
                range(place, len(given)), key=lambda i: math.dist(middle(given[i]), middle(word))
            )
        shares[place].append(word)
    return tuple(
        replace(
            word,
            text=" ".join(each.text for each in share),
            confidence=min((w.confidence for w in share if w.confidence is not None), default=None),
            glyphs=(),
            checked=bool(share) and all(each.checked for each in share),
        )
        for word, share in zip(given, shares, strict=True)
    )
