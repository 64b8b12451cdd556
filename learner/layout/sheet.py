"""A scan to a sheet: a small copy, level and the right way up, with its baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from skimage.filters import threshold_otsu

from copista.learner.arrays import Array, Bytes, Doubles, Floats
from copista.learner.imaging.decoding import Grey
from copista.learner.imaging.ink import LEAST_CONTRAST, darkness, stroke_width
from copista.learner.layout.bands import band
from copista.learner.layout.baselines import Baseline, trace
from copista.learner.layout.legibility import inverted_lines
from copista.learner.layout.page import Point
from copista.learner.network import finder

PITCHES, BEST = (15, 56), (22, 36)
"""Pixels from line to line at which the finder does well, and at which it does best."""
BROADEST = 4
"""Pixels across a stroke at first sight. More would mean that the image is a part of a page."""
MOST_PIXELS, LONGEST = 6_000_000, 5_000
"""Of a sheet before it is turned."""
PLAINLY_LEVEL, TURNING = 0.17, 1.4
"""A scan whose lines reach across less than this share of it lies on its side, if the lines
that run down it are this many times as long."""
SKEW = 2.5
"""Degrees of slope for which a sheet is drawn again."""
LOOSEST, USUAL = 5.0, 4.0
"""Heights of a small letter in a pitch: the most that is believed, and that of a lone line."""
STROKE = 0.55
"""The share of Otsu's threshold down to which darkness is ink."""


@dataclass(frozen=True, eq=False)
class Sheet:
    grey: Bytes
    marks: Floats
    """The finder's."""
    degrees: float
    zoom: float
    placement: Doubles
    """Shape (2, 3): takes (x, y, 1) here to (x, y) on the scan."""
    scan_size: tuple[int, int]
    is_own: Callable[[Doubles], bool] = lambda point: True
    """Whether the writing at a point of the scan is this sheet's, or lies the other way up."""

    @cached_property
    def baselines(self) -> list[Baseline]:
        """In its pixels, longest first."""
        return [line for line in trace(self.marks) if self._holds(line.x, line.y)]

    @cached_property
    def sideways(self) -> list[Baseline]:
        """The same for those that run up or down, with x and y exchanged."""
        lines = trace(self.marks.transpose(0, 2, 1))
        return [line for line in lines if self._holds(line.y, line.x)]

    @cached_property
    def dark(self) -> Bytes:
        return darkness(self.grey, finder.PAPER_WINDOW)

    @cached_property
    def ink(self) -> Array:
        near = np.hstack(
            [band(self.dark, line, -self.pitch / 2, 0).pixels for line in self.longest]
        )
        return np.asarray(self.dark > STROKE * max(threshold_otsu(near), 255 * LEAST_CONTRAST))

    @property
    def longest(self) -> list[Baseline]:
        return self.baselines[:12]

    @cached_property
    def pitch(self) -> float:
        """Pixels from one line to the next, or what they would be if lines lay at their usual."""
        near = np.hstack([band(self.dark, line, -48, 4).pixels for line in self.longest])
        rows = np.abs(np.diff(near.astype(float))).mean(axis=1)  # Strokes count, and rules do not.
        rows = rows[::-1] - rows.min()
        top = int(rows[:12].argmax())
        height = max(top + int(np.argmax(rows[top:] <= 0.4 * rows[top])) - 2, 3)
        spacing = _spacing([line for line in self.baselines if line.sure])
        return min(spacing, LOOSEST * height) if spacing else USUAL * height

    def to_scan(self, points: Array) -> tuple[Point, ...]:
        """A path (n, 2) in the scan's own pixels."""
        there = np.rint(self.on_scan(points)).clip(0, np.array(self.scan_size) - 1).astype(int)
        return tuple(dict.fromkeys((x, y) for x, y in there.tolist()))

    def on_scan(self, points: Array) -> Doubles:
        return np.asarray(points @ self.placement[:, :2].T + self.placement[:, 2])

    def _holds(self, x: float, y: float) -> bool:
        return self.is_own(self.on_scan(np.array([x, y])))


