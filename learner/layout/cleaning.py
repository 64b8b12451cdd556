"""Telling writing from paper, borders, ruled lines and pictures. Masks are boolean images."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from copista.learner.arrays import Array
from copista.learner.imaging.decoding import Grey
from copista.learner.imaging.ink import LEAST_CONTRAST, darkness

BORDER = 0.45
"""Ground darker than this share of the paper's shade is a border, a gutter or a blot."""
STROKE, HAIRLINE = 0.7, 0.35
"""The shares of the darkness that starts a mark down to which it goes on, surely and perhaps."""
UPRIGHT_RULE, LEVEL_RULE = 2.2, 3.5
"""No stroke of a letter runs straight for this many pitches."""
RULED = 0.6
"""The share of a line's length that a rule runs along, and a dash or a flourish does not."""
PICTURE = 0.45
"""Where the emptiest row has this share of the fullest row's ink, there are no lines."""
TOUCHING = np.ones((3, 3), bool)


def find_marks(grey: Grey, window: int) -> tuple[Array, Array, Array]:
    """Marks narrower than `window` pixels, whatever may be a hairline, and the dark borders."""
    dark = darkness(np.array(grey), window)
    ground = ndimage.grey_closing(grey, window | 1)
    border = ground < BORDER * np.quantile(ground[::4, ::4], 0.8)
    border = ndimage.maximum_filter(border, window // 2 | 1)
    dark[border] = 0
    threshold = max(threshold_otsu(dark), 255 * LEAST_CONTRAST)
    marks = _lying_in(dark > STROKE * threshold, dark > threshold)
    return marks, dark > HAIRLINE * threshold, border


def find_writing(grey: Grey, pitch: int) -> tuple[Array, Array]:
    """The strokes of a level page with lines `pitch` rows apart, without and with hairlines."""
    marks, faint, border = find_marks(grey, pitch // 2)
    other = _rules(marks, pitch) | _pictures(marks, pitch)
    marks &= ~other
    # The ragged edge of a leaf touches the border and keeps close to it.
    edges = _lying_in(marks, ndimage.maximum_filter(border, 5, mode="constant", cval=1))
    edges = _lying_in(edges, ndimage.maximum_filter(border, pitch, mode="constant", cval=1), 0.7)
    strokes = _letters(marks & ~edges, pitch)
    other |= straight(ndimage.maximum_filter(faint & ~marks, (pitch // 4, 3)), 3 * pitch, axis=0)
    near = ndimage.maximum_filter(strokes, pitch) & ~ndimage.maximum_filter(other, 5)
    return strokes, _lying_in(strokes | faint & near, strokes)


def find_ruling(grey: Grey, inside: Array) -> Array:
    """A rule that runs along most of one level line, but for where its letters cross it."""
    height, width = grey.shape
    dark = inside & (grey < (1 - LEAST_CONTRAST) * np.median(grey[inside]))
    ruled = straight(ndimage.maximum_filter1d(dark, 3, axis=0), 2 * height, axis=1)
    if width < 4 * height or ruled.any(axis=0).mean() < RULED:
        return np.zeros_like(inside)
    thin = dark & ~straight(dark, np.median(ruled.sum(axis=0)), axis=0)
    return np.asarray(ndimage.maximum_filter1d(ruled & thin, 3, axis=0) & (thin | ~dark))


def straight(marks: Array, length: float, axis: int) -> Array:
    """The marks that lie in an unbroken run of `length` pixels along an axis."""
    side = int(length) | 1
    middles = ndimage.minimum_filter1d(marks, side, axis, mode="constant")
    return np.asarray(ndimage.maximum_filter1d(middles, side, axis))


def _lying_in(marks: Array, area: Array, share: float = 0.0) -> Array:
    """The connected marks of which more than `share` lies in an area."""
    labels, count = ndimage.label(marks, TOUCHING)
    inside, whole = (np.bincount(labels[at], minlength=count + 1) for at in (marks & area, marks))
    return np.asarray((inside > share * whole)[labels])


def _rules(marks: Array, pitch: int) -> Array:
    """Ruled lines and the edges of leaves, but for where letters cross them."""
    upright = straight(ndimage.maximum_filter(marks, (1, 3)), UPRIGHT_RULE * pitch, axis=0)
    level = straight(ndimage.maximum_filter(marks, (2, 1)), LEVEL_RULE * pitch, axis=1)
    # Where a letter crosses or stands on a rule, the mark is too tall to be the rule alone.
    tall = straight(marks, pitch / 5, axis=0)
    bars = ndimage.maximum_filter(straight(tall, LEVEL_RULE * pitch, axis=1), (7, pitch))
    level = ndimage.maximum_filter(level, (3, pitch)) & ~tall
    return np.asarray(ndimage.maximum_filter(upright, (pitch, 3)) | level | bars)


def _pictures(marks: Array, pitch: int) -> Array:
    """Wide areas that are full of marks and have no gaps between lines."""
    rows = ndimage.uniform_filter(marks[:, ::2].astype(np.float32), (pitch // 6, pitch))[::2]
    emptiest = ndimage.minimum_filter1d(rows, 2 * pitch // 3, axis=0)
    fullest = ndimage.maximum_filter1d(rows, 2 * pitch // 3, axis=0)
    unlined = (emptiest > PICTURE * fullest) & (emptiest > 0.1)
    heart = ndimage.uniform_filter(unlined.astype(np.float32), pitch) > 0.55
    if not heart.any():
        return np.zeros_like(marks)

    def within(down: float, across: float) -> Array:
        area = ndimage.maximum_filter(heart, (int(down * pitch), int(across * pitch)))
        return np.asarray(area.repeat(2, axis=0).repeat(2, axis=1)[: len(marks), : marks.shape[1]])

    # Tendrils and frames hang together with their picture, and reach further than a letter.
    labels, _ = ndimage.label(marks, TOUCHING)
    sprawling = np.append(False, _sides(labels)[0] > 1.5 * pitch)[labels]
    picture = within(1, 0.5) | _lying_in(sprawling & within(3, 3), within(1, 1), 0.4)
    picture = ndimage.grey_closing(picture, 3 * pitch // 2)
    # Its fringe keeps close to it, while the text beside it runs on.
    rest = ndimage.maximum_filter(marks & ~picture, (3 * pitch // 4, pitch))
    return np.asarray(picture | _lying_in(rest, ndimage.maximum_filter(picture, 3 * pitch), 0.8))


def _letters(marks: Array, pitch: int) -> Array:
    """The marks less specks, and less the slivers that a page's edge or a broken rule leaves."""
    labels, _ = ndimage.label(marks, TOUCHING)
    height, width = _sides(labels)
    speck = np.bincount(labels[marks])[1:] < 4
    sliver = (height > 0.8 * pitch) & (height > 6 * width) | (width > 2 * pitch) & (height < 6)
    return np.asarray(np.append(False, ~speck & ~sliver)[labels])


def _sides(labels: Array) -> Array:
    """The heights and the widths (2, marks) of labelled marks."""
    boxes = ndimage.find_objects(labels)
    return np.array([(y.stop - y.start, x.stop - x.start) for y, x in boxes]).reshape(-1, 2).T
