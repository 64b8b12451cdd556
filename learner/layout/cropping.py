"""A page and its lines to level images, one for each line, at a standard scale."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw

from copista.learner.arrays import Doubles
from copista.learner.imaging.decoding import Grey
from copista.learner.imaging.ink import find_ink
from copista.learner.imaging.measuring import size
from copista.learner.layout.halftone import without_halftone
from copista.learner.layout.page import Line, Point
from copista.learner.layout.polarity import positive
from copista.learner.layout.rules import find_ruling
from copista.learner.layout.shades import on_paper, shade, tallies
from copista.learner.layout.turning import MARGIN, framed, turned

STROKE_PITCH = 30.0
"""Pixels from one stroke to the next along a page's lines, once cropped."""
STEPS = 12
"""Sizes to an octave. Measures of a whole page are rounded to them, so one line seldom counts."""
SCALES = (1 / 8, 4.0)
MOST_PIXELS = 16_000_000
"""A crop is not enlarged past this."""
ELONGATED = 5.0
"""A polygon this many times longer than high shows the slope of its writing."""
ABOVE, BELOW = 0.75, 0.3
"""How far writing reaches from a baseline that has no polygon, in line spacings."""
LONE_LENGTH = 12.0
"""Line spacings that a baseline with no neighbour is taken to be long."""


@dataclass(frozen=True, eq=False)
class Crop:
    """A line's image, and the way back to its page."""

    grey: Grey
    placement: Doubles
    """Shape (2, 3): takes (x, y, 1) here to (x, y) on the page."""
    page_size: tuple[int, int]
    """Width and height."""
    scale: float = 1.0
    """What `crop_lines` takes to cut it the same again."""

    def to_page(self, points: Iterable[Sequence[float]]) -> list[Point]:
        """Where points of the crop lie on the page, or the nearest place on it."""
        here = np.array(list(points), float).reshape(-1, 2)
        there = here @ self.placement[:, :2].T + self.placement[:, 2]
        return [(x, y) for x, y in np.rint(there).clip(0, self.page_size).astype(int).tolist()]


def crop_lines(grey: Grey, lines: Sequence[Line], scale: float | None = None) -> list[Crop | None]:
    """Each line's image, or `None` for a line that is empty or off the page.

    Unless a `scale` is given, it is the one that brings the page's writing to a standard size.
    """
    page = framed(positive(without_halftone(grey)))
    baselines = [_points(line.baseline, grey) for line in lines]
    polygons = [_polygon(_points(line.polygon, grey)) for line in lines]
    spacing = _spacing(baselines) if any(polygon is None for polygon in polygons) else 0.0
    shapes = []
    for polygon, baseline in zip(polygons, baselines, strict=True):
        outline = _band(baseline, spacing) if polygon is None else polygon
        shapes.append(None if outline is None else (outline, _axes(outline, baseline)))
    lengths = {k: np.ptp(shape[0] @ shape[1][0]) for k, shape in enumerate(shapes) if shape}
    least = np.median([*lengths.values()]) if lengths else 0

    def cut(k: int, scale: float) -> Crop | None:
        shape = shapes[k]
        return _cut(page, *shape, scale) if shape else None

    whole: dict[int, Crop] = {}

    def longer_lines() -> Iterator[Crop]:
        """At full size. They are kept for use below, up to as many pixels as the page has."""
        room = grey.size
        for k in lengths:
            if lengths[k] >= least and (crop := cut(k, 1.0)):
                if (room := room - crop.grey.size) >= 0:
                    whole[k] = crop
                yield crop

    scale = scale or _scale(longer_lines())
    # Turning does not average pixels, so a crop that shrinks is turned at full size first.
    if scale > 1:
        whole.clear()
    crops = (whole.pop(k, None) or cut(k, scale) for k in range(len(shapes)))
    return [_scaled(crop, scale) if crop else None for crop in crops]


def _points(points: Sequence[Point], page: Grey) -> Doubles:
    """Points (n, 2), drawn in to the page's edge, or none if all lie past one edge."""
    array = np.array(points, float).reshape(-1, 2)
    off = (array < 0).all(axis=0) | (array > page.shape[::-1]).all(axis=0)
    return array[:0] if off.any() else array.clip(0, page.shape[::-1])


def _polygon(points: Doubles) -> Doubles | None:
    """The polygon that points stand for, unless they enclose nothing."""
    if len(points) == 2:
        (x0, y0), (x1, y1) = points
        points = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0], tol=1.5) < 2:
        return None
    if len(points) == 4:  # A box whose corners come in the wrong order would be a bow tie.
        x, y = (points - points.mean(axis=0)).T
        return points[np.argsort(np.arctan2(y, x))]
    return points


def _direction(baseline: Doubles) -> Doubles | None:
    """The unit vector along a baseline. One that was drawn from the right is turned round."""
    if len(baseline) < 2 or (length := np.hypot(*(chord := baseline[-1] - baseline[0]))) < 2:
        return None
    return np.asarray(chord / (-length if -chord[0] > abs(chord[1]) else length))


