"""Giving labels to a daemon, and telling the user what became of each."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from copista.clients.cli.documents import lines_of, store
from copista.clients.cli.terminal import Failures, note, print_row, progress
from copista.clients.client import Client
from copista.clients.editions import MATCH
from copista.clients.files.lessons import pieces
from copista.clients.files.samples import Sample
from copista.clients.files.text import BadFile
from copista.clients.formats.model import Page
from copista.clients.formats.source import Source
from copista.proto.errors import Refused
from copista.proto.messages import Read, Teach, Unit
from copista.proto.replies import Receipt


@dataclass(frozen=True)
class Lesson:
    place: str
    """Where the user finds it."""
    text: str
    unit: Unit
    ink: Sample | str
    """An image file, or the id of a region."""


@dataclass
class Teacher:
    client: Client
    author: str | None
    failures: Failures
    learned: list[Lesson] = field(default_factory=list)
    refused: int = 0

    def page_lessons(self, source: Source, page: Page) -> Iterator[Lesson]:
        """Store a page, whose labels on regions that it no longer has go out of force."""
        lines = list(lines_of(store(self.client, source, page, replace=True)))
        for piece in pieces(page):
            region = lines[piece.route[0]]
            place = piece.place(source)
            for index in piece.route[1:]:
                region = region.parts[index]
            if region.legible:
                yield Lesson(place, piece.ink.label, piece.unit, region.id)
            else:
                note(f"{place}: skipped, since its outline holds nothing of the page")

    def teach(self, lessons: Iterable[Lesson]) -> list[tuple[Lesson, Receipt]]:
        """Put labels in the journal, which is much quicker than learning them."""
        sent: deque[Lesson] = deque()

        def teaches() -> Iterator[Teach]:
            for lesson in lessons:
                if isinstance(lesson.ink, str):
                    message = Teach(text=lesson.text, target=lesson.ink, **self._head())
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
            else:
                receipts.append((lesson, outcome))
        return receipts

    def settle(self, receipts: Iterable[tuple[Lesson, Receipt]]) -> None:
        """Wait for each label to be learned. Real pages have odd lines, which fail no file."""
        for lesson, receipt in receipts:
            if set_aside := self.client.wait(receipt.seq):
                report = note if isinstance(lesson.ink, str) else self.failures.add
                report(f"{lesson.place}: {set_aside[0].error.message}")
                self.refused += 1
            else:
                print_row(receipt.id, lesson.place, lesson.text)
                self.learned.append(lesson)

    def check_lines(self) -> int:
        """Name and count the lines that do not fit their ink, now that the hand can tell."""
        lines = [lesson for lesson in self.learned if lesson.unit == "line"]
        doubts = 0
        for lesson, outcome in zip(
            progress(lines, "Checking"), self.client.read_many(map(self._check, lines)), strict=True
        ):
            if isinstance(outcome, Refused):
                note(f"{lesson.place}: could not be checked: {outcome}")
            elif outcome.confidence < MATCH:
                note(f"{lesson.place}: may be wrong or partial, as it fits poorly: {lesson.text}")
                doubts += 1
        return doubts

    def _check(self, lesson: Lesson) -> Read:
        if isinstance(lesson.ink, str):
            return Read(target=lesson.ink, expect=lesson.text, **self.client.head())
        return Read(lesson.ink.load(), "line", expect=lesson.text, **self.client.head())

    def _head(self) -> dict[str, Any]:
        return {"author": self.author, **self.client.head()}
