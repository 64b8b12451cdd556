"""How many of a page's lines are found on its bare scan, and how many found lines are real."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from skimage.measure import points_in_poly

from benchmarks.figure import Figure
from copista.clients.formats.finding import find_pages
from copista.clients.formats.source import Source
from copista.learner.imaging.decoding import decode
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Line, Point

CORPORA = {"washington/pages": None, "zifar": None, "dialogos": 0.95}
"""Each with the share of its body lines that must be found."""
COVERED = 0.75
"""Two lines match when each one's polygon holds this share of the other's middle."""
SAMPLES = 50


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
        truth = [line for block in page.blocks if block.kind == "body" for line in block.lines]
        layout = find_layout(decode(source.image()))
        lines = [line for block in layout if block.kind == "body" for line in block.lines]
        matched += matches([line.polygon for line in truth], lines)
        true, found = true + len(truth), found + len(lines)
    return matched / true, matched / max(found, 1)


def matches(truth: Sequence[Sequence[Point]], lines: Sequence[Line]) -> int:
    """How many true polygons pair off with a found line."""
    free = [(line.polygon, _middle(line.polygon)) for line in lines]
    for polygon in truth:
        middle = _middle(polygon)
        for k, (other, other_middle) in enumerate(free):
            held = points_in_poly(middle, other).mean(), points_in_poly(other_middle, polygon).mean()
            if min(held) >= COVERED:
                del free[k]
                break
    return len(lines) - len(free)


def _middle(polygon: Sequence[Point]) -> np.ndarray:
    """Points (SAMPLES, 2) half-way between a polygon's top and its bottom."""
    x0, y0 = np.array(polygon, float).T
    x1, y1 = np.roll(x0, 1), np.roll(y0, 1)
    x = np.linspace(x0.min(), x0.max(), SAMPLES + 2)[1:-1, None]
    crossed = (x0 <= x) != (x1 <= x)
    y = np.where(crossed, y0 + (y1 - y0) * (x - x0) / np.where(x0 == x1, 1, x1 - x0), np.nan)
    return np.column_stack([x, (np.nanmin(y, axis=1) + np.nanmax(y, axis=1)) / 2])
