"""What writing a page into a PAGE or an ALTO tree has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace

from copista.clients.formats.document import Document
from copista.clients.formats.frame import DESCENT, baseline_of
from copista.clients.formats.model import Block, Ink, Line, Points, Word, bounds, rectangle
from copista.clients.formats.provenance import MARK, id_for
from copista.clients.formats.tree import Element


class Writer(ABC):
    def __init__(self, document: Document) -> None:
        self.document, self.frame = document, document.frame

    @abstractmethod
    def add_block(self, block: Block) -> Element: ...

    @abstractmethod
    def _new_line(self, parent: Element, key: str, line: Line) -> Element: ...

    @abstractmethod
    def _fill(self, element: Element, line: Line, given: dict[str, Element]) -> None:
        """Put a line's text in its element. `given` has the elements of the words that stay."""

    @abstractmethod
    def _word_elements(self, line: Element) -> list[Element]: ...

    def finish(self) -> None:  # noqa: B027
        """Bring up to date what depends on the lines."""

    def add_line(self, parent: Element, line: Line) -> Element:
        line = replace(line, polygon=self._outline(line))
        line = replace(line, baseline=line.baseline or baseline_of(line.polygon))
        element = self._new_line(parent, self._id(line, line, "line"), line)
        self._fill(element, line, {})
        return element

    def rewrite(self, old: Line, line: Line) -> None:
        """Put a reading in a given line. Words that others drew keep their ids and outlines."""
        element, given = self.document.elements[old.id], {}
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

    def middle(word: Word) -> float:
        x0, _, x1, _ = bounds(word.polygon)
        return (x0 + x1) / 2

    shares: list[list[Word]] = [[] for _ in given]
    keys, place = [word.id for word in given], 0
    for word in line.words or (Word(text=line.text, confidence=line.confidence),):
        if word.id in keys:
            place = keys.index(word.id)
        else:
            place = min(
                range(place, len(given)), key=lambda i: abs(middle(given[i]) - middle(word))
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
