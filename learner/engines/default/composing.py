"""Word images that are set from lone characters, since the network learns letters within words."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
from PIL import Image

from copista.learner.arrays import Bytes
from copista.learner.engines.sample import Sample
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import SOLID
from copista.learner.language.general import drawn_words
from copista.learner.network.strip import slant_of
from copista.learner.text import is_mark

SMALL, RISING, HANGING, CROSSING = "acemnorsuvwxz", "bdhklt", "gjpqy", "fſ"
LOW, HIGH, LEVEL = ",;", "'\"’‘“”°", "-–—=+"
"""Characters by where they stand. Any other stands on the baseline, as a capital does."""
BODY = 24
"""Pixels of a small letter's height, for crops that have lost their own scale."""
HEIGHTS = dict.fromkeys(SMALL, 1.0) | dict.fromkeys(CROSSING, 2.8) | {"i": 1.5, "t": 1.6}
WIDTHS = dict.fromkeys("ijlt", 0.6) | dict.fromkeys("mw", 1.7) | dict.fromkeys("cers", 0.85)
"""Of such crops, in small letters' heights. Any other letter is 2 high and 1.1 wide."""
SCALED = 1.25
"""Crops were scaled to one size if tall letters are less than this many times as high as small."""
ODD = 1.4
"""A crop is left out if it is this many times higher or lower than its character usually is."""
GAP, JITTER = -0.05, 0.08
"""In small letters' heights: between two letters' bodies, and by which a letter strays."""
CAPITALS, MARKS, STRAYS = 0.2, 0.2, 0.15
"""The shares of words that get a capital, a closing mark, and any one character at any place. The
last lets digits and signs that no word has be learned too."""
TRIES = 4
"""Words are drawn from the languages this many times over. Random ones make up what is lacking."""


class _Glyph(NamedTuple):
    """An upright character, and how it sits on the line."""

    pixels: Bytes
    top: float
    """Its first row, from the baseline down."""
    left: int
    right: int
    """The columns between which its body lies."""


def composed(
    characters: Sequence[Sample], languages: Sequence[str], count: int, seed: int
) -> list[Sample]:
    """So many words of these languages, with negative numbers that no label has."""
    rng = np.random.default_rng(seed)
    crops = defaultdict[str, list[Ink]](list)
    for sample in characters:
        crops[sample.text].append(sample.ink)
    tall = [ink for text in crops if _base(text) in RISING + HANGING for ink in crops[text]]
    slant = float(np.median([slant_of(ink) for ink in tall[:: len(tall) // 100 + 1]] or [0]))
    small = _height(crops, SMALL)
    is_scaled = 0 < _height(crops, "bdhklgjpqy") < SCALED * small
    body = BODY if is_scaled else small or _height(crops, None) / 1.5
    glyphs = {
        text: [_glyph(text, ink, slant, body, is_scaled) for ink in _typical(inks)]
        for text, inks in crops.items()
    }
    words = []
    for number, word in enumerate(islice(_spellings(list(glyphs), languages, count, rng), count)):
        chosen = [glyphs[each][rng.integers(len(glyphs[each]))] for each in word]
        pixels = _sheared(_joined(chosen, body, rng), -slant)
        words.append(Sample.of(-1 - number, Ink(_trimmed(pixels)), "".join(word), "word"))
    return words


def _spellings(
    signs: list[str], languages: Sequence[str], count: int, rng: np.random.Generator
) -> Iterator[list[str]]:
    known, marks = set(signs), [sign for sign in signs if is_mark(sign)]
    drawn = [word for code in languages for word in drawn_words(code, TRIES * count, rng)]
    rng.shuffle(drawn)
    for word in filter(known.issuperset, map(list, drawn)):
        if rng.random() < CAPITALS and word[0].upper() in known:
            word[0] = word[0].upper()
        if rng.random() < STRAYS:
            word[rng.integers(len(word))] = signs[rng.integers(len(signs))]
        if marks and rng.random() < MARKS:
            word.append(marks[rng.integers(len(marks))])
        yield word
    while True:
        yield [signs[k] for k in rng.integers(len(signs), size=rng.integers(1, 8))]


def _base(text: str) -> str:
    return unicodedata.normalize("NFD", text)[0]


def _height(crops: dict[str, list[Ink]], letters: str | None) -> float:
    """The median height of some letters' crops or of all, or 0 if there is none."""
    inks = (ink for text in crops if letters is None or text in letters for ink in crops[text])
    return float(np.median([len(_trimmed(ink.pixels)) * ink.step for ink in inks] or [0]))


def _typical(inks: list[Ink]) -> list[Ink]:
    """A crop of an odd height holds a piece of another letter, and would stand off the line."""
    heights = np.array([len(_trimmed(ink.pixels)) * ink.step for ink in inks])
    oddity = np.abs(np.log(heights / np.quantile(heights, 0.5, method="lower")))
    return list(compress(inks, oddity < np.log(ODD)))


def _glyph(text: str, ink: Ink, slant: float, body: float, is_scaled: bool) -> _Glyph:
    base, pixels = _base(text), _trimmed(_sheared(ink.pixels, slant))
    size = np.multiply(pixels.shape[::-1], ink.step)
    if is_scaled:
        usual = (0.4, 0.4) if is_mark(text) else (WIDTHS.get(base, 1.1), HEIGHTS.get(base, 2))
        size = np.multiply(usual, body)
    width, height = np.maximum(np.rint(size), 1).astype(int).tolist()
    pixels = np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR))
    top = -float(height)
    if base in HANGING:
        top = -body * (1.4 if base == "j" else 1)
    elif base in CROSSING or base in LEVEL:
        top = -(height + body) / 2
    elif base in LOW:
        top += body / 2
    elif base in HIGH:
        top = -2 * body
    rows = pixels[max(round(-top - body), 0) : max(round(-top), 0)]
    inked = np.flatnonzero((rows >= SOLID).any(axis=0))
    if is_mark(text) or not len(inked):
        return _Glyph(pixels, top, -round(body / 4), width)
    return _Glyph(pixels, top, int(inked[0]), int(inked[-1]) + 1)


def _joined(glyphs: Sequence[_Glyph], body: float, rng: np.random.Generator) -> Bytes:
    corners, pen = [], 0.0
    for glyph in glyphs:
        across, down = body * rng.normal((GAP, 0), JITTER)
        corners.append((glyph.top + down, pen + across - glyph.left))
        pen += across + glyph.right - glyph.left
    starts = np.rint(corners - np.min(corners, axis=0)).astype(int)
    ends = starts + [glyph.pixels.shape for glyph in glyphs]
    word = np.zeros(ends.max(axis=0), np.uint8)
    for glyph, (y0, x0), (y1, x1) in zip(glyphs, starts, ends, strict=True):
        np.maximum(word[y0:y1, x0:x1], glyph.pixels, out=word[y0:y1, x0:x1])
    return word


def _sheared(pixels: Bytes, slant: float) -> Bytes:
    """Ink with a slant taken out of it."""
    height, width = pixels.shape
    size, shift = (width + round(abs(slant) * height) + 1, height), min(slant, 0) * height
    affine = Image.Transform.AFFINE, (1, -slant, shift, 0, 1, 0), Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(pixels).transform(size, *affine))


def _trimmed(pixels: Bytes) -> Bytes:
    """Down to the box of the solid ink."""
    rows, columns = np.nonzero(pixels >= min(SOLID, pixels.max()))
    return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
