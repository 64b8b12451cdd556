"""Checking a given text against the ink, word by word."""

from dataclasses import replace

import numpy as np

from copista.learner.arrays import Doubles, Ints
from copista.learner.features.gradients import describe
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import FRAME, Strip
from copista.learner.reading.graph import (
    GAP_CLASS,
    REJECT,
    SPACE_CLASS,
    align,
    best_paths,
    edge_scores,
)
from copista.learner.reading.lines import line_of
from copista.learner.reading.model import SVM_WEIGHT, Model
from copista.learner.results import Alternative, Character, Transcription
from copista.learner.training.cutting import DISCORD, GAP_COST, MARGIN, cut, evenly_cut, strip_for
from copista.learner.training.sample import Sample

TOLERATED = 4.0
"""The shortfall in score at which a word is as likely wrong as right."""
SOFTNESS = 1.2
"""The shortfall that changes those odds by a factor of e."""
DISCORD_SOFTNESS = 0.06
"""The same for a whole line's discord."""
UNTAUGHT = -2.0
"""The log probability of a character that the hand has not met, which it can hardly deny."""
BREADTH = 2.0


def compare(model: Model, sample: Sample, ink: Ink) -> Transcription:
    """The sample's own text, with the chance that the ink shows each word.

    A line's own confidence is the chance that the text is this line's, whole, give or take a word.
    """
    model = model.widened(sample.characters)
    strip = strip_for(sample, ink, model.geometry)
    specimen = evenly_cut(sample, strip, model.characters)
    cut(specimen, model.network)
    cuts, classes, shortfalls = _shortfalls(model, strip, specimen.cuts, specimen.text)
    if not len(cuts):
        return Transcription(sample.text)
    inner = np.flatnonzero((classes[1:-1] == SPACE_CLASS) & (sample.unit == "line")) + 1
    words = []
    for first, last in zip([0, *inner], [*inner, len(cuts) - 1], strict=True):
        # A word answers for the spaces beside it too, where ink that it left out would lie.
        chance = _chance(shortfalls[first : last + 1].sum())
        ends = [k for k in (first, last) if classes[k] == SPACE_CLASS]
        characters = tuple(
            Character(model.characters[classes[k]], _chance(shortfalls[k]), strip.box(*cuts[k]))
            for k in range(first, last + 1)
            if k not in ends
        )
        text = "".join(character.text for character in characters)
        words.append(Transcription(text, chance, (Alternative(text, chance),), characters))
    if len(words) == 1:
        return line_of(strip, words, cuts[:0]) if sample.unit == "line" else words[0]
    # One doubtful word does not make a wrong line, and the SVM may know a wrong line by heart.
    whole = float(1 / (1 + np.exp(min((specimen.discord - DISCORD) / DISCORD_SOFTNESS, 50))))
    line = line_of(strip, words, cuts[inner])
    return replace(line, confidence=whole, alternatives=(Alternative(line.text, whole),))


def _shortfalls(model: Model, strip: Strip, guess: Ints, text: Ints) -> tuple[Ints, Ints, Doubles]:
    """The cuts and classes of `text` by the SVM, and how much each falls short of the best path.

    The `guess` at its cuts joins the promising edges, so that some path spells the text.
    """
    edges, logs = model.score(strip.pixels, BREADTH)
    more = model.decide(model.locate(describe(strip.pixels, guess * FRAME)))
    edges, logs = np.vstack((edges, guess)), np.vstack((logs, SVM_WEIGHT * more))
    order = np.argsort(edges[:, 1], kind="stable")
    edges, logs = edges[order], logs[order]
    scores = edge_scores(np.where(np.isfinite(logs), logs, np.float32(UNTAUGHT)), edges)
    best = edge_scores(logs[:, REJECT + 1 :].max(axis=1, keepdims=True), edges)[:, 0]
    scores[:, GAP_CLASS] = best - GAP_COST * np.diff(edges)[:, 0]
    cuts, classes, fit = align(edges, scores, text, MARGIN)
    if not np.isfinite(fit):
        return cuts[:0], classes[:0], np.zeros(0)
    reach = best_paths(edges, best)[0]
    shortfalls = np.diff(reach[cuts])[:, 0]
    for k, (span, c) in enumerate(zip(cuts, classes, strict=True)):
        known = c != GAP_CLASS
        shortfalls[k] = shortfalls[k] - scores[(edges == span).all(axis=1), c].max() if known else 0
    return cuts, classes, shortfalls


def _chance(shortfall: float) -> float:
    return float(1 / (1 + np.exp(min((shortfall - TOLERATED) / SOFTNESS, 50))))
