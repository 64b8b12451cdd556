"""Giving back its greys to a scan that was dithered to black and white."""

import numpy as np
from PIL import Image, ImageFilter

from copista.learner.imaging.decoding import Grey

ROWS = 200
"""About how many rows are searched for dots."""
CONTRAST = 128
DOTTED = 0.01
"""The share of pixels that are lone dots, from which a scan counts as dithered."""
BLUR = 1.3
"""In pixels: enough to melt the dots, and no more."""


def without_halftone(grey: Grey) -> Grey:
    if min(grey.shape) < 3 or dot_share(grey) < DOTTED:
        return grey
    return np.asarray(Image.fromarray(grey).filter(ImageFilter.GaussianBlur(BLUR)))


def dot_share(grey: Grey) -> float:
    """The share of pixels that are far darker, or far lighter, than all their four neighbours."""
    rows = np.arange(1, len(grey) - 1, len(grey) // ROWS | 1)
    above, own, below = (grey[rows + k].astype(np.int16) for k in (-1, 0, 1))
    steps = np.array([above[:, 1:-1], below[:, 1:-1], own[:, :-2], own[:, 2:]]) - own[:, 1:-1]
    return float(((steps.min(axis=0) > CONTRAST) | (steps.max(axis=0) < -CONTRAST)).mean())
