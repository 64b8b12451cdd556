"""The style of some writing, and the odds that two styles are one scribe's."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

BETWEEN_SCRIBES, BETWEEN_PAGES, NOISE = 1.0, 0.05, 40.0


class Style(msgspec.Struct, frozen=True):
    mean: tuple[float, ...]
    frames: float
    """How much writing the mean rests on. A character is about 2.6 frames."""


def pooled(styles: Sequence[Style]) -> Style:
    """The style of all this writing together."""
    frames = np.array([style.frames for style in styles])
    mean = frames @ np.array([style.mean for style in styles]) / frames.sum()
    return Style(tuple(mean.tolist()), float(frames.sum()))


def log_odds(one: Style, others: Sequence[Style]) -> NDArray[np.float64]:
    """That `one` and each of `others` are by the same scribe, at even prior odds."""
    x = np.array(one.mean)
    y = np.array([other.mean for other in others]).reshape(-1, len(x))
    frames = np.array([other.frames for other in others])[:, None]
    alone = BETWEEN_SCRIBES + BETWEEN_PAGES + NOISE / one.frames
    trust = BETWEEN_SCRIBES / (BETWEEN_SCRIBES + BETWEEN_PAGES + NOISE / frames)
    given = alone - trust * BETWEEN_SCRIBES
    terms = np.log(alone / given) + x**2 / alone - (x - trust * y) ** 2 / given
    odds: NDArray[np.float64] = terms.sum(axis=1) / 2
    return odds
