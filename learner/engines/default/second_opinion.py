"""Whether the starting hand reads an image better than the scribe whose style it seems to have.

One word or line often has a style like a stranger's. A model that is tuned to another scribe then
doubts its own reading, and scores it well below what the starting hand scores its own.
"""

from collections.abc import Callable
from math import sqrt
from statistics import fmean

from copista.learner.engines.default.decoder import Decoded

TRUSTED, CONFIDENCE_WEIGHT = 7.0, 8.0
"""The starting hand is not asked if: style's log odds + CONFIDENCE_WEIGHT × confidence > TRUSTED.
That spares most of a scribe's own images a second reading."""
STRANGE, LEAD_WEIGHT = 1.0, 2.0
"""Its reading wins if: style's log odds + LEAD_WEIGHT × the scribe's lead < STRANGE.
The lead is the difference in score, over the root of the text's length."""
UNSTYLED = -1.5
"""This stands for STRANGE if the scribe has no style, as after lone characters alone."""

Reading = Callable[[], Decoded]


def overrules(odds: float | None, own: Reading, untaught: Reading) -> bool:
    """`odds` are the style's log odds of being the scribe's. Each reading is made if needed."""
    odds, strange = (0, UNSTYLED) if odds is None else (odds, STRANGE)
    if odds > TRUSTED:
        return False
    reading = own().transcription
    confidence = fmean(word.confidence for word in reading.words or [reading])
    if odds + CONFIDENCE_WEIGHT * confidence > TRUSTED:
        return False
    lead = (own().score - untaught().score) / sqrt(len(reading.text) + 1)
    return odds + LEAD_WEIGHT * lead < strange
