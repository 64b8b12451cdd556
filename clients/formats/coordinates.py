"""From a file's coordinates to its image's pixels, and back."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from copista.clients.formats.model import Points, Size, bounds
from copista.clients.formats.tree import number

STRETCH = 0.005
"""How much two shapes of a page may differ and be one: a fifth of a line, at the page's foot."""
DESCENT = 0.25
"""The share of a line's height below its baseline, where only one of the two is known."""
# For each EXIF orientation that swaps the sides, whether it then flips x, and y.
_FLIPS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
_VALUE = re.compile(r"[^\s,;()]+")


@dataclass(frozen=True)
class Frame:
    size: Size
    """The image's, after EXIF rotation."""
    sheet: tuple[float, float]
    """The page's width and height in the file's units."""
    turn: int | None = None
    """The image's EXIF orientation, if the file was made before it was applied."""

    @classmethod
    def fitted(cls, size: Size, sheet: tuple[float, float], orientation: int) -> "Frame":
        upright, turned = cls(size, sheet), cls(size, sheet, orientation)
        return turned if orientation in _FLIPS and turned.fits and not upright.fits else upright

    @property
    def fits(self) -> bool:
        """Whether the page has its image's shape, but for the rounding of their sizes."""
        across, down = self._scales
        rounding = sum(1 / side for side in (*self.size, *self.sheet)) / 2
        return abs(math.log(across / down)) <= STRETCH + rounding

    @property
    def _scales(self) -> tuple[float, float]:
        width, height = self.sheet[::-1] if self.turn else self.sheet
        return self.size[0] / width, self.size[1] / height

    def _flipped(self, axis: int, values: Iterable[float]) -> list[float]:
        """Coordinates along one axis, drawn onto the image, and mirrored if the turn does so."""
        side = self.size[axis]
        inside = [0 if value < 0 else side if value > side else value for value in values]
        return [side - value for value in inside] if _FLIPS[self.turn or 5][axis] else inside

    def points(self, text: str) -> Points:
        """The pixels that a list of coordinates names, drawn onto the page where they leave it."""
        given = list(map(number, _VALUE.findall(text)))
        values = [value for value in given if value is not None]
        if len(values) < len(given) or len(values) % 2:
            return ()
        xs, ys = (values[1::2], values[::2]) if self.turn else (values[::2], values[1::2])
        across, down = self._scales
        xs, ys = (
            self._flipped(0, [x * across for x in xs]),
            self._flipped(1, [y * down for y in ys]),
        )
        return tuple(zip(map(round, xs), map(round, ys), strict=True))

    def polygon(self, text: str) -> Points:
        points = self.points(text)
        x0, y0, x1, y1 = bounds(points)
        return points if len(set(points)) > 2 and x0 < x1 and y0 < y1 else ()

    def baseline(self, text: str) -> Points:
        points = self.points(text)
        return points if len(set(points)) > 1 else ()

    def to_file(self, points: Points) -> Points:
        across, down = self._scales
        xs = [round(x / across) for x in self._flipped(0, [x for x, _ in points])]
        ys = [round(y / down) for y in self._flipped(1, [y for _, y in points])]
        return tuple(zip(ys, xs, strict=True) if self.turn else zip(xs, ys, strict=True))

    def quarter_turns(self, degrees: float) -> int:
        """A file's angle to turn writing upright, clockwise, as it is for the image."""
        turns = round(degrees / 90)
        return (turns + {6: -1, 8: 1}.get(self.turn or 0, 0)) % 4 if turns else 0


def baseline_of(polygon: Points, quarter_turns: int = 0) -> Points:
    """The likely baseline of a line that is level, runs up (1), is upside down (2) or runs down."""
    x0, y0, x1, y1 = bounds(polygon)
    y, below = round(y1 - DESCENT * (y1 - y0)), round(DESCENT * (x1 - x0))
    sideways = {1: ((x1 - below, y1), (x1 - below, y0)), 3: ((x0 + below, y0), (x0 + below, y1))}
    level = {0: ((x0, y), (x1, y)), 2: ((x1, y0 + y1 - y), (x0, y0 + y1 - y))}
    return (level | sideways)[quarter_turns]
