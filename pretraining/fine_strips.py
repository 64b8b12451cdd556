"""A line as it is stored for training: upright, level, and finer than the reader's own strips.

Every distortion can then be drawn from the stored line, with no need of the page. The line also
keeps the places between its characters, so that its words and letters can be set in a new order.
"""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy import ndimage

from copista.learner.arrays import Bytes, Doubles, Ints
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import course
from copista.learner.network import ctc, strip
from copista.learner.network.reader import Network
from pretraining.transcripts import classes

FINER = 1.3
"""Columns of a fine strip to one column of the reader's strip."""
FINE_HEIGHT = 48
ROW_SCALE, ROW_GROWTH = 9.78, 1.84
"""The row at v, from -1 to 1, lies ROW_SCALE × sinh(ROW_GROWTH × v) below the centre line."""
ROW_EDGES = ROW_SCALE * np.sinh(ROW_GROWTH * np.linspace(-1, 1, FINE_HEIGHT + 1))
"""Where each row begins, in the units of `strip.SPREAD`."""
MARGIN, WIDEST_GAP = 4, 16
"""Columns that are added at each end, and that are left of any longer gap."""
COUNTED = 0.75
"""How far the width of a character is taken from their count, and not from the strokes."""

ALIGNED_CER = 0.35
"""A line that the earlier reader gets more wrong than this is not cut, as its alignment is poor."""
BODY = 14
"""Rows from the centre line at which ink counts for 1/e, when the emptiest column is sought."""
STRAYING, NEARLY_BLANK = 6, 70
"""In grey levels of ink: what a space pays for each column that it lies from where it was read,
and how much more a column may hold than its emptiest one and still belong to it."""


class FineStrip(NamedTuple):
    pixels: Bytes
    """Ink (columns, FINE_HEIGHT). Columns come first, so that strips can be set end to end."""
    columns: Doubles
    """As `Strip.columns`: for each boundary between columns, its place in the ink."""


class Aligned(NamedTuple):
    """A real line, and what an earlier reader makes of it."""

    pixels: Bytes
    cer: float
    cuts: list[int]
    """The column at which each character begins, and at which the last ends; or nothing."""


def build_of(ink: Ink, text: str) -> strip.Build:
    """The build of writing whose text is known."""
    build, length, _ = strip.measures_of(ink)
    return build._replace(width=build.width * (length / len(text) / build.width) ** COUNTED)


def fine_strip(ink: Ink, build: strip.Build) -> FineStrip:
    spread = build.spread / ink.step
    across = build.width / ink.step / strip.CHARACTER_WIDTH / FINER
    columns, centres = course(ink.pixels, build.slant, across, spread, MARGIN, WIDEST_GAP)
    margin = across * np.arange(1, MARGIN + 1)
    columns = np.concatenate([columns[0] - margin[::-1], columns, columns[-1] + margin])
    edges = ROW_EDGES * spread / strip.SPREAD
    y = np.pad(centres, MARGIN, "edge")[:, None] + middles(edges)
    x = middles(columns)[:, None] - build.slant * y
    means = _box_means(ink.pixels, x, y, max(across, 1.0), np.maximum(np.diff(edges), 1.0))
    return FineStrip(np.rint(means).astype(np.uint8), columns)


def aligned(ink: Ink, text: str, reader: Network) -> Aligned:
    """The fine strip of a line, with the cuts that a forced alignment of its text gives."""
    build = build_of(ink, text)
    fine, coarse = fine_strip(ink, build), strip.strip_of(ink, build)
    logs = reader.run(coarse.pixels).logs
    label = classes(text)
    cer = errors(logs.argmax(axis=1).tolist(), label) / len(label)
    if cer > ALIGNED_CER:
        return Aligned(fine.pixels, cer, [])
    path, score = ctc.align(logs, ctc.states_of(np.array(label)))
    if not np.isfinite(score):
        return Aligned(fine.pixels, cer, [])
    frames = np.array([np.flatnonzero(path == 2 * k + 1).mean() + 0.5 for k in range(len(label))])
    in_ink = np.interp(frames * strip.FRAME, np.arange(len(coarse.columns)), coarse.columns)
    places = (np.searchsorted(fine.columns, in_ink) - 1).clip(0, len(fine.pixels) - 1)
    return Aligned(fine.pixels, cer, cuts_between(text, places, fine.pixels))


def errors(best: list[int], label: list[int]) -> int:
    """The edit distance from a label to what each frame's `best` class spells."""
    return Levenshtein.distance([k for k, _ in groupby(best) if k != ctc.BLANK], label)


def cuts_between(text: str, places: Ints, pixels: Bytes) -> list[int]:
    """Cut at the emptiest column between each two characters, given a column within each."""
    mass = pixels @ np.exp(-(((np.arange(FINE_HEIGHT) - (FINE_HEIGHT - 1) / 2) / BODY) ** 2))
    cuts = [min(MARGIN - 1, places[0])]
    for left, right in pairwise(places):
        quarter = (right - left) / 4
        first, last = int(left + quarter), int(right - quarter)
        cuts.append(first + mass[first : last + 1].argmin())
    cuts.append(len(mass) - MARGIN // 2)
    smooth = np.convolve(mass, [0.25, 0.5, 0.25], "same")
    for k, character in enumerate(text):
        if character == " " and (between := range(places[k - 1] + 2, places[k + 1] - 1)):
            cuts[k : k + 2] = _space(smooth, between, places[k])
    return np.maximum.accumulate(cuts).tolist()


def middles(edges: Doubles) -> Doubles:
    return (edges[:-1] + edges[1:]) / 2


def _space(mass: Doubles, between: range, place: int) -> tuple[int, int]:
    """The run of blank columns near `place`. A word then takes all its ink, and no more."""
    first = last = min(between, key=lambda column: mass[column] + STRAYING * abs(column - place))
    most = mass[first] + NEARLY_BLANK
    while first > between.start and mass[first - 1] <= most:
        first -= 1
    while last < between.stop and mass[last + 1] <= most:
        last += 1
    return first, last + 1


def _box_means(pixels: Bytes, x: Doubles, y: Doubles, width: float, heights: Doubles) -> Doubles:
    """The mean of the pixels in a box about each (x, y), by a summed-area table."""
    sums = np.pad(pixels.astype(float).cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))

    def up_to(right: int, below: int) -> Doubles:
        corner = y + below * heights / 2, x + right * width / 2
        return ndimage.map_coordinates(sums, corner, order=1, mode="nearest")

    return (up_to(1, 1) - up_to(-1, 1) - up_to(1, -1) + up_to(-1, -1)) / (width * heights)
