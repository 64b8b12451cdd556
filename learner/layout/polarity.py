"""Telling a negative, such as a microfilm's, from a positive."""

import numpy as np
from PIL import Image

from copista.learner.imaging.decoding import Grey

SURVEY_PIXELS = 1_000_000
TILE = 24
"""Pixels of a page at that size: about a line's height."""
NEGATIVE = 0.08
"""Of `lightness`. Positives are about -0.75, and none of 408 pretraining pages was above 0."""


def positive(grey: Grey) -> Grey:
    """A page with its writing dark."""
    return 255 - grey if lightness(grey) > NEGATIVE else grey


def lightness(grey: Grey) -> float:
    """From -1 for dark strokes on a light ground to 1 for light strokes on a dark one.

    The ground is a tile's median. Tiles count by how much they change both down and across, as
    writing does and the edge of a leaf does not.
    """
    small = np.asarray(Image.fromarray(grey).reduce(round((grey.size / SURVEY_PIXELS) ** 0.5) or 1))
    down, across = len(small) // TILE, small.shape[1] // TILE
    if not (down and across):
        return 0.0
    grid = small[: down * TILE, : across * TILE].reshape(down, TILE, across, TILE).swapaxes(1, 2)
    tiles = grid.reshape(-1, TILE, TILE).astype(np.int16)
    dark, ground, light = np.quantile(tiles.reshape(len(tiles), -1)[:, ::5], [0.05, 0.5, 0.95], 1)
    weights = np.minimum(*(np.abs(np.diff(tiles, axis=k)).mean(axis=(1, 2)) for k in (1, 2))) ** 2
    return float(weights @ ((light + dark - 2 * ground) / (light - dark + 1)) / (weights.sum() + 1))
