"""How many of a page's lines are found on its bare scan, and how many found lines are real."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage.filters import threshold_otsu

from benchmarks.figure import Figure
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.source import Source
from copista.learner.arrays import Array
from copista.learner.imaging.decoding import decode
from copista.learner.imaging.ink import darkness
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Point

CORPORA = {"washington/pages": None, "zifar": None, "dialogos": 0.95}
"""Each with the share of its body lines that must be found."""
SHARED = 0.6
"""Two lines match when more than this share of the ink that either holds lies in both."""
Polygon = Sequence[Point]


def run(corpora: Path) -> Iterator[Figure]:
    for name, target in CORPORA.items():
        recall, precision = measure(corpora / name / "test")
        goal = (f"≥ {target:.0%}", recall >= target) if target else ("", None)
        yield Figure(f"{name}: body lines found on bare scans", f"{recall:.1%}", *goal)
        yield Figure(f"{name}: found body lines that are true ones", f"{precision:.1%}")


def measure(folder: Path) -> tuple[float, float]:
    """Recall and precision of body lines, over a folder's pages."""
    matched = true = found = 0
    for source in find_pages([folder]):
        if not isinstance(source, Source) or (page := source.page()) is None:
            raise ValueError(f"{folder} must hold only scans with their layout")
        grey = decode(source.image())
        truth, lines = (
            [line.polygon for block in blocks if block.kind == "body" for line in block.lines]
            for blocks in (page.blocks, find_layout(grey))
        )
        dark = darkness(np.array(grey), max(grey.shape) // 100)
        matched += matches(dark > threshold_otsu(dark), truth, lines)
        true, found = true + len(truth), found + len(lines)
    return matched / true, matched / max(found, 1)


def matches(ink: Array, truth: Sequence[Polygon], found: Sequence[Polygon]) -> int:
    """How many true polygons pair off with a found one."""
    free = [_held(ink, polygon) for polygon in found]
    for polygon in truth:
        true = _held(ink, polygon)
        for k, other in enumerate(free):
            both = len(true & other)
            if both > SHARED * (len(true) + len(other) - both):
                del free[k]
                break
    return len(found) - len(free)


def _held(ink: Array, polygon: Polygon) -> set[int]:
    """The ink pixels in a polygon, by their place in the page."""
    mask = Image.new("1", ink.shape[::-1])
    ImageDraw.Draw(mask).polygon(polygon, 1)
    return set(np.flatnonzero(np.asarray(mask) & ink).tolist())