def _spacing(baselines: Sequence[Doubles]) -> float:
    """The usual distance from a baseline to the nearest one above or below it."""
    drawn = [(line, along) for line in baselines if (along := _direction(line)) is not None]
    middles = np.array([(line[0] + line[-1]) / 2 for line, _ in drawn])
    distances, lengths = [], []
    for (line, (x, y)), middle in zip(drawn, middles, strict=True):
        lengths.append(np.hypot(*(line[-1] - line[0])))
        along, across = np.abs((middles - middle) @ [[x, -y], [y, x]]).T
        if len(near := across[(along < lengths[-1] / 2) & (across > 3)]):
            distances.append(near.min())
    if not lengths:
        return 0.0
    return _rounded(np.median(distances) if distances else max(lengths) / LONE_LENGTH)


def _band(baseline: Doubles, spacing: float) -> Doubles | None:
    """The polygon of a line that has only a baseline."""
    if (along := _direction(baseline)) is None:
        return None
    down = spacing * np.array([-along[1], along[0]])
    return np.concatenate([baseline - ABOVE * down, baseline[::-1] + BELOW * down])


def _axes(polygon: Doubles, baseline: Doubles) -> Doubles:
    """Rows (2, 2): the unit vectors along the writing and down from it."""
    along = _direction(baseline)
    if along is not None and _is_inverted(polygon, baseline, along):
        along = -along
    if along is None:
        # The slope at which the polygon is thinnest, with ties going to level.
        angles = np.radians(sorted(np.arange(-30, 30.1, 0.25), key=abs))
        heights = np.ptp(polygon @ [-np.sin(angles), np.cos(angles)], axis=0)
        elongated = np.ptp(polygon[:, 0]) >= ELONGATED * heights.min()
        angle = angles[heights.argmin()] if elongated else 0.0
        along = np.array([np.cos(angle), np.sin(angle)])
    return np.array([along, [-along[1], along[0]]])


def _is_inverted(polygon: Doubles, baseline: Doubles, along: Doubles) -> bool:
    """Whether a baseline from the right was meant so: its line then hangs under it."""
    if (baseline[-1] - baseline[0]) @ along > 0:
        return False
    axes = np.array([along, [-along[1], along[0]]]).T
    (x, y), (u, v) = (polygon @ axes).T, (baseline[::-1] @ axes).T
    depth = y - np.interp(x, u, v)
    steps, later = np.roll(x, -1) - x, np.roll(depth, -1)
    return bool((steps @ (depth**2 + depth * later + later**2)) * (steps @ (depth + later)) > 0)


def _scale(crops: Iterable[Crop]) -> float:
    inks = (find_ink(crop.grey) for crop in crops)
    pitches = [size(ink, 0.0).pitch for ink in inks if ink]
    return float(np.clip(_rounded(STROKE_PITCH / np.median(pitches)), *SCALES)) if pitches else 1.0


def _rounded(value: float | np.floating) -> float:
    return float(2 ** (np.round(STEPS * np.log2(value)) / STEPS))


def _cut(page: Grey, polygon: Doubles, axes: Doubles, scale: float) -> Crop | None:
    level = polygon @ axes.T
    corner, extent = level.min(axis=0), np.ptp(level, axis=0)
    if extent.min() < 2:
        return None
    zoom = max(1.0, min(scale, np.sqrt(MOST_PIXELS / extent.prod())))
    width, height = (int(side) for side in np.ceil(extent * zoom))
    placement = np.column_stack([axes.T / zoom, corner @ axes])
    mask = Image.new("L", (width, height))
    ImageDraw.Draw(mask).polygon(((level - corner) * zoom).ravel().tolist(), 1)
    pixels = turned(page, placement, inside := np.array(mask).view(bool))
    if not inside.any():
        return None
    counts = tallies(pixels, inside)
    if (ruling := find_ruling(pixels, inside, float(shade(counts.sum(axis=0), 0.5)))) is not None:
        counts = tallies(pixels, inside := inside & ~ruling)
    page_size = page.shape[1] - 2 * MARGIN, len(page) - 2 * MARGIN
    return Crop(on_paper(pixels, inside, counts), placement, page_size)


def _scaled(crop: Crop, scale: float) -> Crop:
    """A crop that was cut at `scale`, or at full size if that is larger, brought to `scale`."""
    if scale >= 1:
        return replace(crop, scale=scale)
    height, width = crop.grey.shape
    small = max(1, round(width * scale)), max(1, round(height * scale))
    grey = np.array(Image.fromarray(crop.grey).resize(small, Image.Resampling.LANCZOS))
    placement = crop.placement * (width / small[0], height / small[1], 1)
    return Crop(grey, placement, crop.page_size, scale)
