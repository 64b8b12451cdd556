"""Notes that run up or down a page, found by turning the ink that no level line accounts for."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from copista.learner.arrays import Array
from copista.learner.layout.bands import band
from copista.learner.layout.baselines import Baseline, joined, trace
from copista.learner.layout.columns import Lines
from copista.learner.layout.legibility import is_upside_down
from copista.learner.layout.sheet import Sheet
from copista.learner.network import finder

SHORTEST = 2.5
"""Pitches. A shorter mark down the page is a stroke, and not a note."""
INKED = 0.06
"""The share of ink, in a square of half a pitch, that may be writing."""
UNCLAIMED = 0.5
"""The share of a place's ink that must lie on no level line."""
STROKES = 1.2
"""Strokes to a pitch that writing has, and the edge of a leaf does not."""
MOST_PLACES = 6
"""The places with the most ink, which are all that are turned."""

Area = tuple[slice, slice]


def find_notes(sheet: Sheet, ink: Array, level: Lines) -> tuple[list[Lines], Lines]:
    """Each note's lines, and the `level` pieces that are not parts of a note. In pitches."""
    found = (_note(sheet, area) for area in _places(sheet, ink, level))
    notes = [kept for note in found if (kept := [x for x in note if _has_strokes(sheet, x)])]
    for line in (line for note in notes for line in note):
        y, x = line.points[np.argsort(line.points[:, 1]), ::-1].T
        x = x + np.sign(line.chord[1]) / 4
        level = [
            piece
            for piece in level
            if piece.length > SHORTEST
            or not (
                y[0] - 0.5 < piece.y < y[-1] + 0.5 and abs(piece.x - np.interp(piece.y, y, x)) < 0.7
            )
        ]
    return notes, level


def _has_strokes(sheet: Sheet, line: Baseline) -> bool:
    ink, _ = band(sheet.ink, line.scaled(sheet.pitch), -sheet.pitch / 3, 0)
    return bool(np.diff(ink).sum(axis=1).max() / 2 > STROKES * line.length)


def _places(sheet: Sheet, ink: Array, level: Lines) -> list[Area]:
    step = max(round(sheet.pitch / 4), 1)
    cells = sheet.pitch / step
    shares = np.asarray(Image.fromarray(ink.astype(np.float32)).reduce(step))
    claimed = Image.new("1", shares.shape[::-1])
    for line in (line for line in level if line.sure):
        path = (line.points - (0, 0.2)) * cells
        ImageDraw.Draw(claimed).line(
            path.ravel().tolist(), 1, round((1.2 if line.length < SHORTEST else 2.2) * cells)
        )
    free = shares * ~np.asarray(claimed)
    inked = ndimage.uniform_filter(free, 2) > INKED
    labels, _ = ndimage.label(ndimage.maximum_filter(inked, (round(1.5 * cells), 1)))
    places = []
    for rows, columns in ndimage.find_objects(labels):
        height, width = (area := free[rows, columns]).shape
        tall = height > max((SHORTEST + 1) * cells, width) and width > cells / 2
        if tall and area.sum() > UNCLAIMED * shares[rows, columns].sum():
            places.append((area.sum(), (_grown(rows, 8, step), _grown(columns, 4, step))))
    return [area for _, area in sorted(places, key=lambda place: -place[0])[:MOST_PLACES]]


def _grown(span: slice, cells: int, step: int) -> slice:
    return slice(max(span.start - cells, 0) * step, (span.stop + cells) * step)


def _note(sheet: Sheet, area: Area) -> Lines:
    turns, (lines, grey) = 1, _turned(sheet, area, 1)
    if lines and is_upside_down(grey, lines, sheet.pitch, 0):
        turns, (lines, grey) = 3, _turned(sheet, area, 3)
    height, width = grey.shape
    corner = np.array([area[1].start, area[0].start])
    back = (np.array([height, 0]), (-1, 1)) if turns == 1 else (np.array([0, width]), (1, -1))
    return [Baseline((corner + back[0] + x.points[:, ::-1] * back[1]) / sheet.pitch) for x in lines]


def _turned(sheet: Sheet, area: Area, turns: int) -> tuple[Lines, Array]:
    """The long lines of an area that is turned to the left so many times, in its pixels."""
    grey = np.ascontiguousarray(np.rot90(sheet.grey[area], turns))
    pieces = [piece.scaled(1 / sheet.pitch) for piece in trace(finder.marks(grey))]
    lines = joined([piece for piece in pieces if piece.sure and piece.length > 1])
    return [line.scaled(sheet.pitch) for line in lines if line.length > SHORTEST], grey
