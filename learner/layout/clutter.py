"""Pieces of baseline that are not this page's writing. In pitches."""

import numpy as np
from scipy import ndimage

from copista.learner.layout.bands import band
from copista.learner.layout.baselines import Baseline
from copista.learner.layout.columns import Lines, find_columns
from copista.learner.layout.sheet import Sheet

SCRAP = 1.6
"""A piece no longer than this may be a part of a letter, or of a picture."""
ABOVE, BELOW = 0.62, 0.5
"""How far a line's own strokes reach from its baseline."""
NEXT = (1.0, 0.3)
"""How far along, and how far up or down, the next word of a line may start."""
PICTURE = 0.22
"""Both over and under a scrap of writing, some row has a smaller share of ink than this."""
FRAME, CUT_OFF = 2, 0.25
"""A line with ink within so many of a sheet's pixels of the scan's edge is cut off by it. If this
share of a margin's lines are, it is the facing page."""


def without_scraps(pieces: Lines, sheet: Sheet) -> Lines:
    """Less the short pieces that lie on a longer one's ascenders or descenders, or in a picture."""
    left, right = np.reshape([(piece.left, piece.right) for piece in pieces], (-1, 2)).T

    def is_scrap(piece: Baseline) -> bool:
        around = (left < piece.x) & (piece.x < right) & (right - left > 1.5 * piece.length)
        drops = (piece.y - np.interp(piece.x, *pieces[k].points.T) for k in np.flatnonzero(around))
        if any(-ABOVE < drop < BELOW for drop in drops):
            return True
        reach = round(1.5 * sheet.pitch)
        ink = band(sheet.ink, piece.scaled(sheet.pitch), -reach, reach, sheet.pitch / 2).pixels
        rows = ndimage.uniform_filter1d(ink.mean(axis=1), round(sheet.pitch / 4) + 1)
        return bool(max(rows[:reach].min(), rows[reach:].min()) > PICTURE)

    return [piece for piece in pieces if piece.length > SCRAP or not is_scrap(piece)]


def without_doubtful(pieces: Lines) -> Lines:
    """The sure pieces, and others only where they carry one on."""
    ends = np.reshape([piece.points[[0, -1]] for piece in pieces if piece.sure], (-1, 2, 2))

    def carries_on(piece: Baseline) -> bool:
        return bool((np.abs(ends - piece.points[[-1, 0]]) < NEXT).all(axis=2).any())

    return [piece for piece in pieces if piece.sure or carries_on(piece)]


def facing_page(pieces: Lines, sheet: Sheet) -> tuple[Lines, Lines]:
    """The narrow columns whose lines run out of the picture, and the rest."""
    parts: tuple[Lines, Lines] = [], []
    for lines, margin in find_columns(pieces):
        cut_off = margin and np.mean([_meets_frame(line, sheet) for line in lines]) >= CUT_OFF
        parts[not cut_off].extend(lines)
    return parts if parts[0] else ([], pieces)


def _meets_frame(line: Baseline, sheet: Sheet) -> bool:
    near = band(sheet.ink, line.scaled(sheet.pitch), -sheet.pitch / 2, 0, sheet.pitch / 2)
    there = sheet.on_scan(near.places(*near.pixels.nonzero()))
    return bool((np.minimum(there, sheet.scan_size - there) * sheet.zoom < FRAME).any())
