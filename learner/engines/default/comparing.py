"""Checking a given text against the ink, word by word."""

from dataclasses import replace

import numpy as np

from copista.learner.engines.default.alphabet import length
from copista.learner.engines.default.judgement import DISCORD
from copista.learner.engines.default.model import Model
from copista.learner.engines.default.placing import borders, characters_of, line_of
from copista.learner.imaging.ink import Ink
from copista.learner.results import Alternative, Survey, Transcription, Unit
from copista.learner.text import SPACE, graphemes

TOLERATED, SOFTNESS = 6.0, 1.8
"""The shortfall at which a word is as likely wrong as right, and that which changes those odds by
a factor of e."""
DISCORD_SOFTNESS = 0.06
"""The same for a whole line's discord."""


def compare(model: Model, ink: Ink, text: str, unit: Unit, page: Survey | None) -> Transcription:
    """The text itself, with the chance that the ink shows each word.

    A line's own confidence is the chance that the text is this line's, whole, give or take a word.
    """
    texts = graphemes(text)
    look, alignment = model.lay(text, model.look(ink, unit, page), model.alphabet.widened(texts))
    if alignment is None:
        return Transcription(text)
    firsts = np.cumsum([0, *map(length, texts[:-1])])
    spikes = np.searchsorted(alignment.path, 2 * firsts + 1)
    shortfalls = np.add.reduceat(alignment.shortfalls, [0, *spikes[1:]])
    places = borders(look.strip, spikes, texts)
    chances = [_chance(shortfall) for shortfall in shortfalls]
    characters = characters_of(look.strip, texts, chances, places)
    spaces = [k for k, each in enumerate(texts) if each == SPACE and unit == "line"]
    words = []
    for before, after in zip([-1, *spaces], [*spaces, len(texts)], strict=True):
        # A word answers for the spaces beside it too, where ink that it left out would lie.
        chance = _chance(shortfalls[max(before, 0) : after + 1].sum())
        word, own = "".join(texts[before + 1 : after]), characters[before + 1 : after]
        words.append(Transcription(word, chance, (Alternative(word, chance),), own))
    if unit != "line":
        return words[0]
    line = line_of(look.strip, words, places[[0, *spaces, -1]].tolist())
    if not spaces:
        return line
    whole = _logistic((DISCORD - alignment.discord) / DISCORD_SOFTNESS)
    return replace(line, confidence=whole, alternatives=(Alternative(line.text, whole),))


def _chance(shortfall: float) -> float:
    return _logistic((TOLERATED - shortfall) / SOFTNESS)


def _logistic(odds: float) -> float:
    return float(1 / (1 + np.exp(min(-odds, 50))))
