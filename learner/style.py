"""The style of some writing, and the odds that two styles are one scribe's.

The odds come from probabilistic linear discriminant analysis (PLDA). Each number of a style is the
sum of three independent parts: the scribe's, the page's, and noise that shrinks with the amount of
writing. Clients import this module, so it needs neither numba nor ONNX Runtime.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

MEASURE = Path(__file__).with_name("style.npz")
"""`python -m pretraining.styles` fits it."""
FREEDOM = 60
"""Degrees of freedom of Student's t. Its heavy tails forgive a blot or a badly cut line."""


class Style(msgspec.Struct, frozen=True, cache_hash=True):
    mean: tuple[float, ...]
    frames: float
    """How much writing the mean rests on, in frames of a line of usual length. A line is about
    100, and a word about 25."""


class Measure(NamedTuple):
    """How an image's traits become a style, and how styles vary."""

    centre: Doubles
    projection: Doubles
    """A style's mean is (traits − centre) @ projection."""
    variances: Doubles
    """(3, numbers): between scribes, between one scribe's pages, and of one frame's noise."""
    calibration: Doubles
    """The slope and the offset that turn a log likelihood ratio into log odds. The ratio alone is
    too sure, since the numbers of a style are not truly independent."""


@cache
def shipped_measure() -> Measure:
    with np.load(MEASURE) as arrays:
        return Measure(*(arrays[name].astype(np.float64) for name in Measure._fields))


def pooled(styles: Sequence[Style]) -> Style:
    """The style of all this writing together. There must be some."""
    frames = np.array([style.frames for style in styles])
    mean = frames @ np.array([style.mean for style in styles]) / frames.sum()
    return Style(tuple(mean.tolist()), float(frames.sum()))


def log_odds(one: Style, others: Sequence[Style]) -> Doubles:
    """That `one` and each of `others` are by the same scribe, at even prior odds."""
    measure = shipped_measure()
    slope, offset = measure.calibration
    odds: Doubles = slope * log_ratios(one, others, measure.variances) + offset
    return odds


def log_ratios(one: Style, others: Sequence[Style], variances: Doubles) -> Doubles:
    """For each other, log p(`one` | the other's scribe wrote it) − log p(`one` | anyone did)."""
    scribe, page, noise = variances
    mean = np.array(one.mean)
    means = np.array([other.mean for other in others]).reshape(-1, len(mean))
    frames = np.array([other.frames for other in others])[:, None]
    trust = scribe / (scribe + page + noise / frames)
    variance = scribe + page + noise / one.frames
    given = _log_density(mean - trust * means, variance - trust * scribe)
    return given - _log_density(mean, variance)


def _log_density(deviations: Doubles, variances: Doubles) -> Doubles:
    """Of a multivariate t along the last axis, up to a constant."""
    distance = (deviations**2 / variances).sum(axis=-1)
    tail = (FREEDOM + deviations.shape[-1]) * np.log1p(distance / FREEDOM)
    density: Doubles = -(np.log(variances).sum(axis=-1) + tail) / 2
    return density
