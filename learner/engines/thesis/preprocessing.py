"""From the ink of a word or a character to the image whose features are taken (4.1.4, 4.1.5)."""

import numpy as np
from scipy import ndimage

from copista.learner.arrays import Floats
from copista.learner.engines.thesis.geometry import CHARACTER_WIDTH, SPREAD, Geometry
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import Strip, inked_span, profile
from copista.learner.layout.thesis import find_zones, normalise_zones, remove_slant

BODY = 1.8
"""Spreads from the central line to the x-line, and to the baseline."""
OUTER = 0.7
"""The scale of the ascenders and descenders, against that of the small letters."""
BLUR = 0.8
"""The deviation of the blur before scaling, in pixels after it."""
MOST_COLUMNS, MOST_ROWS = 60 * CHARACTER_WIDTH, 160
"""Larger writing is squeezed, which bounds the time and memory of any read."""


def normalised(ink: Ink, geometry: Geometry, w: int) -> tuple[Floats, Strip]:
    """Ink upright, in three zones and a whole number of frames wide, and the way back to it."""
    spread = geometry.spread / ink.step
    mass, _, origin = profile(ink.pixels, geometry.slant)
    upright = remove_slant(ink.pixels, float(np.degrees(np.arctan(geometry.slant))))
    first, last = inked_span(mass, spread)
    upright = upright[:, min(first, len(upright[0]) - 1) : last] / 255
    columns = min((last - first) * ink.step / geometry.width * CHARACTER_WIDTH, MOST_COLUMNS)
    frames = max(1, round(columns / w))
    down, across = min(SPREAD / spread, MOST_ROWS / len(upright)), frames * w / (last - first)
    upright = ndimage.gaussian_filter(upright, (BLUR / down, BLUR / across))
    zones = find_zones(upright, BODY * spread)
    image = normalise_zones(upright, zones, (OUTER * down, down, OUTER * down), frames * w)
    # A strip finds boxes from its column boundaries, and needs no pixels for it.
    places = origin + np.linspace(first, last, frames * 2 + 1)
    return image.astype(np.float32), Strip(
        np.zeros((0, 0), np.uint8), ink, geometry.slant, places, 2
    )
