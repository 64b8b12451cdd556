"""Which way up writing is, by how well the starting hand reads it."""

from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Bytes
from copista.learner.layout.bands import band
from copista.learner.layout.baselines import Baseline
from copista.learner.network import ctc, strip
from copista.learner.network.reader import starting_hand

LINES, LENGTH = 5, 14
"""How many lines are read, and how many pitches of each."""
ABOVE, BELOW = 0.7, 0.45
"""In pitches from a baseline."""
PRESUMPTION = 0.57
"""How much less doubtful, as a log ratio, writing must be when turned for a scan to count as upside
down. A script that the starting hand cannot read is about as doubtful either way."""


def is_upside_down(grey: Bytes, lines: Sequence[Baseline], pitch: float, given: float) -> bool:
    """`given` is 1 if this is the way up that the scan came, and 0 if it came on its side."""
    bands = bands_of(grey, lines, pitch)
    fewness = max(LINES * LENGTH * pitch / sum(pixels.shape[1] for pixels in bands), 1) ** 0.5
    return bool(turning_gain(bands) > PRESUMPTION * fewness * given)


def bands_of(grey: Bytes, lines: Sequence[Baseline], pitch: float) -> list[Bytes]:
    bands = (band(grey, line, -ABOVE * pitch, BELOW * pitch)[0] for line in lines[:LINES])
    return [pixels[:, : round(LENGTH * pitch)] for pixels in bands]


def turning_gain(bands: Sequence[Bytes]) -> float:
    """The log of how much less doubtful the writing is when it is turned over."""
    return float(np.log(_doubt(bands) / _doubt([pixels[::-1, ::-1] for pixels in bands])))


def _doubt(bands: Sequence[Bytes]) -> float:
    """How far the likeliest reading falls short of certainty, for each frame that is not blank."""
    shortfall, frames = 1.0, 1
    for ink in filter(None, map(strip.ink_of, bands)):
        build, _ = strip.measured(ink, strip.slant_of(ink))
        logs = starting_hand().run(strip.strip_of(ink, build).pixels).logs
        shortfall -= float(logs.max(axis=1).sum())
        frames += int((logs.argmax(axis=1) != ctc.BLANK).sum())
    return shortfall / frames
