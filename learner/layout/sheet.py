"""A scan to a sheet: a small, level copy whose lines lie a standard distance apart."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage, signal
from skimage.measure import approximate_polygon

from copista.learner.arrays import Array, Doubles
from copista.learner.imaging.decoding import Grey
from copista.learner.layout.cleaning import find_marks, find_writing, straight
from copista.learner.layout.page import Point
from copista.learner.layout.thesis import find_skew, runs

PITCH = 32
"""Rows from one line of a sheet to the next."""
SURVEY = 1400
"""The longer side, in pixels, of the copy on which skew and pitch are measured."""
LONGEST = 3200
"""The most pixels that a sheet's longer side has before it is turned."""
LEAST_PITCH = 6
"""Pixels of the survey."""
STRIPS = 10
"""Pitch is measured in this many upright strips, as lines slope and columns do not align."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """Where a page has writing, and the way back to its scan."""

    strokes: Array
    writing: Array
    """The strokes with their hairlines."""
    placement: Doubles
    """Shape (2, 3): takes (x, y, 1) here to (x, y) on the scan."""
    scan_size: tuple[int, int]

    def to_scan(self, points: Array) -> tuple[Point, ...]:
        """A path (n, 2) on the scan, without the points that add nothing to its shape."""
        there = approximate_polygon(points + 0.5, 0.8) @ self.placement[:, :2].T
        there = np.rint(there + self.placement[:, 2]).clip(0, np.array(self.scan_size) - 1)
        return tuple(dict.fromkeys((x, y) for x, y in there.astype(int).tolist()))


def make_sheet(grey: Grey) -> Sheet | None:
    """The sheet of a scan, or `None` if it is blank."""
    scan = Image.fromarray(grey)
    zoom = min(1.0, SURVEY / max(scan.size))
    marks, _, _ = find_marks(np.asarray(_resized(scan, zoom)), SURVEY // 90)
    marks &= ~straight(marks, SURVEY // 16, axis=0) & ~straight(marks, SURVEY // 10, axis=1)
    if not marks.any():
        return None
    skew = find_skew(marks)
    level = np.asarray(Image.fromarray(marks).rotate(skew, expand=True))
    zoom = min(zoom * PITCH / find_pitch(level), LONGEST / max(scan.size))
    small = _resized(scan, zoom)
    turned, placement = _turned(small, skew)
    placement *= np.divide(scan.size, small.size)[:, None]
    return Sheet(*find_writing(turned, PITCH), placement, scan.size)


def find_pitch(marks: Array) -> float:
    """The rows from one level line to the next: the first strong period of the projection."""
    strips = np.array([strip.sum(axis=1) for strip in np.array_split(marks, STRIPS, axis=1)], float)
    # The root keeps one black picture from outweighing many lines.
    strips = np.sqrt(ndimage.gaussian_filter1d(strips, 1.0, axis=1))
    strips -= ndimage.gaussian_filter1d(strips, SURVEY / 100, axis=1)  # Paragraphs are not lines.
    echo = signal.fftconvolve(strips, strips[:, ::-1], axes=1).sum(axis=0)[len(marks) - 1 :]
    lags, peaks = signal.find_peaks(echo, prominence=0.02 * echo[0])
    strengths = peaks["prominences"] * (lags >= LEAST_PITCH)
    # A lone line has no period, and lines far apart have one that says nothing of their size.
    profile = marks.sum(axis=1)
    bands = runs(profile > 0.02 * profile.max(), 3)
    top, bottom = max(bands, key=lambda band: profile[band[0] : band[1]].sum(), default=(0, 0))
    height = max(bottom - top, LEAST_PITCH)
    if not strengths.any():
        return 1.5 * height
    return float(min(lags[np.argmax(strengths >= 0.35 * strengths.max())], 3 * height))


def _resized(scan: Image.Image, zoom: float) -> Image.Image:
    size = max(1, round(scan.width * zoom)), max(1, round(scan.height * zoom))
    return scan.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)


def _turned(image: Image.Image, degrees: float) -> tuple[Grey, Doubles]:
    """An image turned on a black ground, which then counts as a border, and its placement."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin], [sin, cos]])
    size = np.ceil(np.abs(turn) @ image.size)
    placement = np.column_stack([turn, (image.size - turn @ size) / 2])
    turned = image.transform(
        (int(size[0]), int(size[1])),
        Image.Transform.AFFINE,
        placement.ravel().tolist(),
        Image.Resampling.BILINEAR,
    )
    return np.asarray(turned), placement
