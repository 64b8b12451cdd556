"""What there is to teach at some paths: labelled images, transcribed pages and editions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from copista.clients.formats import tree
from copista.clients.formats.errors import BadFile
from copista.clients.formats.images import opened
from copista.clients.formats.model import Ink, Line, Page
from copista.clients.formats.provenance import text_fingerprint
from copista.clients.inputs.files import File, Remark, folded, unheard, walk
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.samples import (
    Sample,
    Unlabelled,
    find_samples,
    sample_of,
    samples_at,
)
from copista.clients.inputs.scans import find_images, is_image, is_pdf
from copista.clients.inputs.source import Source
from copista.clients.inputs.text import read_text
from copista.learner.imaging.files import load_frame, upright_size
from copista.learner.text import as_written, says_something
from copista.proto.messages import Unit

LETTERS_TO_HEIGHT = 12
"""The most letters of a line that fit in a stretch as long as its image is high."""
TALLEST_WORD = 600
"""In pixels. A taller image is a line only if it is `ELONGATED`."""
ELONGATED = 3
UNCONFIRMED = "Copista wrote it and nobody has changed it; if it is right, teach with --confirm"


@dataclass(frozen=True)
class LabelledRegion:
    """A line, word or glyph to teach."""

    ink: Ink
    unit: Unit
    route: tuple[int, ...]
    """The number of its line on the page, then of its word, then of its glyph."""

    @property
    def typed(self) -> str:
        """Its label, with editorial marks. A word that lies within another's mark has a gap."""
        if isinstance(self.ink, Line):
            return self.ink.typed
        return self.ink.text if as_written(self.ink.text) == self.ink.label else self.ink.label

    def place(self, source: Source) -> str:
        return f"{source.name}#{self.ink.id or '.'.join(str(n + 1) for n in self.route)}"


def find_lessons(
    paths: Iterable[Path],
    *,
    characters: bool = False,
    recorded: Callable[[Source], Source] = lambda source: source,
    remark: Remark = unheard,
) -> list[Sample | Source | BadFile]:
    """The labelled images and the pages at `paths`, and what went wrong.

    `recorded` gives a page its record of what Copista wrote.
    """
    plain: list[Path] = []
    paged: list[Path] = []
    paired = _paired_apart(given := list(map(_scan_of, paths)))
    for path in given:
        (paged if path in paired or _holds_pages(path) else plain).append(path)
    if paged:  # Bare scans may be the images of XML files that lie elsewhere.
        scans = [path for path in plain if _holds_only_scans(path)]
        plain, paged = [path for path in plain if path not in scans], paged + scans
    beside = [
        item
        for path in paged
        for item in (samples_at(path) if path.is_dir() or is_image(path) else ())
        if not (path in paired and isinstance(item, Sample) and item.unit == "character")
    ]
    labelled = {s.path for s in beside if isinstance(s, Sample) and s.unit != "character"}
    pages = [
        page
        for page in find_pages(paged, remark=remark)
        if isinstance(page, BadFile) or page.xml or labelled.isdisjoint(page.paths)
    ]
    # A folder's name is no label for a page, and a lone character is no page.
    taken = {p for s in pages if isinstance(s, Source) and (s.xml or s.txt) for p in s.paths}
    samples = [
        item if isinstance(item, BadFile) or not characters else item.as_character()
        for item in beside
        if not isinstance(item, Unlabelled)
        and (isinstance(item, BadFile) or item.path in labelled or item.path not in taken)
    ]
    used = {item.path for item in samples if isinstance(item, Sample)}
    pages = [s for s in pages if isinstance(s, BadFile) or s.xml or used.isdisjoint(s.paths)]
    for folder in filter(Path.is_dir, plain):
        list(find_images([folder], remark=remark))
    lessons = (_as_line(recorded(page)) if isinstance(page, Source) else page for page in pages)
    return [*find_samples(plain, characters=characters), *samples, *lessons]


def labelled_regions(page: Page) -> Iterator[LabelledRegion]:
    """Each line that has a label; of any other its words, and failing those their glyphs."""
    for number, line in enumerate(page.lines):
        yield from _labelled(line, number)


def typed_regions(page: Page) -> Iterator[LabelledRegion]:
    """The same, and the lines that are all editorial marks, which are kept but not learned."""
    for number, line in enumerate(page.lines):
        yield from _typed(line, number)


