"""Telling writing from paper, borders, ruled lines and pictures. Masks are boolean images."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from copista.learner.arrays import Array
from copista.learner.imaging.decoding import Grey
from copista.learner.imaging.ink import LEAST_CONTRAST, darkness

BORDER = 0.45
"""Ground darker than this share of the paper's shade is a border, a gutter or a blot."""
HAIRLINE = 0.6
"""A stroke goes on for as long as it keeps this share of the darkness that starts one."""
UPRIGHT_RULE, LEVEL_RULE = 2.2, 3.5
"""No stroke of a letter runs straight for this many pitches."""
PICTURE = 0.45
"""Where the emptiest row has this share of the fullest row's ink, there are no lines."""
TOUCHING = np.ones((3, 3), bool)


def find_marks(grey: Grey, window: int) -> Array:
    """Whatever is darker than the paper round it and narrower than `window` pixels."""
    dark = darkness(np.array(grey), window)
    ground = ndimage.grey_closing(grey, window | 1)
    border = ground < BORDER * np.quantile(ground[::4, ::4], 0.8)
    dark[ndimage.maximum_filter(border, window // 2 | 1)] = 0
    threshold = max(threshold_otsu(dark), 255 * LEAST_CONTRAST)
    return _holding(dark > HAIRLINE * threshold, dark > threshold)


def find_writing(grey: Grey, pitch: int) -> Array:
    """The writing of a level page whose lines lie `pitch` rows apart."""
    marks = find_marks(grey, pitch // 2)
    pictures = _pictures(marks, pitch)
    upright = straight(ndimage.maximum_filter(marks, (1, 3)), UPRIGHT_RULE * pitch, axis=0)
    level = straight(ndimage.maximum_filter(marks, (2, 1)), LEVEL_RULE * pitch, axis=1)
    # Where a letter crosses or stands on a rule, the mark is too tall to be the rule alone.
    level = ndimage.maximum_filter(level, (3, pitch)) & ~straight(marks, pitch / 5, axis=0)
    upright = ndimage.maximum_filter(upright, (pitch, 3))
    return _letters(marks & ~upright & ~level & ~pictures, pitch)


def straight(marks: Array, length: float, axis: int) -> Array:
    """The marks that lie in an unbroken run of `length` pixels along an axis."""
    side = int(length) | 1
    middles = ndimage.minimum_filter1d(marks, side, axis, mode="constant")
    return np.asarray(ndimage.maximum_filter1d(middles, side, axis))


def _holding(marks: Array, seeds: Array) -> Array:
    """The connected marks that hold a seed."""
    labels, count = ndimage.label(marks, TOUCHING)
    held = np.zeros(count + 1, bool)
    held[labels[seeds & marks]] = True
    return np.asarray(held[labels])


def _pictures(marks: Array, pitch: int) -> Array:
    """Wide areas that are full of marks and have no gaps between lines."""
    rows = ndimage.uniform_filter(marks.astype(np.float32), (pitch // 6, 2 * pitch))[::2, ::4]
    emptiest = ndimage.minimum_filter1d(rows, 2 * pitch // 3, axis=0)
    fullest = ndimage.maximum_filter1d(rows, 2 * pitch // 3, axis=0)
    unlined = (emptiest > PICTURE * fullest) & (emptiest > 0.1)
    share = ndimage.uniform_filter(unlined.astype(np.float32), (pitch, pitch // 2))
    area = ndimage.maximum_filter(share > 0.5, (pitch // 2, pitch // 6))
    return np.asarray(area.repeat(2, axis=0).repeat(4, axis=1)[: len(marks), : marks.shape[1]])


def _letters(marks: Array, pitch: int) -> Array:
    """The marks less specks, and less the slivers that a page's edge or a broken rule leaves."""
    labels, _ = ndimage.label(marks, TOUCHING)
    boxes = ndimage.find_objects(labels)
    sides = np.array([(y.stop - y.start, x.stop - x.start) for y, x in boxes]).reshape(-1, 2)
    height, width = sides.T
    speck = np.bincount(labels.ravel())[1:] < 4
    sliver = (height > 0.8 * pitch) & (height > 6 * width) | (width > 2 * pitch) & (height < 6)
    return np.asarray(np.append(False, ~speck & ~sliver)[labels])
