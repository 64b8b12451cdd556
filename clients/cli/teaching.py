"""Giving labels to a daemon, and telling the user what became of each."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from copista.clients.cli.documents import lines_of, store
from copista.clients.cli.terminal import Failures, print_row, progress
from copista.clients.client import Client
from copista.clients.editions import MATCH
from copista.clients.files.lessons import Piece, pieces
from copista.clients.files.samples import Sample
from copista.clients.files.text import BadFile
from copista.clients.formats.model import Glyph, Line, Page, Word
from copista.clients.formats.provenance import mark
from copista.clients.formats.source import Source
from copista.proto.errors import Refused
from copista.proto.messages import Read, Teach, Unit
from copista.proto.replies import Kept, Receipt, Region


@dataclass(frozen=True)
class Lesson:
    place: str
    """Where the user finds it."""
    text: str
    unit: Unit
    ink: Sample | str
    """An image file, or the id of a region."""
    seen: str | None = None
    """The region's label, if the file was edited from that."""


@dataclass
class Teacher:
    client: Client
    author: str | None
    failures: Failures
    merge: bool = True
    """Whether what people did since a file was made stays as it is."""
    learned: list[tuple[Lesson, Receipt]] = field(default_factory=list)
    """The labels that the hand has been given, learned so far or not."""
    clashes: int = 0
    """How many corrections were kept although their file says otherwise."""

    def page_lessons(self, source: Source, page: Page) -> Iterator[Lesson]:
        """Store a page, whose labels on regions that it no longer has go out of force."""
        layout = store(self.client, source, page, replace=True, merge=self.merge)
        held = {line.id: line for line in lines_of(layout)}
        kept = {each.line: each for each in layout.kept}
        lines = list(page.lines)
        for piece in pieces(page):
            place, number = piece.place(source), piece.route[0]
            if number in kept:
                self._keep(place, piece.ink.label, kept[number])
            elif region := _part(held.get(layout.given[number]), piece, lines[number]):
                is_basis = region.label and lines[number].basis == mark(region.label)
                yield Lesson(
                    place,
                    piece.ink.label,
                    piece.unit,
                    region.id,
                    region.label if is_basis else None,
                )
            else:
                self.failures.remark(
                    f"{place}: skipped, since its outline holds nothing of the page"
                )

    def teach(self, lessons: Iterable[Lesson]) -> list[tuple[Lesson, Receipt]]:
        """Put labels in the journal, which is much quicker than learning them."""
        sent: deque[Lesson] = deque()

        def teaches() -> Iterator[Teach]:
            for lesson in lessons:
                if isinstance(lesson.ink, str):
                    message = Teach(
                        text=lesson.text, target=lesson.ink, seen=lesson.seen, **self._head()
                    )
                else:
                    try:
                        image = lesson.ink.load()
                    except BadFile as problem:
                        self.failures.add(problem)
                        continue
                    source = lesson.place.encode(errors="replace").decode()
                    message = Teach(image, lesson.text, lesson.unit, source=source, **self._head())
                sent.append(lesson)
                yield message

        receipts = []
        for outcome in self.client.teach_many(teaches()):
            lesson = sent.popleft()
            if isinstance(outcome, Refused):
                self.failures.add(f"{lesson.place}: {outcome}")
            elif outcome.kept:
                self._keep(lesson.place, lesson.text, outcome.kept[0])
            else:
                receipts.append((lesson, outcome))
        return receipts

    def settle(self, receipts: Iterable[tuple[Lesson, Receipt]]) -> None:
        """Wait for the hand to take each label."""
        for lesson, receipt in receipts:
            self.client.wait(receipt.seq)
            print_row(receipt.id, lesson.place, lesson.text)
            self.learned.append((lesson, receipt))

    def review(self) -> tuple[int, int]:
        """Name and count the labels that are set aside, and the lines that fit poorly.

        Real pages have a few of each, so they fail no file.
        """
        if not self.learned:
            return 0, 0
        seqs = [receipt.seq for _, receipt in self.learned]
        reasons = {each.id: each.error for each in self.client.wait(max(seqs), since=min(seqs))}
        unlearned, lines = 0, []
        for lesson, receipt in self.learned:
            if error := reasons.get(receipt.id):
                self.failures.remark(
                    f"{lesson.place}: stands, but is not learned so far: {error.message}"
                )
                unlearned += 1
            elif lesson.unit == "line":
                lines.append(lesson)
        return unlearned, self._check_lines(lines)

    def _keep(self, place: str, text: str, kept: Kept) -> None:
        if kept.clash and kept.text != text:
            self.clashes += 1
            self.failures.remark(
                f"{place}: kept the correction {kept.text!r}, where the file has {text!r}"
            )

    def _check_lines(self, lines: list[Lesson]) -> int:
        doubts, remark = 0, self.failures.remark
        for lesson, outcome in zip(
            progress(lines, "Checking"), self.client.read_many(map(self._check, lines)), strict=True
        ):
            if isinstance(outcome, Refused):
                remark(f"{lesson.place}: could not be checked: {outcome}")
            elif outcome.confidence < MATCH:
                remark(f"{lesson.place}: may be wrong or partial, as it fits poorly: {lesson.text}")
                doubts += 1
        return doubts

    def _check(self, lesson: Lesson) -> Read:
        if isinstance(lesson.ink, str):
            return Read(target=lesson.ink, expect=lesson.text, **self.client.head())
        return Read(lesson.ink.load(), "line", expect=lesson.text, **self.client.head())

    def _head(self) -> dict[str, Any]:
        return {"author": self.author, "merge": self.merge, **self.client.head()}


def _part(region: Region | None, piece: Piece, line: Line) -> Region | None:
    """A piece's legible region within its line's, whose parts may be an earlier file's."""
    inks: tuple[Word, ...] | tuple[Glyph, ...] = line.words
    for index in piece.route[1:]:
        ink, parts = inks[index], region.parts if region else []
        region = next((part for part in parts if tuple(part.polygon) == ink.polygon), None)
        inks = ink.glyphs if isinstance(ink, Word) else ()
    return region if region and region.legible else None
