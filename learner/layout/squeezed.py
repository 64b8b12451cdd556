"""Entries that were squeezed in later between the lines of a register.

The finder marks them weakly, and often as one with the line above or below.
"""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from copista.learner.layout.baselines import Baseline
from copista.learner.layout.columns import Lines
from copista.learner.layout.sheet import Sheet
from copista.learner.network.finder import STRIDE

FAINT = 0.1
"""The least chance on the crest of such a mark."""
NEAREST, FURTHEST = 0.28, 0.7
"""How many pitches it lies from the nearest line."""
GAP, SHORTEST = 3.0, 1.5
"""Pitches: of a gap between its words, and of all its marks together."""


def squeezed_lines(sheet: Sheet, entries: Lines, known: Lines) -> Lines:
    """The lines that lie close to a table's `entries` and are not `known`. All are in pitches."""
    if not entries:
        return []
    marks, pitch = sheet.marks[0], sheet.pitch / STRIDE
    pen = ImageDraw.Draw(between := Image.new("1", marks.shape[::-1]))
    for lines, reach, fill in ((entries, FURTHEST, 1), (known + entries, NEAREST, 0)):
        for line in lines:
            pen.line((line.points * pitch).ravel().tolist(), fill, round(2 * reach * pitch))
    crests = (marks > FAINT) & (marks == ndimage.maximum_filter1d(marks, 3, axis=0))
    crests &= np.asarray(between)
    labels, _ = ndimage.label(ndimage.maximum_filter(crests, (3, round(GAP * pitch))))
    found = []
    for y, x in ndimage.value_indices(labels * crests, ignore_value=0).values():
        if len(set(x.tolist())) > SHORTEST * pitch:
            ends = np.array([x.min(), x.max()])
            points = np.column_stack([ends, np.polyval(np.polyfit(x, y, 1), ends)])
            found.append(Baseline((points + 0.5) / pitch, sure=False))
    return found
