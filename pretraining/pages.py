"""The listed pages, cut into lines and kept in one SQLite file."""

import csv
import io
import json
import random
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from lxml import etree
from PIL import Image, ImageOps

from copista.clients.formats import tree
from copista.clients.formats.alto_reader import AltoDocument
from copista.clients.formats.errors import BadFile
from copista.clients.formats.model import Line, Size
from copista.clients.formats.page_reader import PageDocument
from copista.learner.layout import page as layout
from copista.learner.layout.cropping import crop_lines
from copista.learner.network.finder import PAGE_PIXELS

CHARACTER_WIDTH = 22
"""Pixels to a character in a kept line, unless the scan has fewer."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    name TEXT PRIMARY KEY, repository TEXT, manuscript TEXT, image BLOB, baselines TEXT);
CREATE TABLE IF NOT EXISTS lines (repository TEXT, manuscript TEXT, text TEXT, image BLOB);
"""


@dataclass(frozen=True)
class Listed:
    """A row of `pages.tsv`, and the git folder that holds its files."""

    repository: str
    manuscript: str
    commit: str
    xml: str
    image: str
    clone: Path

    @property
    def name(self) -> str:
        return f"{self.repository}/{self.xml}"

    def read(self, path: str) -> bytes:
        return subprocess.check_output(["git", "-C", self.clone, "show", f"{self.commit}:{path}"])


def table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def cut_pages(clones: Path, store: Path) -> None:
    """Add the pages that `store` lacks, cloning each repository that `clones` lacks."""
    with closing(sqlite3.connect(store)) as db, Pool() as pool:
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;" + _SCHEMA)
        done = {name for (name,) in db.execute("SELECT name FROM pages")}
        pages = [page for page in _listed(clones) if page.name not in done]
        random.Random(0).shuffle(pages)
        for page, cut in zip(pages, pool.imap(_cut, pages), strict=True):
            if cut is None:
                continue
            image, baselines, lines = cut
            origin = page.repository, page.manuscript
            with db:
                row = page.name, *origin, image, baselines
                db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
                db.executemany("INSERT INTO lines VALUES (?, ?, ?, ?)", [origin + x for x in lines])


def _listed(clones: Path) -> Iterator[Listed]:
    commits = {row["repository"]: row["commit"] for row in table("sources.tsv")}
    for row in table("pages.tsv"):
        repository = row["repository"]
        clone = clones / repository
        if not clone.exists():
            address = f"https://github.com/{repository}"
            subprocess.run(["git", "clone", "--bare", address, clone], check=True)
        yield Listed(repository, row["group"], commits[repository], row["xml"], row["image"], clone)


def _cut(page: Listed) -> tuple[bytes, str, list[tuple[str, bytes]]] | None:
    """A page's small image, the baselines on it, and the text and image of each line."""
    try:
        root = etree.fromstring(page.read(page.xml))
        scan = Image.open(io.BytesIO(page.read(page.image)))
        scan.draft("L", scan.size)
        scan = ImageOps.exif_transpose(scan).convert("L")
        full = _lines(root, page.name, scan.size)
    except (BadFile, OSError, subprocess.CalledProcessError) as error:
        print(f"{page.name} is left out: {error}")
        return None
    widths = [
        np.ptp(line.polygon, axis=0).max() / len(line.text)
        for line in full
        if line.polygon and line.text
    ]
    image = _scaled(scan, min(1.0, CHARACTER_WIDTH / np.median(widths or [1])))
    written = [line for line in _lines(root, page.name, image.size) if line.text.strip()]
    places = [layout.Line(line.polygon, line.baseline) for line in written]
    crops = zip(written, crop_lines(np.asarray(image), places, scale=1.0), strict=True)
    lines = [(line.text, _jpeg(Image.fromarray(crop.grey))) for line, crop in crops if crop]
    small = _scaled(scan, np.sqrt(PAGE_PIXELS / (scan.width * scan.height)))
    baselines = [line.baseline for line in _lines(root, page.name, small.size) if line.baseline]
    return _jpeg(small), json.dumps(baselines), lines


def _lines(root: tree.Element, name: str, size: Size) -> list[Line]:
    reader = PageDocument if tree.kind(root) == "page" else AltoDocument
    return list(reader(root, name, size).page.lines)


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    size = round(image.width * scale), round(image.height * scale)
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=2.0)


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()
