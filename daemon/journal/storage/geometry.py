"""Where a region lies on its page."""

import zlib
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace
from PIL import Image, ImageDraw

from copista.learner.layout.page import unturning
from copista.proto.messages import Cell, Note, Point
from copista.proto.replies import Box

RASTER = 256
"""Pixels to a side of the grid on which two polygons are compared."""


class Placement(Struct, frozen=True):
    """Where a crop lies on its page."""

    matrix: list[list[float]]
    """Shape (2, 3): takes (x, y, 1) of the crop to (x, y) of the page."""
    size: tuple[int, int]
    page_size: tuple[int, int]
    scale: float | None = None
    """With this and the page's `turn` it can be cut again. With none, its image is stored."""
    turn: int = 0

    def outline(self, box: Box | None = None) -> list[Point]:
        """The page's polygon for a box of the crop, or for all of it."""
        x0, y0, x1, y1 = box or (0, 0, *self.size)
        ((a, b, c), (d, e, f)), (width, height) = self.matrix, self.page_size
        corners = (x0, y0), (x1, y0), (x1, y1), (x0, y1)
        there = ((round(a * x + b * y + c), round(d * x + e * y + f)) for x, y in corners)
        return [(min(max(x, 0), width), min(max(y, 0), height)) for x, y in there]

    def page_box(self, box: Box) -> Box:
        return _around(self.outline(box))

    def crop_box(self, polygon: Sequence[Point]) -> Box:
        matrix = np.array(self.matrix)
        here = (np.array(polygon) - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
        return _around(here.clip(0, self.size).tolist())


class Shape(Struct, frozen=True, omit_defaults=True):
    polygon: list[Point]
    baseline: list[Point] = []
    key: str | None = None
    kind: Literal["body", "margin"] = "body"
    cell: Cell | None = None
    moved: bool = False
    """Whether a person gave the line its place in the order."""
    text: str | None = None
    """What the line's file says, if that was stored and not taught."""
    notes: list[Note] = []

    def outline(self, placement: Placement) -> list[Point]:
        """A polygon, also where the sender gave only a box or a baseline."""
        return self.polygon if len(self.polygon) > 2 else placement.outline()

    def packed(self) -> bytes:
        """A polygon has a hundred points or more, so the steps between them are compressed."""
        steps = [(x - u, y - v) for (u, v), (x, y) in pairwise([(0, 0), *self.polygon])]
        return zlib.compress(encode(replace(self, polygon=steps)))

    @classmethod
    def unpacked(cls, data: bytes) -> "Shape":
        shape = decode(zlib.decompress(data), type=cls)
        points = zip(*map(accumulate, zip(*shape.polygon, strict=True)), strict=True)
        return replace(shape, polygon=list(points))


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


def upright_box(polygon: Sequence[Point], turn: int) -> Box:
    """A polygon's box in the turned page, up to a shift that all share."""
    return _around((np.array(polygon) @ unturning(turn, (0, 0))[:2, :2]).tolist())


def distance(one: Box, other: Box) -> tuple[bool, float]:
    """Any line of the same column is nearer than one of the next."""
    across = max(0, max(one[0], other[0]) - min(one[2], other[2]))
    return _is_beside(one, other), across + abs(_drop(one, other))


def precedes(one: Box, other: Box) -> bool:
    """Whether a line is read before another: it is higher, or level with it on the left."""
    is_level = 2 * abs(_drop(one, other)) < min(one[3] - one[1], other[3] - other[1])
    return one[0] < other[0] if is_level and _is_beside(one, other) else _drop(one, other) > 0


def _drop(one: Box, other: Box) -> float:
    return (other[1] + other[3] - one[1] - one[3]) / 2


def _is_beside(one: Box, other: Box) -> bool:
    shared = min(one[2], other[2]) - max(one[0], other[0])
    return 2 * shared < min(one[2] - one[0], other[2] - other[0])


def _around(points: Sequence[Sequence[float]]) -> Box:
    """Every character has a box, and for four points NumPy is slower."""
    across, down = zip(*points, strict=True)
    return round(min(across)), round(min(down)), round(max(across)), round(max(down))
