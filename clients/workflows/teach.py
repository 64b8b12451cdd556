"""Teaching a hand from labelled images, transcribed pages and editions."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from copista.clients.client import Client
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Glyph, Line, Page, Word
from copista.clients.formats.provenance import mark
from copista.clients.inputs.lessons import UNCONFIRMED, LabelledRegion, labelled_regions, skipped
from copista.clients.inputs.samples import Sample
from copista.clients.inputs.source import Source
from copista.clients.workflows.add import store
from copista.clients.workflows.editions import MATCH, MAX_CHARACTERS, distribute
from copista.clients.workflows.outputs import Written
from copista.clients.workflows.report import Report, counted
from copista.learner.text import GAP
from copista.proto.errors import Refused
from copista.proto.messages import Read, Teach, Unit
from copista.proto.replies import Kept, Receipt, Region, Transcription

DOUBT = 0.9
"""A line that the hand doubts more than this is named."""
SUSPECTS = 1_000
LEAST_SHARE = 0.25
"""If fewer of an edition's words match, those that do may be chance, and none is taught."""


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


@dataclass
class Plan:
    """All that the paths hold."""

    samples: list[Sample] = field(default_factory=list)
    pages: list[tuple[Source, Page]] = field(default_factory=list)
    editions: list[Edition] = field(default_factory=list)
    skips: list[tuple[str, str]] = field(default_factory=list)
    """The place of each line or page that is left out, and the reason."""

    def add(self, source: Source, written: Written, confirm: bool) -> None:
        page = source.page(written, confirm=confirm)
        if page and (any(labelled_regions(page)) or not source.txt):
            self.skips += [(f"{source.name}#{line.id}", why) for line, why in skipped(page)]
            if any(labelled_regions(page)) or page.stored_as is not None:
                self.pages.append((source, page))
            elif not any(page.lines):
                self.skips.append((source.name, "its XML has no lines"))
            return
        text = source.edition(written, confirm=confirm) or ""
        ours = text != (source.edition(confirm=True) or "")
        if text.replace(GAP, "").strip():
            self.editions.append(Edition(source, page, text))
            if ours:
                self.skips.append((f"part of {source.txt}", UNCONFIRMED))
        elif ours:
            self.skips.append((str(source.txt), UNCONFIRMED))
        else:
            self.skips.append((source.name, "it has no text, in a PAGE, ALTO or .txt file"))

    def texts(self) -> Iterator[tuple[str, str]]:
        """The place and text of every label and edition."""
        for sample in self.samples:
            yield str(sample.path), sample.text
        for source, page in self.pages:
            for labelled in labelled_regions(page):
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
    learned: list[tuple[Lesson, Receipt]] = field(default_factory=list)
    """The labels that the hand has been given, learned so far or not."""
    clashes: int = 0
    """How many corrections were kept although their file says otherwise."""

    def page_lessons(self, source: Source, page: Page) -> Iterator[Lesson]:
        """Store a page, whose labels on regions that it no longer has go out of force."""
        replace = any(labelled_regions(page))
        layout = store(self.client, source, page, replace=replace, merge=self.merge, leaf=False)
        held = {line.id: line for block in layout.blocks for line in block.lines}
        kept = {each.line: each for each in layout.kept}
        lines = list(page.lines)
        for labelled in labelled_regions(page):
            place, number = labelled.place(source), labelled.route[0]
            if number in kept:
                self._keep(place, labelled.ink.label, kept[number])
            elif region := _part(held.get(layout.given[number]), labelled, lines[number]):
                is_basis = region.label and lines[number].basis == mark(region.label)
                yield Lesson(
                    place,
                    labelled.ink.label,
                    labelled.unit,
                    region.id,
                    region.label if is_basis else None,
                )
            else:
                self.report.remark(f"{place}: skipped, since its outline holds nothing of the page")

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

    def wait(self, receipts: Iterable[tuple[Lesson, Receipt]]) -> None:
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

    def _name_doubted(self, lines: list[Lesson]) -> int:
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


class _TooFew(BadFile):
    """Too little of an edition matches, which more teaching may change."""


def teach_editions(teacher: Teacher, editions: list[Edition]) -> None:
    """Each page is learned before the next is read. One that came too early gets another turn."""
    while editions:
        waiting: list[tuple[Edition, _TooFew]] = []
        for edition in teacher.report.progress(editions, "Aligning"):
            try:
                teacher.wait(teacher.teach(_matching(teacher, edition)))
            except _TooFew as problem:
                waiting.append((edition, problem))
            except BadFile as problem:
                teacher.report.add(problem)
        if len(waiting) == len(editions):
            for _, reason in waiting:
                teacher.report.add(reason)
            return
        editions = [edition for edition, _ in waiting]


def _matching(teacher: Teacher, edition: Edition) -> list[Lesson]:
    client, note = teacher.client, teacher.report.remark
    name, words = edition.source.name, edition.text.split()
    if len(edition.text) > MAX_CHARACTERS:
        raise BadFile(f"{name}: its text has over {MAX_CHARACTERS:,} characters; give one page's")
    layout = store(client, edition.source, edition.page, merge=teacher.merge, leaf=False)
    blocks = sorted(layout.blocks, key=lambda block: block.kind == "margin")
    ids = [line.id for block in blocks for line in block.lines if line.legible]
    readings = _read(client, ((id, None) for id in ids))
    shares = distribute(edition.text, [reading.text if reading else "" for reading in readings])
    given = [(n, ids[n], share) for n, share in enumerate(shares) if set(share.words) - {GAP}]
    checks = _read(client, ((id, " ".join(share.words)) for _, id, share in given))

    lessons, seen, doubted = [], set[int](), set[int]()
    for (number, id, share), check in zip(given, checks, strict=True):
        confidences = (w.confidence for w in (check.words if check else ()) if w.text != GAP)
        kept = [w if w != GAP and next(confidences, 0) >= MATCH else GAP for w in share.words]
        seen.update(share.places)
        doubted.update(place for place, word in zip(share.places, kept, strict=True) if word == GAP)
        reading = readings[number]
        # Someone's whole transcription of a line is worth more than a part of the edition's.
        whole = reading and reading.confirmed and GAP not in reading.text
        if set(kept) != {GAP} and not (whole and GAP in kept):
            text = " ".join(GAP if gap else " ".join(run) for gap, run in groupby(kept, GAP.__eq__))
            lessons.append(Lesson(f"{name}#{number + 1}", text, "line", id))

    typed = {place for place, word in enumerate(words) if word != GAP}
    matched = (seen - doubted) & typed
    summary = (
        f"{name}: {len(matched):,} of the edition's {counted(len(typed), 'word')} match the ink"
    )
    if len(matched) < LEAST_SHARE * len(typed):
        raise _TooFew(
            f"{summary}, so none was taught; either the text is another page's, or "
            "the hand knows too little yet: first teach it a page or two with line transcriptions"
        )
    note(summary)
    for missed, run in groupby(range(len(words)), (typed - matched).__contains__):
        if missed:
            places = list(run)
            passage = " ".join(words[place] for place in places)
            note(f"{name}: not taught, at word {places[0] + 1}: {passage}")
    return lessons


def _read(client: Client, lines: Iterable[tuple[str, str | None]]) -> list[Transcription | None]:
    """Each line's reading, free or of an expected text; None where there can be none."""
    reads = (Read(target=id, expect=text, **client.head()) for id, text in lines)
    return [None if isinstance(each, Refused) else each for each in client.read_many(reads)]
