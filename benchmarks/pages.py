"""Whole pages through the real commands: error rates by lines, from scans and from editions."""

import atexit
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp

from lxml import etree
from PIL import Image, ImageStat

from benchmarks.figure import Figure, error_rate
from benchmarks.peer import seconds
from copista.clients.formats.model import Page
from copista.clients.inputs.finding import find_pages
from copista.learner.scores import Scores

WASHINGTON = "washington/pages"
CORPORA = {
    "Washington": WASHINGTON,
    "Zifar": "zifar",
    "Diálogos": "dialogos",
    "Photographs": "photographs",
}
TARGETS = ((0.021, 0.013, 0.009), (0.088, 0.08, 0.038), (0.048, 0.026, 0.023), (0.19, 0.12, 0.095))
"""For each corpus: untaught, after a `FEW` lines, and after all."""
FEW = 30
TURN_DEGREES, SCALE = 4, 2 / 3
PAGES_BY_LINES = 2
ALTERED = 10
"""One word in this many of an edition is swapped for another of its words."""
COPIES = 4
"""How often the timed collection holds each of Washington's pages."""


def given_lines(corpora: Path) -> Iterator[Figure]:
    for (name, folder), targets in zip(CORPORA.items(), TARGETS, strict=True):
        for count, target in zip((0, FEW, None), targets, strict=True):
            rate = by_lines(taught(corpora / folder, count), corpora / folder)
            yield error_rate(
                f"{name}, {'all' if count is None else count} lines: CER", rate, target
            )


def scans(corpora: Path) -> Iterator[Figure]:
    for name, folder in list(CORPORA.items())[:3]:
        for count in (0, None):
            rate = from_scans(taught(corpora / folder, count), corpora / folder)
            yield error_rate(
                f"{name} from scans, {'all' if count is None else count} lines: CER", rate
            )
    corpus = corpora / WASHINGTON
    turned = from_scans(taught(corpus, None), corpus, turned=True)
    yield error_rate("Washington from scans, turned 4° and scaled to ⅔: CER", turned)


def editions(corpora: Path) -> Iterator[Figure]:
    corpus, chance = corpora / WASHINGTON, random.Random(0)
    folder = lines_only(corpus / "train")
    for stem, page in list(pages(folder).items())[PAGES_BY_LINES:]:
        words = running_text(page).split()
        for place in chance.sample(range(len(words)), len(words) // ALTERED):
            words[place] = chance.choice([word for word in words if word != words[place]])
        (folder / f"{stem}.txt").write_text(" ".join(words), encoding="utf-8")
        (folder / f"{stem}.xml").unlink()
    rate, ten_pages = by_lines(teach(folder), corpus), by_lines(taught(corpus, None), corpus)
    work = "Washington, two pages by lines and eight altered editions: CER"
    yield error_rate(work, rate, ten_pages + 0.015)


def workers(corpora: Path) -> Iterator[Figure]:
    corpus, folder = corpora / WASHINGTON, scratch()
    for scan in corpus.glob("*/*.jpg"):
        for copy in range(COPIES):
            shutil.copy(scan, folder / f"{scan.stem}-{copy}.jpg")
    run = partial(transcribe, taught(corpus, FEW), folder, "txt", "--workers")
    count = len(list(folder.iterdir()))
    one, two = (60 * count / seconds(partial(run, number)) for number in ("1", "2"))
    measured = f"{two / one:.2f} × ({two:.1f} and {one:.1f} pages a minute)"
    yield Figure("Two workers against one, start included", measured, "≥ 1.85", two >= 1.85 * one)


@cache
def taught(corpus: Path, lines: int | None) -> Path:
    """A state folder whose hand has learned the first so many training lines, or all."""
    if lines == 0:
        return scratch()
    folder = lines_only(corpus / "train")
    written = [(stem, x.id) for stem, page in pages(folder).items() for x in page.lines if x.text]
    for stem, later in groupby(written[lines:] if lines else [], key=lambda line: line[0]):
        tree, ids = etree.parse(file := folder / f"{stem}.xml"), {id for _, id in later}
        for line in [line for line in tree.iter("{*}TextLine") if _id(line) in ids]:
            line.getparent().remove(line)
        tree.write(file, encoding="utf-8", xml_declaration=True)
        if tree.find(".//{*}TextLine") is None:
            file.unlink()
            file.with_suffix(".jpg").unlink()
    return teach(folder)


def _id(line: etree._Element) -> str:
    return line.get("id") or line.get("ID")


@cache
def by_lines(state: Path, corpus: Path) -> float:
    """The CER on the test pages, given their lines' outlines and nothing else."""
    out = transcribe(state, lines_only(corpus / "test", blank=True), "page")
    scores = Scores()
    for stem, truth in pages(corpus / "test").items():
        tree = etree.parse(out / f"{stem}.xml")
        read = {
            line.get("id"): line.findtext("{*}TextEquiv/{*}Unicode", "")
            for line in tree.iter("{*}TextLine")
        }
        for line in truth.lines:
            if line.text:
                scores.add(" ".join(line.text.split()), read[line.id])
    return scores.cer


def from_scans(state: Path, corpus: Path, *, turned: bool = False) -> float:
    """The CER of each test page's whole text, given only its image."""
    folder = scratch()
    for scan in (corpus / "test").glob("*.jpg"):
        if turned:
            turn(Image.open(scan).convert("L")).save(folder / scan.name, quality=90)
        else:
            shutil.copy(scan, folder)
    out, scores = transcribe(state, folder, "txt"), Scores()
    for stem, truth in pages(corpus / "test").items():
        read = (out / f"{stem}.txt").read_text(encoding="utf-8")
        scores.add(running_text(truth), " ".join(read.split()))
    return scores.cer


def turn(scan: Image.Image) -> Image.Image:
    paper = ImageStat.Stat(scan).median[0]
    scan = scan.rotate(TURN_DEGREES, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    size = (round(scan.width * SCALE), round(scan.height * SCALE))
    return scan.resize(size, Image.Resampling.LANCZOS)


def lines_only(folder: Path, *, blank: bool = False) -> Path:
    """A copy of the pages with no PAGE words and, if `blank`, no text."""
    copy = scratch()
    for scan in folder.glob("*.jpg"):
        shutil.copy(scan, copy)
        tree = etree.parse(scan.with_suffix(".xml"))
        etree.strip_elements(tree, "{*}Word")
        if blank:
            etree.strip_elements(tree, "{*}TextEquiv")
            for string in tree.iter("{*}String"):
                string.set("CONTENT", "")
        tree.write(copy / f"{scan.stem}.xml", encoding="utf-8", xml_declaration=True)
    return copy


def pages(folder: Path) -> dict[str, Page]:
    return {source.stem: source.page() for source in find_pages([folder])}


def running_text(page: Page) -> str:
    """The body in reading order, and then the margins."""
    blocks = sorted(page.blocks, key=lambda block: block.kind == "margin")
    return " ".join(word for block in blocks for line in block.lines for word in line.text.split())


def teach(folder: Path) -> Path:
    state = scratch()
    copista("teach", folder, "--state", state)
    return state


def transcribe(state: Path, folder: Path, format: str, *options: str) -> Path:
    out = scratch()
    copista("transcribe", folder, "--state", state, "--out", out, "--format", format, *options)
    return out


def copista(*arguments: object) -> None:
    command = [sys.executable, "-m", "copista.clients.cli", *map(str, arguments)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def scratch() -> Path:
    """A folder that lasts for the whole run, since groups share their hands."""
    folder = mkdtemp(prefix="copista-")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)
