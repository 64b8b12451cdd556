"""Lines in script and typewriter fonts, for the languages and the characters that pages lack."""

import unicodedata
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from copista.learner.arrays import Bytes
from copista.learner.network.strip import ink_of
from pretraining.fine_strips import build_of, fine_strip
from pretraining.fonts import X_HEIGHT, Face
from pretraining.words import LANGUAGES, Words, drawn

LONE, MOST_WORDS = 0.4, 7
"""The share of lines that are one word, and the most words that the others have."""
LOOSE = 0.35
"""The share of lines that are loose words, and not running text."""
TRIES = 50
"""How often words are drawn again because the font cannot write them."""
NIBS = {(1, 1): 0.55, (1, 2): 0.2, (2, 2): 0.2, (2, 1): 0.05}
"""The share of lines that are written with a nib of each height and width, in pixels."""


def font_line(faces: list[Face], words: Words, seed: int) -> tuple[str, Bytes] | None:
    """The text, in NFD, and the fine strip of a line. The same seed gives the same line."""
    rng = Random(seed)
    face = rng.choice(faces)
    chosen = _wording(face, words, rng)
    ink = ink_of(_written(chosen, face.font, np.random.default_rng(seed))) if chosen else None
    if ink is None:
        return None
    text = unicodedata.normalize("NFD", " ".join(chosen))
    return text, fine_strip(ink, build_of(ink, text)).pixels


def _wording(face: Face, words: Words, rng: Random) -> list[str]:
    count = 1 if rng.random() < LONE else rng.randint(2, MOST_WORDS)
    is_loose, language = rng.random() < LOOSE, drawn(LANGUAGES, rng)
    for _ in range(TRIES):
        if is_loose:
            chosen = [words.loose(language, rng) for _ in range(count)]
        else:
            chosen = words.running(count, rng)
        if all(map(face.can_write, chosen)):
            return chosen
    return []


def _written(words: list[str], font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> Bytes:
    """A grey image. Each word gets its own size and lean, and the line its own pen and paper."""
    height, baseline, room = 7 * X_HEIGHT, 4.3 * X_HEIGHT, 2 * X_HEIGHT
    lengths = [font.getlength(word) for word in words]
    line = np.zeros((height, int(1.3 * sum(lengths)) + 3 * room * (len(words) + 1)), np.uint8)
    x, space = 0, X_HEIGHT * rng.uniform(0.45, 1.7)
    for word, length in zip(words, lengths, strict=True):
        image = Image.new("L", (int(length) + 2 * room, height))
        ImageDraw.Draw(image).text((room, baseline), word, 255, font, anchor="ls")
        wide, tall = np.exp(rng.normal(0, 0.07, 2).clip(-0.2, 0.2))
        lean, slope, rise = rng.normal(0, [0.07, 0.012, 1.2])
        shift = baseline * (1 - 1 / tall) + rise - slope * image.width / 2
        matrix = 1 / wide, lean, -lean * baseline, slope, 1 / tall, shift
        size = int(image.width * wide), height
        ink = np.asarray(image.transform(size, Image.AFFINE, matrix, Image.BILINEAR))
        np.maximum(line[:, x : x + size[0]], ink, out=line[:, x : x + size[0]])
        x += int(length * wide + space * rng.uniform(0.7, 1.3))
    rows = np.flatnonzero(line.any(axis=1))
    if len(rows):
        line = line[max(rows[0] - 4, 0) : rows[-1] + 5, : x + 2 * room]
    line = ndimage.maximum_filter(line, rng.choice(list(NIBS), p=list(NIBS.values())))
    flow = Image.fromarray(rng.uniform(0.55, 1, (8, line.shape[1] // 12 + 2)).astype(np.float32))
    ink = line * np.asarray(flow.resize(line.shape[::-1], Image.BILINEAR))
    grain = rng.standard_normal(ink.shape, np.float32) * rng.uniform(0, 5)
    return (225 - ink * rng.uniform(0.5, 0.85) + grain).clip(0, 255).astype(np.uint8)
