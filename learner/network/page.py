"""What the line finder sees of a page."""

import numpy as np

from copista.learner.arrays import Bytes, Floats
from copista.learner.imaging.ink import darkness

PAGE_PIXELS = 1_400_000
"""The size to which a page is scaled."""
STRIDE = 2
"""Pixels of that page to one of the finder's marks."""
PAPER_WINDOW = 15
"""The side, in those pixels, of a square that must hold some paper."""


def channels(grey: Bytes) -> Floats:
    """Ink, with faint marks lifted, and the grey itself, which shows the page's edge: (2, h, w)."""
    ink = np.sqrt(darkness(grey, PAPER_WINDOW) / np.float32(255))
    return np.stack([2 * ink, grey / np.float32(255)])
