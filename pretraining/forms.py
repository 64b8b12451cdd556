"""Made-up pages of what real ones have too little of: lone numbers, cells and sideways notes."""

from itertools import pairwise
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from copista.learner.arrays import Doubles
from pretraining.fonts import X_HEIGHT, Face
from pretraining.pages import Page
from pretraining.words import Words

SIDE = 420
"""Pixels, at the finder's scale."""
SIDEWAYS = 0.2
"""The share of columns that hold a note which is written up or down the page."""
RULED, LINED, IN_ROWS = 0.6, 0.3, 0.7
"""The shares of forms with rules between columns, with rules between rows, and with level rows."""
BOLD = 0.3
"""The share of forms that are written with a broad pen."""


def form(faces: list[Face], words: Words, seed: int) -> Page:
    """The same seed gives the same page. It may have no writing."""
    rng = np.random.default_rng(seed)
    zoom = X_HEIGHT / rng.uniform(5, 13)
    side, pitch = round(SIDE * zoom), X_HEIGHT * rng.uniform(2.4, 5)
    ink, baselines = Image.new("L", (side, side)), []
    edges = np.cumsum(pitch * rng.choice([1.7, 2.5, 4, 9], 12) * rng.uniform(0.9, 1.3, 12)) - pitch
    ruled, lined, in_rows = rng.random(3) < (RULED, LINED, IN_ROWS)
    for left, right in pairwise(edges[: np.searchsorted(edges, side) + 1]):
        face = faces[rng.integers(len(faces))]
        if rng.random() < SIDEWAYS:
            note, drawn = _column(face, words, (side, right - left), pitch, 0.9, 0, rng)
            turn = rng.choice([1, 3])
            column = note.rotate(90 * turn, expand=True)
            drawn = [b[:, ::-1] * (1, -1) + (0, side) for b in drawn]
            drawn = drawn if turn == 1 else [column.size - b for b in drawn]
        else:
            top, filled = 0 if in_rows else rng.uniform(0, pitch), rng.choice([0.3, 0.7, 1])
            column, drawn = _column(face, words, (right - left, side), pitch, filled, top, rng)
        ink.paste(column, (round(left), 0))
        baselines += [np.add(b, (left, 0)) for b in drawn]
    pen, shade = ImageDraw.Draw(ink), int(rng.uniform(80, 255))
    for x in edges if ruled else ():
        pen.line([x, 0, x, side], shade, 2)
    for y in np.arange(pitch * rng.uniform(0, 0.3), side, pitch) if lined else ():
        pen.line([0, y, side, y], shade, 2)
    ink = ink.filter(ImageFilter.MaxFilter(3)) if rng.random() < BOLD else ink
    ink = np.asarray(ink.resize((SIDE, SIDE), Image.Resampling.HAMMING)) * rng.uniform(0.6, 1)
    page = rng.uniform(170, 250) * (1 - ink / 255) + rng.normal(0, rng.uniform(0, 4), ink.shape)
    return Page(Image.fromarray(page.clip(0, 255).astype(np.uint8)), [b / zoom for b in baselines])


def _column(
    face: Face,
    words: Words,
    size: tuple[float, float],
    pitch: float,
    filled: float,
    top: float,
    rng: np.random.Generator,
) -> tuple[Image.Image, list[Doubles]]:
    """Entries in the share `filled` of its rows: numbers if it is narrow, and else words."""
    width, height = size
    column, baselines = Image.new("L", (round(width), round(height))), []
    is_narrow, word_rng = width < 3.5 * pitch, Random(rng.random())
    for row in np.arange(top + pitch, height - X_HEIGHT / 2, pitch):
        x, y, text = rng.uniform(0.15, 0.5) * pitch, row + rng.normal(0, 2), ""
        for _ in range(1 if is_narrow else rng.integers(1, 8)):
            word = str(int(10 ** rng.uniform(0, 3))) if is_narrow else words.loose("en", word_rng)
            longer = f"{text} {word}".lstrip()
            if face.can_write(word) and x + face.font.getlength(longer) < width - 0.15 * pitch:
                text = longer
        if text and rng.random() < filled:
            ImageDraw.Draw(column).text((x, y), text, 255, face.font, "ls")
            baselines.append(np.array([(x, y), (x + face.font.getlength(text), y)]))
    return column, baselines
