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
PRESUMPTION = 0.25
"""How much less doubtful, as a log ratio, writing must be when turned for a scan to count as upside
down. A script that the starting hand cannot read is about as doubtful either way."""


def is_upside_down(grey: Bytes, lines: Sequence[Baseline], pitch: float, given: float) -> bool:
    """`given` is 1 if this is the way up that the scan came, and 0 if it came on its side."""
    bands = [band(grey, line, -ABOVE * pitch, BELOW * pitch)[0] for line in lines[:LINES]]
    bands = [pixels[:, : round(LENGTH * pitch)] for pixels in bands]
    upright, turned = _doubt(bands), _doubt([pixels[::-1, ::-1] for pixels in bands])
    fewness = max(LINES * LENGTH * pitch / sum(pixels.shape[1] for pixels in bands), 1) ** 0.5
    return bool(np.log(upright / turned) > PRESUMPTION * fewness * given)


def _doubt(bands: Sequence[Bytes]) -> float:
    """How far the likeliest reading falls short of certainty, for each frame that is not blank."""
    shortfall, frames = 1.0, 1
    for ink in filter(None, map(strip.ink_of, bands)):
        build, _ = strip.measured(ink, strip.slant_of(ink))
        logs = starting_hand().run(strip.strip_of(ink, build).pixels).logs
        shortfall -= float(logs.max(axis=1).sum())
        frames += int((logs.argmax(axis=1) != ctc.BLANK).sum())
    return shortfall / frames