def make_sheets(grey: Grey) -> list[Sheet]:
    """A scan's sheet, or two if it was written from both ends, or none if it has no writing."""
    scan = Image.fromarray(grey)
    zoom = _within_limits(scan, np.sqrt(finder.PAGE_PIXELS / grey.size))
    small = _resized(scan, zoom)
    if (stroke := stroke_width(np.array(small))) > BROADEST:
        small = _resized(scan, zoom := zoom * BROADEST / stroke)
    sheet = _drawn(scan, small, 0.0, zoom)
    reach = _reach(sheet.baselines)
    if reach < PLAINLY_LEVEL * small.width and _reach(sheet.sideways) > TURNING * reach:
        sheet = _drawn(scan, small, 90.0, zoom)
    for _ in range(2):
        if not any(line.sure for line in sheet.baselines):
            return []
        degrees, zoom = _slope(sheet.baselines), sheet.zoom
        if not PITCHES[0] <= sheet.pitch <= PITCHES[1]:
            zoom = _within_limits(scan, zoom * np.clip(sheet.pitch, *BEST) / sheet.pitch)
        if abs(degrees) < SKEW and abs(np.log(zoom / sheet.zoom)) < 0.2:
            break
        small = small if zoom == sheet.zoom else _resized(scan, zoom)
        degrees += sheet.degrees
        square = 90.0 * round(degrees / 90)
        sheet = _drawn(scan, small, square if abs(degrees - square) < SKEW else degrees, zoom)
    if not (lines := sheet.baselines):
        return []
    inverted = inverted_lines(sheet.grey, lines, sheet.pitch, np.cos(np.radians(sheet.degrees)))
    if not inverted.any():
        return [sheet]
    turned = _drawn(scan, small, sheet.degrees + 180, sheet.zoom)
    points = KDTree(sheet.on_scan(np.concatenate([line.points for line in lines])))
    ways = np.repeat(inverted, [len(line.points) for line in lines])
    both = (
        replace(sheet, is_own=lambda point: not ways[points.query(point)[1]]),
        replace(turned, is_own=lambda point: bool(ways[points.query(point)[1]])),
    )
    return [each for each in both if each.baselines]


def _drawn(scan: Image.Image, small: Image.Image, degrees: float, zoom: float) -> Sheet:
    """Corners that the scan does not fill are black, as its border might be."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin], [sin, cos]]).round(9)
    width, height = np.ceil(np.abs(turn) @ small.size).astype(int).tolist()
    placement = np.column_stack([turn, (small.size - turn @ (width, height)) / 2])
    affine = Image.Transform.AFFINE, placement.ravel().tolist(), Image.Resampling.BILINEAR
    grey = np.array(small.transform((width, height), *affine) if degrees else small)
    placement *= np.divide(scan.size, small.size)[:, None]
    return Sheet(grey, finder.marks(grey), degrees, zoom, placement, scan.size)


def _reach(lines: Sequence[Baseline]) -> float:
    """The mean length of the five longest."""
    return sum(line.length for line in lines[:5]) / 5


def _slope(lines: Sequence[Baseline]) -> float:
    """The degrees by which most of the writing falls to the right."""
    chords, lengths = np.array([line.chord for line in lines]), [line.length for line in lines]
    degrees = np.degrees(np.arctan2(chords[:, 1], chords[:, 0]))
    return float(np.quantile(degrees, 0.5, weights=np.square(lengths), method="inverted_cdf"))


def _spacing(lines: Sequence[Baseline]) -> float:
    """The usual distance from a line down to the next, or 0 if none lies under another."""
    if not lines:
        return 0.0
    left, right, x, y = np.array([(line.left, line.right, line.x, line.y) for line in lines]).T
    under = (np.abs(x - x[:, None]) < (right - left + (right - left)[:, None]) / 4) & (
        y > y[:, None] + 2 * finder.STRIDE
    )
    drops = np.where(under, y - y[:, None], np.inf).min(axis=1)
    if not (stacked := np.isfinite(drops)).any():
        return 0.0
    weights = (right - left)[stacked]
    return float(np.quantile(drops[stacked], 0.45, weights=weights, method="inverted_cdf"))


def _within_limits(scan: Image.Image, zoom: float) -> float:
    return min(zoom, (MOST_PIXELS / scan.width / scan.height) ** 0.5, LONGEST / max(scan.size), 4)


def _resized(scan: Image.Image, zoom: float) -> Image.Image:
    size = max(1, round(scan.width * zoom)), max(1, round(scan.height * zoom))
    return scan.resize(size, Image.Resampling.HAMMING, reducing_gap=2.0)
