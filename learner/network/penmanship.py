"""The style of one line or word image, from the strokes that the starting network sees in it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Doubles
from copista.learner.imaging.ink import Ink
from copista.learner.network import strip
from copista.learner.network.reader import starting_hand
from copista.learner.network.runtime import Runner
from copista.learner.style import Measure, Style, shipped_measure

STROKE_LAYERS = 4
"""The reader's leading layers that are run. The last gives four rows, from ascenders to tails."""
BUILD_TRAITS = 5
"""The leading traits, which describe the image's build and length, and not its strokes."""
LINE_FRAMES, LENGTH_POWER = 100, 0.7
"""An image of n frames counts as LINE_FRAMES × (n / LINE_FRAMES) ** LENGTH_POWER. Its frames
share one cut and one measured build, so their noise does not quite average out."""


class Traits(NamedTuple):
    """What is measured of an image."""

    values: Doubles
    frames: float
    """As `Style.frames`."""

    def style(self, measure: Measure) -> Style:
        mean = (self.values - measure.centre) @ measure.projection
        return Style(tuple(mean.tolist()), self.frames)


def style_of(ink: Ink) -> Style:
    return traits_of(ink).style(shipped_measure())


def traits_of(ink: Ink) -> Traits:
    build, _, pen = strip.measures_of(ink)
    upright = strip.strip_of(ink, build)
    frames = upright.frames
    # The length is a trait so that the projection can take out what sets words apart from lines.
    sizes = np.log([build.width / build.spread, pen / build.spread, frames])
    (strokes,) = _runner()(upright.pixels[None, None])
    strengths = np.sqrt(np.square(strokes).mean(axis=-1)).ravel()
    values = np.concatenate([[build.slant, 1 / frames], sizes, strengths])
    return Traits(values, LINE_FRAMES * (frames / LINE_FRAMES) ** LENGTH_POWER)


@cache
def _runner() -> Runner:
    return starting_hand().runner("strokes.onnx", STROKE_LAYERS)
