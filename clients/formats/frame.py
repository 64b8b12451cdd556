"""From a file's coordinates to its image's pixels, and back."""

import re
from dataclasses import dataclass

from copista.clients.formats.model import Points, Size, bounds
from copista.clients.formats.tree import number


@dataclass(frozen=True)
class Frame:
    size: Size
    """The image's."""
    across: float = 1
    down: float = 1
    """Pixels to one of the file's units."""

    def points(self, text: str) -> Points:
        """The pixels that a list of coordinates names, drawn onto the page where they leave it."""
        given = [number(value) for value in re.findall(r"[^\s,;()]+", text)]
        values = [value for value in given if value is not None]
        if len(values) < len(given) or len(values) % 2:
            return ()
        width, height = self.size
        return tuple(
            (round(min(max(x * self.across, 0), width)), round(min(max(y * self.down, 0), height)))
            for x, y in zip(values[::2], values[1::2], strict=True)
        )

    def polygon(self, text: str) -> Points:
        points = self.points(text)
        x0, y0, x1, y1 = bounds(points)
        return points if len(set(points)) > 2 and x0 < x1 and y0 < y1 else ()

    def baseline(self, text: str) -> Points:
        points = self.points(text)
        return points if len(set(points)) > 1 else ()

    def to_file(self, points: Points) -> Points:
        width, height = self.size
        return tuple(
            (round(min(max(x, 0), width) / self.across), round(min(max(y, 0), height) / self.down))
            for x, y in points
        )
