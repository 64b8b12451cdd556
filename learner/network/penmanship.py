"""The style of one line or word image."""

import math

from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import thickness
from copista.learner.network import strip
from copista.learner.style import Style


def style_of(ink: Ink) -> Style:
    build, length = strip.measured(ink, strip.slant_of(ink))
    pen = thickness(ink.pixels) * ink.step
    mean = (
        (build.slant - 0.35) / 0.35,
        (math.log(build.width / build.spread) - 1.0) / 0.25,
        (math.log(pen / build.spread) + 0.5) / 0.3,
    )
    return Style(mean, max(1.0, length / build.width * strip.CHARACTER_WIDTH / strip.FRAME))
