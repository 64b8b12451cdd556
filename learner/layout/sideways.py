"""Notes that run up or down a page."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from copista.learner.layout.bands import band
from copista.learner.layout.baselines import Baseline, joined
from copista.learner.layout.columns import Lines
from copista.learner.layout.legibility import is_upside_down
from copista.learner.layout.sheet import Sheet

SHORTEST = 2.5
"""Pitches. A shorter mark down the page is a stroke, and not a note."""
NEAR = 1.5
"""Pieces within so many pitches of each other are of one note."""
STROKES = 1.2
"""Strokes to a pitch that writing has, and the edge of a leaf does not."""


def find_notes(sheet: Sheet, level: Lines) -> tuple[list[Lines], Lines]:
    """Each note's lines, and the `level` pieces that are not parts of a note. In pitches."""
    pieces = [piece.scaled(1 / sheet.pitch) for piece in sheet.sideways if piece.sure]
    found = (_note(sheet, group) for group in _groups([p for p in pieces if p.length > 1]))
    notes = list(filter(None, found))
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


def _groups(pieces: Lines) -> list[Lines]:
    if not pieces:
        return []
    left, right, y = np.array([(piece.left, piece.right, piece.y) for piece in pieces]).T
    reaches = (left[:, None] < right + NEAR) & (np.abs(y[:, None] - y) < NEAR)
    count, labels = connected_components(reaches & reaches.T)
    return [[pieces[k] for k in np.flatnonzero(labels == label)] for label in range(count)]


def _note(sheet: Sheet, pieces: Lines) -> Lines:
    """The pieces have x and y exchanged. The lines do not, and come in their reading order."""
    down = [Baseline(line.points[:, ::-1]) for line in joined(pieces) if line.length > SHORTEST]
    drawn = [line.scaled(sheet.pitch) for line in down]
    lines = down[::-1]
    if drawn and is_upside_down(sheet.grey, drawn, sheet.pitch):
        lines = [Baseline(line.points[::-1]) for line in down]
    return [line for line in lines if _has_strokes(sheet, line)]


def _has_strokes(sheet: Sheet, line: Baseline) -> bool:
    ink = band(sheet.ink, line.scaled(sheet.pitch), -sheet.pitch / 3, 0).pixels
    return bool(np.diff(ink).sum(axis=1).max() / 2 > STROKES * line.length)
