"""Teaching a hand from labelled images and transcribed pages."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Glyph, Line, Page, Word
from copista.clients.formats.provenance import mark
from copista.clients.inputs.lessons import UNCONFIRMED, LabelledRegion, skipped, typed_regions
from copista.clients.inputs.samples import Sample
from copista.clients.inputs.source import Source
from copista.clients.inputs.spreadsheets import Sheet
from copista.clients.workflows.add import store
from copista.clients.workflows.report import Report
from copista.learner.text import GAP, as_written
from copista.proto.errors import Refused
from copista.proto.messages import Teach, Unit
from copista.proto.replies import Kept, Receipt, Region

DOUBT = 0.9
"""A line that the hand doubts more than this is named."""
SUSPECTS = 1_000


@dataclass(frozen=True)
class PlannedLabel:
    place: str
    """Where the user finds it."""
    text: str
    unit: Unit
    ink: Sample | str
    """An image file, or the id of a region."""
    seen: str | None = None
    """The region's label, if the file was edited from that."""

    @property
    def name(self) -> str:
        """What the daemon knows its ink by: a region's id, or an image's source."""
        if isinstance(self.ink, str):
            return self.ink
        return self.place.encode(errors="replace").decode()


@dataclass(frozen=True)
class Edition:
    source: Source
    page: Page | None
    """Its layout, where an XML file gives one with no text."""
    text: str
    confirm: bool = False
    """Whether a person vouches for the lines of it that Copista wrote."""


@dataclass
class Plan:
    """All that the paths hold."""

    samples: list[Sample] = field(default_factory=list)
    pages: list[tuple[Source, Page]] = field(default_factory=list)
    editions: list[Edition] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    scans: list[Source] = field(default_factory=list)
    """Those that the sheets may name."""
    confirm: bool = False
    """Whether a person vouches for the text that Copista wrote."""
    skips: list[tuple[str, str]] = field(default_factory=list)
    """The place of each line or page that is left out, and the reason."""

    def add(self, source: Source) -> None:
        page = source.page(self.confirm)
        if page and (any(typed_regions(page)) or not source.txt):
            self.skips += [(f"{source.name}#{line.id}", why) for line, why in skipped(page)]
            if any(typed_regions(page)) or page.stored_as is not None:
                self.pages.append((source, page))
            elif not any(page.lines):
                self.skips.append((source.name, "its XML has no lines"))
            return
        text = source.edition(self.confirm) or ""
        ours = text != (source.edition(confirm=True) or "")
        if text.replace(GAP, "").strip():
            self.editions.append(Edition(source, page, text, self.confirm))
            if ours:
                self.skips.append((f"part of {source.txt}", UNCONFIRMED))
        elif ours:
            self.skips.append((str(source.txt), UNCONFIRMED))
        else:
            self.skips.append((source.name, "it has no text, in a PAGE, ALTO or .txt file"))

    def texts(self) -> Iterator[tuple[str, str]]:
        """The place and text of every label and edition."""
        for sample in self.samples:
            yield str(sample.path), as_written(sample.text)
        for source, page in self.pages:
            for labelled in typed_regions(page):
                yield labelled.place(source), labelled.ink.label
        for edition in self.editions:
            yield edition.source.name, edition.text


@dataclass
class Teacher:
    client: Client
    author: str | None
    report: Report
    merge: bool = True
    """Whether what people did since a file was made stays as it is."""
    learned: list[tuple[PlannedLabel, Receipt]] = field(default_factory=list)
    """The labels that the hand has been given, learned so far or not."""
    clashes: int = 0
    """How many corrections were kept although their file says otherwise."""

    def page_lessons(self, source: Source, page: Page) -> Iterator[PlannedLabel]:
        """Store a page, whose labels on regions that it no longer has go out of force."""
        replace = any(typed_regions(page))
        layout = store(self.client, source, page, replace=replace, merge=self.merge, leaf=False)
        held = {line.id: line for block in layout.blocks for line in block.lines}
        kept = {each.line: each for each in layout.kept}
        lines = list(page.lines)
        for labelled in typed_regions(page):
            place, number = labelled.place(source), labelled.route[0]
            if number in kept:
                self._keep(place, labelled.typed, kept[number])
            elif region := _part(held.get(layout.given[number]), labelled, lines[number]):
                is_basis = region.label and lines[number].basis == mark(region.label)
                yield PlannedLabel(
                    place,
                    labelled.typed,
                    labelled.unit,
                    region.id,
                    region.label if is_basis else None,
                )
            else:
                self.report.remark(f"{place}: skipped, since its outline holds nothing of the page")

    def teach(self, lessons: Iterable[PlannedLabel]) -> list[tuple[PlannedLabel, Receipt]]:
        """Put labels in the journal, which is much quicker than learning them."""
        sent: deque[PlannedLabel] = deque()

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
                        self.report.add(problem)
                        continue
                    message = Teach(
                        image, lesson.text, lesson.unit, source=lesson.name, **self._head()
                    )
                sent.append(lesson)
                yield message

        receipts = []
        for outcome in self.client.teach_many(teaches()):
            lesson = sent.popleft()
            if isinstance(outcome, Refused):
                self.report.add(f"{lesson.place}: {outcome}")
            elif outcome.kept:
                self._keep(lesson.place, lesson.text, outcome.kept[0])
            else:
                receipts.append((lesson, outcome))
        return receipts

    def wait(self, receipts: Iterable[tuple[PlannedLabel, Receipt]]) -> None:
        """Wait for the hand to take each label."""
        for lesson, receipt in receipts:
            self.client.wait(receipt.seq)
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
                self.report.remark(
                    f"{lesson.place}: stands, but is not learned so far: {error.message}"
                )
                unlearned += 1
            elif lesson.unit == "line":
                lines.append(lesson)
        return unlearned, self._name_doubted(lines)

    def _keep(self, place: str, text: str, kept: Kept) -> None:
        if kept.clash and kept.text != text:
            self.clashes += 1
            self.report.remark(
                f"{place}: kept the correction {kept.text!r}, where the file has {text!r}"
            )

    def _name_doubted(self, lines: list[PlannedLabel]) -> int:
        """A line that was learned seems to fit afterwards, so the hand's earlier doubt counts."""
        suspects = [each for each in self.client.suspects(SUSPECTS) if each.doubt > DOUBT]
        names = {name for each in suspects for name in (each.id, each.source)}
        doubted = [line for line in lines if line.name in names]
        for line in doubted:
            self.report.remark(
                f"{line.place}: may be wrong or partial, as it fits poorly: {line.text}"
            )
        return len(doubted)

    def _head(self) -> dict[str, Any]:
        return {"author": self.author, "merge": self.merge, **self.client.head()}


def _part(region: Region | None, labelled: LabelledRegion, line: Line) -> Region | None:
    """The legible region of a label within its line's, whose parts may be an earlier file's."""
    inks: tuple[Word, ...] | tuple[Glyph, ...] = line.words
    for index in labelled.route[1:]:
        ink, parts = inks[index], region.parts if region else []
        region = next((part for part in parts if tuple(part.polygon) == ink.polygon), None)
        inks = ink.glyphs if isinstance(ink, Word) else ()
    return region if region and region.legible else None
