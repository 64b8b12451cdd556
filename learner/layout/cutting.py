"""From a scan to its lines and their images, for a page that may lie on its side.

The page is turned clockwise for the work, but all points are those of the scan.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from copista.learner.imaging.decoding import Grey
from copista.learner.layout.coverage import uncovered_share
from copista.learner.layout.cropping import Crop, crop_lines
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Block, Line, Point, unturning


def find_blocks(grey: Grey, turn: int) -> list[Block]:
    back = unturning(turn, (grey.shape[1], grey.shape[0]))
    return [
        replace(
            block,
            polygon=_moved(block.polygon, back),
            lines=tuple(_moved_line(line, back) for line in block.lines),
        )
        for block in find_layout(_turned(grey, turn))
    ]


def cut_lines(
    grey: Grey, lines: Sequence[Line], turn: int, most_pixels: int, scale: float | None = None
) -> list[Crop | None]:
    """The upright image of each line, or None if it holds nothing or has too many pixels."""
    back = unturning(turn, size := (grey.shape[1], grey.shape[0]))
    upright = [_moved_line(line, np.linalg.inv(back)) for line in lines]
    return [
        replace(crop, placement=back[:2] @ [*crop.placement, (0, 0, 1)], page_size=size)
        if crop and crop.grey.size <= most_pixels
        else None
        for crop in crop_lines(_turned(grey, turn), upright, scale)
    ]


def uncovered(grey: Grey, lines: Sequence[Line], crops: Sequence[Crop | None]) -> float | None:
    """The share of a page's writing that lies in none of the lines that were cut."""

    def outline(line: Line, crop: Crop) -> list[Point]:
        height, width = crop.grey.shape
        corners = (0, 0), (width, 0), (width, height), (0, height)
        return list(line.polygon if len(line.polygon) > 2 else crop.to_page(corners))

    pairs = zip(lines, crops, strict=True)
    return uncovered_share(grey, [outline(line, crop) for line, crop in pairs if crop])


def _turned(grey: Grey, turn: int) -> Grey:
    return np.ascontiguousarray(np.rot90(grey, -turn // 90))


def _moved_line(line: Line, matrix: np.ndarray) -> Line:
    return Line(_moved(line.polygon, matrix), _moved(line.baseline, matrix))


def _moved(points: Iterable[Point], matrix: np.ndarray) -> tuple[Point, ...]:
    there = np.array([(x, y, 1) for x, y in points]).reshape(-1, 3) @ matrix[:2].T
    return tuple((x, y) for x, y in np.rint(there).astype(int).tolist())
