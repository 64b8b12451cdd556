"""Where a region lies on its page."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from PIL import Image, ImageDraw

from copista.proto.messages import Point
from copista.proto.replies import Box

RASTER = 256
"""Pixels to a side of the grid on which two polygons are compared."""


class Placement(Struct, frozen=True):
    """Where a crop lies on its page."""

    matrix: list[list[float]]
    """Shape (2, 3): takes (x, y, 1) of the crop to (x, y) of the page."""
    size: tuple[int, int]
    page_size: tuple[int, int]

    def outline(self, box: Box | None = None) -> list[Point]:
        """The page's polygon for a box of the crop, or for all of it."""
        x0, y0, x1, y1 = box or (0, 0, *self.size)
        corners = np.array([(x0, y0, 1), (x1, y0, 1), (x1, y1, 1), (x0, y1, 1)])
        there = np.rint(corners @ np.transpose(self.matrix)).clip(0, self.page_size)
        return [(x, y) for x, y in there.astype(int).tolist()]

    def page_box(self, box: Box) -> Box:
        return _around(np.array(self.outline(box)))

    def crop_box(self, polygon: Sequence[Point]) -> Box:
        matrix = np.array(self.matrix)
        here = (np.array(polygon) - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
        return _around(here.clip(0, self.size))


class Shape(Struct, frozen=True):
    polygon: list[Point]
    baseline: list[Point] = []
    key: str | None = None
    kind: Literal["body", "margin"] = "body"

    def outline(self, placement: Placement) -> list[Point]:
        """A polygon, also where the sender gave only a box or a baseline."""
        return self.polygon if len(self.polygon) > 2 else placement.outline()


def same_ink(one: Sequence[Point], other: Sequence[Point]) -> bool:
    """Whether most of the smaller polygon lies in the larger."""
    a, b = np.array(one), np.array(other)
    if (np.maximum(a.min(0), b.min(0)) >= np.minimum(a.max(0), b.max(0))).any():
        return False
    both = np.concatenate([a, b])
    masks = []
    for polygon in (a, b):
        mask = Image.new("1", (RASTER + 1, RASTER + 1))
        points = (polygon - both.min(0)) * RASTER / np.ptp(both, axis=0)
        ImageDraw.Draw(mask).polygon(points.ravel().tolist(), 1)
        masks.append(np.asarray(mask))
    return bool(2 * (masks[0] & masks[1]).sum() > min(mask.sum() for mask in masks))


def _around(points: np.ndarray) -> Box:
    x0, y0, x1, y1 = (round(float(side)) for side in (*points.min(0), *points.max(0)))
    return x0, y0, x1, y1