def skipped(page: Page) -> Iterator[tuple[Line, str]]:
    """The lines that give nothing to teach, each with the reason."""
    for line in page.lines:
        if any(_typed(line, 0)):
            continue
        if line.standing == "unconfirmed":
            yield line, UNCONFIRMED
        elif not line.text:
            yield line, "it has no text"
        else:
            yield line, "it has no outline or baseline"


def _typed(line: Line, number: int) -> Iterator[LabelledRegion]:
    if says_something(line.typed) and (line.polygon or line.baseline):
        yield LabelledRegion(line, "line", (number,))
    else:
        yield from _labelled(line, number)


def _labelled(line: Line, number: int) -> Iterator[LabelledRegion]:
    if _has_letters(line) and (line.polygon or line.baseline):
        yield LabelledRegion(line, "line", (number,))
        return
    for place, word in enumerate(line.words):
        if _has_letters(word) and word.polygon:
            yield LabelledRegion(word, "word", (number, place))
            continue
        for index, glyph in enumerate(word.glyphs):
            if _has_letters(glyph) and glyph.polygon:
                yield LabelledRegion(glyph, "character", (number, place, index))


def _has_letters(ink: Ink) -> bool:
    return says_something(ink.label)


def _as_line(source: Source) -> Sample | Source | BadFile:
    """The text beside an image of one line is its label, unless Copista wrote it."""
    if source.xml or source.embedded or not source.txt or source.txt.inner:
        return source
    try:
        text, image = read_text(source.txt.path), source.scan.file.path
        if not _shows_one_line(image, text) or text_fingerprint(text) in source.written:
            return source
        return sample_of(image, text, str(source.txt))
    except BadFile as problem:
        return problem


def _scan_of(path: Path) -> Path:
    """An edition that is named stands for its scan. Any other .txt is a label sheet."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return path
    scans = (other for other in sorted(path.parent.iterdir()) if is_image(other))
    return next((scan for scan in scans if folded(scan.stem) == folded(path.stem)), path)


def _paired_apart(paths: list[Path]) -> set[Path]:
    """The paths that hold only pages' texts, and those that hold the scans of these texts."""
    if len(paths) < 2:
        return set()
    files = {path: [each for each in walk(path) if isinstance(each, Path)] for path in paths}
    scans = {
        path: {folded(file.stem) for file in own if is_image(file) or is_pdf(File(file))}
        for path, own in files.items()
    }
    paired = set()
    for path in (path for path in paths if not scans[path]):
        stems = {folded(f.stem) for f in files[path] if f.suffix.lower() in (".txt", ".xml")}
        stems |= {stem.rpartition("_")[0] for stem in stems}  # A PDF's pages are numbered.
        if others := {other for other in paths if scans[other] & stems}:
            paired |= {path, *others}
    return paired


def _holds_only_scans(path: Path) -> bool:
    return path.exists() and all(isinstance(item, Unlabelled) for item in samples_at(path))


def _holds_pages(path: Path) -> bool:
    """Whether `path` is or holds PAGE, ALTO, METS, a zip, a PDF, or a scan beside its edition."""
    files = [each for each in walk(path) if isinstance(each, Path)]
    texts = {
        (folder, folded(text.stem))
        for folder in {file.parent for file in files}
        for text in folder.glob("*.[tT][xX][tT]")
    }

    def is_page(file: Path) -> bool:
        if file.suffix.lower() == ".xml":
            return tree.kind(File(file).xml()) is not None
        has_text = (file.parent, folded(file.stem)) in texts
        return file.suffix.lower() in (".zip", ".pdf") or (has_text and is_image(file))

    try:
        return any(map(is_page, files))
    except BadFile:
        return True  # So that find_pages names the cause.


def _shows_one_line(path: Path, text: str) -> bool:
    """Whether a text of one row could fill the image, which has one band of writing."""
    if len(text.strip().splitlines()) != 1:
        return False
    with opened(path, path) as image:
        width, height = upright_size(image)
        if len(text.strip()) > LETTERS_TO_HEIGHT * width / height:
            return False
        if height > TALLEST_WORD and width < ELONGATED * height:
            return False
        grey = np.asarray(load_frame(image, 0).convert("L"), np.float32)
    # Writing changes shade along a row, and paper or a ruled line does not.
    busy = np.abs(np.diff(grey, prepend=grey[:, :1])).mean(axis=1)
    busy = np.convolve(busy - busy.min(), np.ones(height // 20 + 1), "same")
    bands = [len(list(rows)) for written, rows in groupby(busy > busy.max() / 2) if written]
    return sum(2 * band > max(bands) for band in bands) <= 1
