"""What there is to teach at some paths: labelled images, transcribed pages and editions."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from copista.clients.formats.errors import BadFile
from copista.clients.formats.marks import GAP
from copista.clients.formats.model import Ink, Line, Page
from copista.clients.formats.provenance import text_fingerprint
from copista.clients.inputs.finding import find_pages, holds_pages
from copista.clients.inputs.folders import Remark, find_images, folded, is_image, unheard
from copista.clients.inputs.lines import shows_one_line
from copista.clients.inputs.samples import (
    Sample,
    Unlabelled,
    find_samples,
    marked_sample,
    samples_at,
)
from copista.clients.inputs.source import Source
from copista.clients.inputs.text import read_text
from copista.proto.messages import Unit

UNCONFIRMED = "Copista wrote it and nobody has changed it; if it is right, teach with --confirm"


@dataclass(frozen=True)
class Piece:
    """A line, word or glyph to teach."""

    ink: Ink
    unit: Unit
    route: tuple[int, ...]
    """The number of its line on the page, then of its word, then of its glyph."""

    def place(self, source: Source) -> str:
        return f"{source.name}#{self.ink.id or '.'.join(str(n + 1) for n in self.route)}"


def find_lessons(
    paths: Iterable[Path],
    *,
    characters: bool = False,
    written: Container[str] = (),
    remark: Remark = unheard,
) -> list[Sample | Source | BadFile]:
    """The labelled images and the pages at `paths`, and what went wrong."""
    plain: list[Path] = []
    paged: list[Path] = []
    for path in map(_scan_of, paths):
        (paged if holds_pages(path) or _holds_edition(path) else plain).append(path)
    if paged:  # Bare scans may be the images of XML files that lie elsewhere.
        scans = [path for path in plain if _holds_only_scans(path)]
        plain, paged = [path for path in plain if path not in scans], paged + scans
    beside = [
        item for path in paged if path.is_dir() or is_image(path) for item in samples_at(path)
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
    lessons = (_as_line(page, written) if isinstance(page, Source) else page for page in pages)
    return [*find_samples(plain, characters=characters), *samples, *lessons]


def pieces(page: Page) -> Iterator[Piece]:
    """Each line that has a label; of any other its words, and failing those their glyphs."""
    for number, line in enumerate(page.lines):
        yield from _pieces(line, number)


def skipped(page: Page) -> Iterator[tuple[Line, str]]:
    """The lines that give nothing to teach, each with the reason."""
    for line in page.lines:
        if any(_pieces(line, 0)):
            continue
        if line.standing == "unconfirmed":
            yield line, UNCONFIRMED
        elif not line.text:
            yield line, "it has no text"
        elif _has_letters(line):
            yield line, "it has no outline or baseline"
        else:
            yield line, "its text is all editorial marks"


def _pieces(line: Line, number: int) -> Iterator[Piece]:
    if _has_letters(line) and (line.polygon or line.baseline):
        yield Piece(line, "line", (number,))
        return
    for place, word in enumerate(line.words):
        if _has_letters(word) and word.polygon:
            yield Piece(word, "word", (number, place))
            continue
        for index, glyph in enumerate(word.glyphs):
            if _has_letters(glyph) and glyph.polygon:
                yield Piece(glyph, "character", (number, place, index))


def _has_letters(ink: Ink) -> bool:
    return bool(ink.label.replace(GAP, "").strip())


def _as_line(source: Source, written: Container[str]) -> Sample | Source | BadFile:
    """The text beside an image of one line is its label, unless Copista wrote it."""
    if source.xml or source.embedded or not source.txt or source.txt.inner:
        return source
    try:
        text, image = read_text(source.txt.path), source.scan.file.path
        if text_fingerprint(text) in written or not shows_one_line(image, text):
            return source
        return marked_sample(image, text, str(source.txt))
    except BadFile as problem:
        return problem


def _scan_of(path: Path) -> Path:
    """An edition that is named stands for its scan. Any other .txt is a label sheet."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return path
    scans = (other for other in sorted(path.parent.iterdir()) if is_image(other))
    return next((scan for scan in scans if folded(scan.stem) == folded(path.stem)), path)


def _holds_only_scans(path: Path) -> bool:
    return path.exists() and all(isinstance(item, Unlabelled) for item in samples_at(path))


def _holds_edition(path: Path) -> bool:
    scans = [s for s in find_images([path]) if isinstance(s, Path) and is_image(s) and s.exists()]
    texts = {
        (folder, folded(file.stem))
        for folder in {scan.parent for scan in scans}
        for file in folder.glob("*.[tT][xX][tT]")
    }
    return any((scan.parent, folded(scan.stem)) in texts for scan in scans)
