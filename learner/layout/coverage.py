"""How much of a page's writing its lines leave out. Lengths are in pixels of a small copy."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.filters import threshold_otsu

from copista.learner.arrays import Array
from copista.learner.imaging.decoding import Grey
from copista.learner.imaging.extremes import greatest, least
from copista.learner.layout.page import Point
from copista.learner.layout.polarity import positive
from copista.learner.layout.rules import straight

LINE = 20
"""The height of a line, to which the page is scaled."""
MOST_PIXELS = 2_000_000
STROKE = 7
"""A stroke is narrower than this, and a border or a stain is not."""
RULE = 2 * LINE + 1
"""A straight run of ink as long as this is a rule, or the edge of a leaf."""
DENSE = 0.4
"""Ink is writing where its strokes lie at least this close, as a share of those in the lines."""
PICTURE = 2.0
"""Ink is a picture where the gaps between its rows are this many times as full as the lines'."""
CLEAR = 0.2
"""Gaps that are no fuller than this, as a share of the fullest row near them, are always clear."""
FACING = (0.1, 0.2)
"""Writing that runs out of the scan is not the page's, unless it reaches this share of the scan's
height or width into it."""


def uncovered_share(grey: Grey, outlines: Sequence[Sequence[Point]]) -> float | None:
    """The share of a page's writing that lies in none of its lines' `outlines`.

    The ink in the lines shows what writing looks like there, so a page with none has no answer.
    """
    if not outlines:
        return None
    polygons = [np.array(outline, float) for outline in outlines]
    zoom = min(LINE / _height(polygons), (MOST_PIXELS / grey.size) ** 0.5)
    size = max(1, round(grey.shape[1] * zoom)), max(1, round(grey.shape[0] * zoom))
    small = positive(
        np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.BOX, reducing_gap=1))
    )
    pen = ImageDraw.Draw(mask := Image.new("1", size))
    for polygon in polygons:
        pen.polygon((polygon * zoom).ravel().tolist(), fill=1)
    covered = np.array(mask)
    dark = 1 - small / least(greatest(small, STROKE, STROKE), STROKE, STROKE).clip(1)
    if not covered.any():
        return None
    ink = _without_rules(dark > threshold_otsu(dark[covered]))
    inside, outside = ink & covered, ink & ~greatest(covered, 3, 3)
    if not inside.any():
        return None
    writing = _strokes(outside) > DENSE * np.median(_strokes(inside)[inside])
    gaps = _gaps(ink)
    is_picture = gaps > max(PICTURE * float(np.median(gaps[inside])), CLEAR)
    missed = np.count_nonzero(outside & _without_facing(writing) & ~is_picture)
    return float(missed / (missed + np.count_nonzero(inside)))


def _height(polygons: Sequence[Array]) -> float:
    """The area of all lines over their length."""
    area = sum(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in (p.T for p in polygons))
    return float(max(area / sum(np.ptp(each, axis=0).max() + 1 for each in polygons), 1))


def _without_rules(ink: Array) -> Array:
    wide = greatest(ink, 2, 2)
    runs = [straight(wide, RULE, axis) for axis in (0, 1)]
    return np.asarray(ink & ~greatest(runs[0] | runs[1], 3, 3))


def _strokes(ink: Array) -> Array:
    """How many edges lie around each pixel, in the direction that has fewer of them."""
    edges = (np.diff(ink, axis=axis, prepend=False).astype(np.float32) for axis in (0, 1))
    down, across = (ndimage.uniform_filter(each, (LINE, 2 * LINE)) for each in edges)
    return np.asarray(np.minimum(down, across))


def _gaps(ink: Array) -> Array:
    """The ink in the emptiest row near each pixel, as a share of that in the fullest."""
    rows = ndimage.uniform_filter(ink.astype(np.float32), (2, 4 * LINE))
    return np.asarray(least(rows, LINE, 1) / greatest(rows, LINE, 1).clip(1e-3))


def _without_facing(writing: Array) -> Array:
    """Less what hugs a side of the scan: a facing page, a ruler, or an archive's banner."""
    patches, _ = ndimage.label(writing)
    is_ours = [False]
    for spans in ndimage.find_objects(patches):
        hugs = (
            (span.start < LINE and span.stop < reach * side)
            or (span.stop > side - LINE and span.start > (1 - reach) * side)
            for span, side, reach in zip(spans, writing.shape, FACING, strict=True)
        )
        is_ours.append(not any(hugs))
    return np.asarray(np.array(is_ours)[patches])
