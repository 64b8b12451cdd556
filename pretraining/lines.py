"""The stream of distorted strips that the starting hand learns from."""

import io
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from copista.learner.arrays import Bytes, Floats
from copista.learner.network import strip
from pretraining.pages import table
from pretraining.synthetic import Scribes
from pretraining.transcripts import cleaned

SYNTHETIC = 0.24
"""The share of lines that fonts write."""
MISMEASURED = 0.2
"""The share of lines that get too much slant and spread, as long flourishes make them seem."""
FAVOURED = {"cursive": 2.0, "present-day": 1.5, "spa": 2.5, "eng": 1.5}
"""What multiplies a source's share, by a word of its script or its language."""
ROW_WIDTH = 1_024
POOL = 200
"""Strips from which a row is filled."""

Example = tuple[Floats, str]


class Lines:
    def __init__(self, store: Path, fonts: Path) -> None:
        self._db = sqlite3.connect(store)
        self._scribes = Scribes(fonts)
        rows = self._db.execute("SELECT rowid, repository, manuscript, text FROM lines")
        usable = [(*row, text) for *row, given in rows if (text := cleaned(given))]
        self._held_out = [row for row in usable if _is_held_out(row[2])]
        self._rows = [row for row in usable if not _is_held_out(row[2])]
        self._reached = np.cumsum(_chances(self._rows))

    def rows(self, rng: np.random.Generator, easy: bool) -> Iterator[list[Example]]:
        """Strips that, set end to end, nearly fill `ROW_WIDTH`. `easy` ones are single words.

        So each batch is mixed and has no padding, and PyTorch prepares its kernels only once.
        """
        pool: list[Example] = []
        while True:
            pool += filter(None, (self.example(rng, easy) for _ in range(POOL - len(pool))))
            chosen = [pool.pop(0)]
            while True:
                room = ROW_WIDTH - sum(pixels.shape[1] for pixels, _ in chosen)
                width, k = max(
                    (p.shape[1] * (p.shape[1] <= room), k) for k, (p, _) in enumerate(pool)
                )
                if not width:
                    break
                chosen.insert(rng.integers(len(chosen) + 1), pool.pop(k))
            yield chosen

    def held_out(self, count: int) -> list[Example]:
        """Undistorted lines of manuscripts that are never trained on."""
        examples = []
        for key, _, _, text in self._held_out[:: max(1, len(self._held_out) // count)]:
            if ink := strip.ink_of(self._image(key)):
                pixels = strip.strip_of(ink, _build(ink, text)).pixels
                examples.append((pixels / np.float32(255), text))
        return examples

    def example(self, rng: np.random.Generator, easy: bool) -> Example | None:
        if synthetic := easy or rng.random() < SYNTHETIC:
            count = 1 if easy or rng.random() < 0.25 else rng.integers(3, 9)
            grey, text = self._scribes.write(count, rng)
        else:
            key, _, _, text = self._rows[np.searchsorted(self._reached, rng.random())]
            grey = self._image(key)
        if (ink := strip.ink_of(self._worn(grey, len(text), rng))) is None:
            return None
        build = _build(ink, text)
        if rng.random() < MISMEASURED:
            lean, size = np.abs(rng.normal(0, [0.18, 0.16]))
            build = build._replace(slant=build.slant + lean, spread=build.spread * np.exp(size))
        pixels = strip.distorted(ink, build, rng, 1.35 if synthetic and not easy else 1.0).pixels
        if not (len(text) + 2) * strip.FRAME < pixels.shape[1] <= ROW_WIDTH:
            return None
        return strip.holed(pixels, rng) / np.float32(255), text

    def _image(self, key: int) -> Bytes:
        (data,) = self._db.execute("SELECT image FROM lines WHERE rowid = ?", (key,)).fetchone()
        return np.array(Image.open(io.BytesIO(data)))

    def _worn(self, grey: Bytes, characters: int, rng: np.random.Generator) -> Bytes:
        """The line as a worse scan, or a looser crop, would show it."""
        height, width = grey.shape
        if rng.random() < 0.15:  # The tails of the line above, or the heads of the one below.
            other = self._image(self._rows[rng.integers(len(self._rows))][0])[:, :width]
            rows = 1 + int(min(len(other), height) * rng.uniform(0.1, 0.25))
            here, there = (np.s_[:rows], np.s_[-rows:])[:: rng.choice([1, -1])]
            shade = np.minimum(other[there] / max(np.median(other), 1), 1)
            grey[here, : other.shape[1]] = grey[here, : other.shape[1]] * shade
        if rng.random() < 0.05:  # A rule, or an underline.
            y = int(height * rng.uniform(0.6, 0.85))
            grey[y : y + 2] = grey[y : y + 2] * rng.uniform(0.4, 0.8)
        if rng.random() < 0.15:
            grey = _flourished(grey, rng)
        wear = rng.random()
        if wear < 0.14 and (scale := rng.uniform(7, 14) * characters / width) < 1:
            size = max(1, round(width * scale)), max(1, round(height * scale))
            return np.array(Image.fromarray(grey).resize(size, Image.Resampling.BILINEAR))
        if wear > 0.93:
            dark, paper = np.percentile(grey[::2, ::2], [2, 60])
            return (grey > dark + (paper - dark) * rng.uniform(0.35, 0.7)) * np.uint8(255)
        if wear > 0.87:
            grain = rng.standard_normal(grey.shape, np.float32) * rng.uniform(1, 4)
            return (
                (235 - (255 - grey) * rng.uniform(0.4, 0.7) + grain).clip(0, 255).astype(np.uint8)
            )
        return grey


def _flourished(grey: Bytes, rng: np.random.Generator) -> Bytes:
    """Crossed by loops and long strokes that come from the lines above and below."""
    height, width = grey.shape
    image, ink = Image.fromarray(grey), np.percentile(grey[::2, ::2], 3)
    for _ in range(1 + rng.poisson(width / height / 5)):
        start = rng.uniform(0, width), height * rng.integers(2)
        turns = np.add(start, np.cumsum(rng.normal(0, [1.1, 0.45], (3, 2)) * height, axis=0))
        t = np.linspace(0, 1, 20)[:, None]
        curve = (1 - t) ** 3 * start + np.hstack(
            [3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]
        ) @ turns
        shade = int(ink + rng.uniform(0, 0.5) * (int(grey.max()) - ink))
        ImageDraw.Draw(image).line(curve.ravel().tolist(), shade, int(rng.integers(1, 3)))
    return np.minimum(grey, image)


def _build(ink: strip.Ink, text: str) -> strip.Build:
    """The build as measured, with a width that leans on the text, as a second reading's does."""
    build, length = strip.measured(ink, strip.slant_of(ink))
    return build._replace(width=build.width * (length / len(text) / build.width) ** strip.LEANING)


def _is_held_out(manuscript: str) -> bool:
    return zlib.crc32(manuscript.encode()) % 40 == 0


def _chances(rows: list[tuple[int, str, str, str]]) -> np.ndarray:
    """Small sources and small manuscripts count for more than their lines, for variety's sake."""
    manuscripts = Counter(row[1:3] for row in rows)
    chances = np.array([manuscripts[row[1:3]] ** -0.3 * min(len(row[3]), 15) for row in rows])
    chances[["..." in row[3] for row in rows]] *= 0.3  # Rows of dots are long, and not counted.
    repositories = np.array([row[1] for row in rows])
    for source in table("sources.tsv"):
        if (own := repositories == source["repository"]).any():
            about = f"{source['script']} {source['language']}"
            favour = np.prod([factor for word, factor in FAVOURED.items() if word in about])
            chances[own] *= favour * chances[own].sum() ** -0.35
    return chances / chances.sum()
