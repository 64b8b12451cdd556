"""The colour chart or grey scale that is photographed beside a leaf. In a sheet's pitches."""

import numpy as np
from PIL import Image
from scipy import ndimage

from copista.learner.arrays import Array, Bytes
from copista.learner.layout.columns import Lines
from copista.learner.layout.sheet import Sheet

STEP = 3
"""Pixels of a sheet to one of the copy that is searched."""
FLAT = 10
"""Neighbouring pixels of one patch differ by fewer greys than this."""
SMALLEST, FILLED, OBLONG = 0.5, 0.85, 3
"""Of a patch: its shorter side, the share of its box that it fills, and the ratio of its sides."""
PATCHES, SHADES = 4, 70
"""A chart has so many patches of one size in a row, with so many greys between them. The empty
cells of a table are all of one shade."""


def without_charts(pieces: Lines, sheet: Sheet) -> Lines:
    """Less the print on a chart's card or, if that touches the leaf, the names of its patches."""
    small = np.asarray(Image.fromarray(sheet.grey).reduce(STEP))
    pitch = sheet.pitch / STEP
    boxes = _chart(small, pitch)
    if not (len(boxes) and pieces):
        return pieces
    side = int(np.median(boxes[:, 2:] - boxes[:, :2]))
    near = np.zeros(small.shape, bool)
    for top, left, bottom, right in boxes + np.array([-1, -1, 1, 1]) * (side // 2):
        near[max(top, 0) : bottom, max(left, 0) : right] = True
    middles = np.array([(piece.y, piece.x) for piece in pieces]) * pitch
    places = tuple(middles.astype(int).clip(0, np.array(small.shape) - 1).T)
    lengths = np.array([piece.length for piece in pieces])
    paper = ndimage.grey_closing(small, 3)
    objects, _ = ndimage.label(paper > np.median(paper[places]) / 2)
    leaf = np.bincount(objects[places], lengths).argmax()
    is_named = near[places] & (lengths * pitch < 1.5 * side)
    on_card = np.isin(objects[places], objects[places][near[places]]) & (objects[places] != leaf)
    return [piece for piece, out in zip(pieces, is_named | on_card, strict=True) if not out]


def _chart(grey: Bytes, pitch: float) -> Array:
    """The top, left, bottom and right of each patch."""
    values = grey.astype(np.int16)
    down, across = (np.abs(np.diff(values, axis=k, append=0)) < FLAT for k in (0, 1))
    labels, _ = ndimage.label(down & across)
    areas, found = np.bincount(labels.ravel()), []
    for label, (y, x) in enumerate(ndimage.find_objects(labels), 1):
        short, long = sorted((y.stop - y.start, x.stop - x.start))
        is_box = long < OBLONG * short and areas[label] > FILLED * short * long
        if is_box and short > SMALLEST * pitch:
            found.append((y.start, x.start, y.stop, x.stop, int(np.median(grey[y, x]))))
    patches = np.array(found, int).reshape(-1, 5)
    corners, sizes, shades = patches[:, :2], patches[:, 2:4] - patches[:, :2], patches[:, 4]
    chosen = np.zeros(len(patches), bool)
    for corner, size in zip(corners, sizes, strict=True):
        row = (np.abs(sizes - size) < size / 5).all(axis=1)
        row &= (np.abs(corners - corner) < size / 2).any(axis=1)
        if len(set(shades[row] // FLAT)) >= PATCHES and np.ptp(shades[row]) > SHADES:
            chosen |= row
    return patches[chosen, :4]
