"""The layout and the cuts, drawn over their scan."""

from collections.abc import Iterable, Sequence
from itertools import cycle

from PIL import Image, ImageDraw

from copista.learner.imaging.decoding import Grey
from copista.learner.layout.page import Block, Point

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLOCKS = {"body": (0, 114, 178), "margin": (213, 94, 0)}
LINES = ((86, 180, 233), (230, 159, 0))
"""Lines take these in turn, to show which one a stroke went to."""
BASELINE, WORD, CHARACTER = (213, 94, 0), (0, 158, 115), (204, 121, 167)
TINT = 70
"""The opacity of a line, of 255."""


def draw_overlay(
    grey: Grey,
    blocks: Sequence[Block],
    words: Iterable[Sequence[Point]] = (),
    characters: Iterable[Sequence[Point]] = (),
) -> Image.Image:
    """The scan in colour: lines tinted and numbered in reading order, all else outlined."""
    image = Image.fromarray(grey).convert("RGB")
    draw = ImageDraw.Draw(image, "RGBA")
    pen = max(1, max(image.size) // 1500)

    def trace(polygons: Iterable[Sequence[Point]], colour: tuple[int, ...], width: int) -> None:
        for polygon in polygons:
            draw.line([*polygon, *polygon[:1]], colour, width)

    lines = [line for block in blocks for line in block.lines]
    for number, (line, colour) in enumerate(zip(lines, cycle(LINES)), 1):
        if len(line.polygon) > 2:
            draw.polygon(line.polygon, (*colour, TINT))
        draw.line(line.baseline, BASELINE, pen)
        if points := line.baseline or line.polygon:
            draw.text(min(points), f"{number} ", BLOCKS["body"], anchor="rs", font_size=16 * pen)
    trace(characters, CHARACTER, pen)
    trace(words, WORD, pen)
    for block in blocks:
        trace([block.polygon], BLOCKS[block.kind], 2 * pen)
    return image
