"""A synthetic cursive scribe: a stroke font, written with an unsteady hand."""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np
from HersheyFonts import HersheyFonts
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Stroke = NDArray[np.float64]
"""Shape (points, 2): x and y in font units, y downwards from the baseline."""

# Lengths are in font units, of which a small letter is 9 high.
BASELINE = 9.0
MARGIN = 3.0
PAGE_MARGIN = 50.0
LINE_PITCH = 38.0
PEN_WIDTH = 1.15
TREMOR = 0.33
"""The standard deviation of each point of a stroke."""
LETTER_SIZE = 0.09
"""The standard deviation of a letter's width and height, as a share of them."""
LEAN = 0.07
"""The standard deviation of a word's slant, as a tangent."""
PIXELS_PER_UNIT = 2
OVERSAMPLING = 3
PAPER, INK, GRAIN = 232, 45, 3.0
"""Grey levels."""


class Scribe:
    """Writes printable ASCII text, never twice alike, and the same again for the same seed.

    `font` names a Hershey font, `slant` is added to its own as a tangent, and `jitter` scales
    every irregularity.

    >>> Scribe(seed=1).write("ink") == Scribe(seed=1).write("ink")
    True
    """

    def __init__(
        self, seed: int = 0, *, font: str = "scripts", slant: float = 0.0, jitter: float = 1.0
    ) -> None:
        self._random = np.random.default_rng(seed)
        self._glyphs = _glyphs(font)
        self._slant = slant
        self._jitter = jitter

    def write(self, text: str) -> bytes:
        """A PNG file of a lone character, a word, or a line with spaces."""
        if unknown := set(text) - self._glyphs.keys():
            raise ValueError(f"the scribe cannot write {''.join(sorted(unknown))!r}; use ASCII")
        if not text.strip():
            raise ValueError("the scribe needs something to write")
        file = io.BytesIO()
        self._draw(self._strokes(text)).save(file, "PNG")
        return file.getvalue()

    def page(self, lines: Sequence[str]) -> bytes:
        """A PNG file of a whole page."""
        written = [self._strokes(line) for line in lines]
        for number, strokes in enumerate(written):
            for stroke in strokes:
                stroke[:, 1] += number * LINE_PITCH
        file = io.BytesIO()
        self._draw([stroke for line in written for stroke in line], PAGE_MARGIN).save(file, "PNG")
        return file.getvalue()

    def _strokes(self, text: str) -> list[Stroke]:
        slant = self._slant + self._wobble(LEAN)
        strokes, pen = [], 0.0
        for character in text:
            advance, glyph = self._glyphs[character]
            size = np.exp([self._wobble(LETTER_SIZE), self._wobble(LETTER_SIZE)])
            origin = (pen, self._wobble(TREMOR))
            for stroke in glyph:
                tremor = self._random.normal(0, TREMOR * self._jitter, stroke.shape)
                points = _rounded(stroke * size + origin + tremor)
                points[:, 0] -= slant * points[:, 1]
                strokes.append(points)
            pen += advance * size[0]
        return strokes

    def _draw(self, strokes: list[Stroke], margin: float = MARGIN) -> Image.Image:
        points = np.concatenate(strokes)
        corner = points.min(axis=0) - margin
        width, height = np.ceil((points.max(axis=0) + margin - corner) * PIXELS_PER_UNIT)
        scale = PIXELS_PER_UNIT * OVERSAMPLING
        sheet = Image.new("L", (int(width) * OVERSAMPLING, int(height) * OVERSAMPLING), PAPER)
        draw = ImageDraw.Draw(sheet)
        for stroke in strokes:
            pen = round(PEN_WIDTH * scale * np.exp(self._wobble(LETTER_SIZE)))
            draw.line(((stroke - corner) * scale).ravel().tolist(), INK, pen, joint="curve")
        grey = np.asarray(sheet.reduce(OVERSAMPLING))
        grainy = grey + self._random.normal(0, GRAIN, grey.shape)
        return Image.fromarray(grainy.clip(0, 255).astype(np.uint8))

    def _wobble(self, deviation: float) -> float:
        return self._random.normal(0, deviation * self._jitter)


@cache
def _glyphs(font: str) -> dict[str, tuple[float, list[Stroke]]]:
    """Each character's advance, and its strokes from the left end of its baseline."""
    fonts = HersheyFonts()
    fonts.load_default_font(font)
    return {
        character: (
            glyph.char_width,
            [np.array(stroke, float) - (glyph.left_offset, BASELINE) for stroke in glyph.strokes],
        )
        for character, glyph in fonts.all_glyphs.items()
    }


def _rounded(stroke: Stroke) -> Stroke:
    """The stroke with its corners cut once, by Chaikin's rule."""
    near, far = stroke[:-1], stroke[1:]
    inner = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], axis=1)
    return np.concatenate([stroke[:1], inner.reshape(-1, 2), stroke[-1:]])
