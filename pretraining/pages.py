"""The listed pages, cut into lines and kept in one SQLite file."""

import io
import json
import sqlite3
import subprocess
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from copista.clients.formats import tree
from copista.clients.formats.alto_reader import AltoDocument
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Line
from copista.clients.formats.page_reader import PageDocument
from copista.learner.arrays import Doubles
from copista.learner.imaging.files import first_page, open_image, orientation
from copista.learner.layout import page as layout
from copista.learner.layout.cropping import crop_lines
from copista.learner.network.finder import PAGE_PIXELS
from copista.learner.network.reader import starting_hand
from copista.learner.network.strip import ink_of
from pretraining.fine_strips import FINE_HEIGHT, Aligned, aligned
from pretraining.parallel import mapped
from pretraining.repositories import cloned, show, table
from pretraining.transcripts import cleaned

CHARACTER_WIDTH = 22
"""Pixels to a character in a line as it is cropped, unless the scan has fewer."""
NO_PAGES = "one line to an image"
"""What `sources.tsv` says of a source that has nothing to teach the line finder."""
UNREADABLE = (BadFile, OSError, subprocess.CalledProcessError)
"""What opening a page raises if one of its files is missing or damaged."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    name TEXT PRIMARY KEY, repository TEXT, image BLOB, baselines TEXT);
CREATE TABLE IF NOT EXISTS lines (
    repository TEXT, manuscript TEXT, text TEXT, pixels BLOB, cer REAL, cuts TEXT);
"""


class Page(NamedTuple):
    """A page at the line finder's scale, and the points (n, 2) of each of its baselines."""

    image: Image.Image
    baselines: list[Doubles]


class Listed(NamedTuple):
    """A row of `pages.tsv`, with its row of `sources.tsv` and the git folder of its files."""

    row: dict[str, str]
    source: dict[str, str]
    clone: Path

    @property
    def name(self) -> str:
        return f"{self.row['repository']}/{self.row['xml']}"

    def read(self, column: str) -> bytes:
        return show(self.clone, self.source["commit"], self.row[column])

    def opened(self) -> tuple[Image.Image, Callable[[Image.Image], list[Line]]]:
        """The grey scan, and a function that gives its lines on a copy of any size."""
        root = tree.parse(self.read("xml"), self.name)
        file = open_image(io.BytesIO(self.read("image")))
        file.draft("L", file.size)
        turn, scan = orientation(file), first_page(file).convert("L")
        document = PageDocument if tree.kind(root) == "page" else AltoDocument

        def lines_on(image: Image.Image) -> list[Line]:
            """The document scales its coordinates to the image, whatever size it states."""
            return list(document(root, self.name, image.size, orientation=turn).page.lines)

        return scan, lines_on


def listed_pages(clones: Path, repositories: Container[str] | None = None) -> list[Listed]:
    """The pages of these repositories, or of all. Each one that `clones` lacks is cloned."""
    sources = {source["repository"]: source for source in table("sources.tsv")}
    return [
        Listed(row, sources[row["repository"]], cloned(clones, row["repository"]))
        for row in table("pages.tsv")
        if repositories is None or row["repository"] in repositories
    ]


def cut_pages(clones: Path, store: Path, workers: int) -> None:
    """Add the pages that `store` lacks, cloning each repository that `clones` lacks."""
    listed = listed_pages(clones)
    with closing(sqlite3.connect(store)) as db:
        db.executescript(_SCHEMA)
        done = {name for (name,) in db.execute("SELECT name FROM pages")}
        lacking = [page for page in listed if page.name not in done]
        for page_row, line_rows in filter(None, mapped(_cut, lacking, workers)):
            with db:
                db.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", page_row)
                db.executemany("INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?)", line_rows)


def stored_lines(store: Path) -> Iterator[tuple[str, str, str, Aligned]]:
    """Each line's repository, manuscript and text, and its fine strip."""
    with closing(sqlite3.connect(store)) as db:
        for repository, manuscript, text, packed, cer, cuts in db.execute("SELECT * FROM lines"):
            pixels = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, FINE_HEIGHT)
            yield repository, manuscript, text, Aligned(pixels, cer, json.loads(cuts))


def stored_pages(store: Path) -> Iterator[tuple[str, Page]]:
    """The pages that the line finder may learn from, each with its repository."""
    query = "SELECT repository, image, baselines FROM pages WHERE baselines != '[]'"
    with closing(sqlite3.connect(store)) as db:
        for repository, file, baselines in db.execute(query):
            points = [np.array(baseline, float) for baseline in json.loads(baselines)]
            yield repository, Page(Image.open(io.BytesIO(file)).convert("L"), points)


def _cut(page: Listed) -> tuple[tuple, list[tuple]] | None:
    """A page's row for the table `pages`, and its rows for the table `lines`."""
    try:
        scan, lines_on = page.opened()
        image = _scaled(scan, _line_scale(lines_on(scan)))
    except UNREADABLE as error:
        print(f"{page.name} is left out: {error}")
        return None
    repository, manuscript = page.row["repository"], page.row["group"]
    line_rows = [
        (repository, manuscript, text, zlib.compress(pixels.tobytes()), cer, json.dumps(cuts))
        for text, (pixels, cer, cuts) in _strips(image, lines_on(image), repository)
    ]
    if NO_PAGES in page.source["script"]:
        return (page.name, repository, None, "[]"), line_rows
    small = _scaled(scan, np.sqrt(PAGE_PIXELS / (scan.width * scan.height)))
    small.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    baselines = [line.baseline for line in lines_on(small) if line.baseline]
    return (page.name, repository, jpeg.getvalue(), json.dumps(baselines)), line_rows


def _strips(image: Image.Image, lines: list[Line], repository: str) -> list[tuple[str, Aligned]]:
    """The lines whose text the reader's alphabet can spell."""
    places = [layout.Line(line.polygon, line.baseline) for line in lines]
    strips = []
    for line, crop in zip(lines, crop_lines(np.asarray(image), places, scale=1.0), strict=True):
        text = cleaned(line.text, repository)
        ink = ink_of(crop.grey) if text and crop else None
        if ink:
            strips.append((text, aligned(ink, text, starting_hand())))
    return strips


def _line_scale(lines: list[Line]) -> float:
    written = [line for line in lines if line.polygon and line.text]
    widths = [np.ptp(line.polygon, axis=0).max() / len(line.text) for line in written]
    return min(1.0, CHARACTER_WIDTH / np.median(widths or [1]))


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    size = round(image.width * scale), round(image.height * scale)
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=2.0)
