"""From ink to a transcription, by the thesis's model."""

import numpy as np
from scipy.special import softmax

from copista.learner.assistance.trace import trace_of
from copista.learner.engines.thesis.dictionary import readings
from copista.learner.engines.thesis.model import Model
from copista.learner.imaging.ink import Ink
from copista.learner.language.prior import Expectation, nearest
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.results import ALTERNATIVES, Alternative, Character, Transcription


def read_character(model: Model, ink: Ink) -> Transcription:
    chances = np.exp(model.decide(model.describe(ink))[0])
    ranked = [c for c in np.argsort(-chances, kind="stable")[:ALTERNATIVES] if chances[c]]
    alternatives = tuple(Alternative(model.characters[c], float(chances[c])) for c in ranked)
    text, confidence = alternatives[0].text, alternatives[0].confidence
    return Transcription(text, confidence, alternatives, (Character(text, confidence, ink.box),))


def read_word(
    model: Model, ink: Ink, vocabulary: Vocabulary, expectation: Expectation
) -> Transcription:
    """Its confidence is its share among its rivals, which is not calibrated."""
    strip, edges, logs = model.score(ink)
    lattice, found = readings(model.characters, edges, logs, vocabulary, expectation)
    if not found:  # No allowed word fits the graph, so offer the one spelled most like the ink.
        _, free = readings(model.characters, edges, logs, vocabulary, Expectation())
        text = nearest(free[0].text if free else "", vocabulary, expectation)
        return Transcription(text, 0.0, (Alternative(text, 0.0),) if text else ())
    best, chances = found[0], np.exp(lattice.log_probabilities[found[0].arcs]).tolist()
    shares = softmax([reading.total for reading in found]).tolist()
    alternatives = tuple(map(Alternative, (r.text for r in found[:ALTERNATIVES]), shares))
    characters = tuple(
        Character(lattice.characters[c], chance, strip.box(first, last))
        for (first, last, c), chance in zip(lattice.arcs[best.arcs].tolist(), chances, strict=True)
    )
    trace = trace_of(strip.places(), lattice, best.arcs, shares[0])
    return Transcription(best.text, shares[0], alternatives, characters, trace=trace)
