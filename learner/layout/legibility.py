"""Which way up writing is, by how well the starting hand reads it."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from copista.learner.arrays import Array, Bytes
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
TELLING, MOST_LINES = 3, 150
"""If some lines read better each way up, those of so many pitches are judged one by one."""
LEGIBLE = 0.75
"""They count one by one only if the way up makes this much difference to them on average."""
PLAIN_FRAMES, PLAIN, TURNED = 20, 0.2, 0.5
"""Writing of so many frames with less doubt than this in each is plainly upright. It is not read
turned over, but taken to have the doubt that is usual then."""
VOTES = (1.0, 0.3, 0.2)
"""The weights of a line's own gain, or the nearest judged line's, and of the next two."""


def is_upside_down(grey: Bytes, lines: Sequence[Baseline], pitch: float) -> bool:
    """Of writing that is as likely to run one way as the other."""
    return turning_gain(bands_of(grey, lines, pitch)) > 0


def inverted_lines(grey: Bytes, lines: Sequence[Baseline], pitch: float, given: float) -> Array:
    """Which of a page's lines, given longest first, are upside down. Mostly all or none are.

    `given` is 1 if this is the way up that the scan came, and 0 if it came on its side.
    """
    bands = bands_of(grey, _spread(lines), pitch)
    doubts = _doubts(bands)
    if min(_gains(doubts).max(), -_gains(doubts).min()) > PRESUMPTION:
        judged = [line for line in lines[:MOST_LINES] if line.length > TELLING * pitch]
        gains = _gains(_doubts([_band(grey, line, pitch) for line in judged]))
        if len(judged) > 2 and np.abs(gains).mean() > LEGIBLE:
            middles = np.array([(line.x, line.y) for line in lines])
            _, near = KDTree(middles[: len(judged)]).query(middles, 3)
            return np.asarray(gains[near] @ VOTES > 0)
    fewness = max(LINES * LENGTH * pitch / sum(pixels.shape[1] for pixels in bands), 1) ** 0.5
    return np.full(len(lines), _gains(doubts.sum(axis=0)) > PRESUMPTION * fewness * given)


def bands_of(grey: Bytes, lines: Sequence[Baseline], pitch: float) -> list[Bytes]:
    return [_band(grey, line, pitch) for line in lines[:LINES]]


def turning_gain(bands: Sequence[Bytes]) -> float:
    """The log of how much less doubtful the writing is when it is turned over."""
    return float(_gains(_doubts(bands).sum(axis=0)))


def _spread(lines: Sequence[Baseline]) -> list[Baseline]:
    """A few of the long lines, each as far as can be from those before it."""
    long = [line for line in lines if line.length >= lines[:LINES][-1].length * 0.7]
    middles, chosen = np.array([(line.x, line.y) for line in long]), [0]
    while len(chosen) < min(LINES, len(long)):
        chosen.append(int(KDTree(middles[chosen]).query(middles)[0].argmax()))
    return [long[k] for k in chosen]


def _band(grey: Bytes, line: Baseline, pitch: float) -> Bytes:
    return band(grey, line, -ABOVE * pitch, BELOW * pitch).pixels[:, : round(LENGTH * pitch)]


def _gains(doubts: Array) -> Array:
    rates = (doubts[..., 0] + 1) / (doubts[..., 1] + 1)
    return np.asarray(np.log(rates[..., 0] / rates[..., 1]))


def _doubts(bands: Sequence[Bytes]) -> Array:
    """Shape (bands, 2, 2): the `_doubt` of each as it is, and turned over."""
    return np.reshape([_both_ways(each) for each in bands], (-1, 2, 2))


def _both_ways(pixels: Bytes) -> list[tuple[float, int]]:
    doubt, frames = _doubt(pixels)
    if frames >= PLAIN_FRAMES and doubt + 1 < PLAIN * (frames + 1):
        return [(doubt, frames), (TURNED * frames, frames)]
    return [(doubt, frames), _doubt(pixels[::-1, ::-1])]


def _doubt(pixels: Bytes) -> tuple[float, int]:
    """How far the likeliest reading falls short of certainty, and its frames that are not blank."""
    if (ink := strip.ink_of(pixels)) is None:
        return 0.0, 0
    logs = starting_hand().run(strip.strip_of(ink, strip.measures_of(ink).build).pixels).logs
    return -float(logs.max(axis=1).sum()), int((logs.argmax(axis=1) != ctc.BLANK).sum())
