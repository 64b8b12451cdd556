"""From a strip to its transcription."""

from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from copista.learner.arrays import Doubles, enlarged
from copista.learner.engine import Expectation
from copista.learner.features.gradients import describe
from copista.learner.imaging.strip import Strip
from copista.learner.language.prior import mix
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.reading.confidence import Calibration, Case, evidence, shares
from copista.learner.reading.graph import SPACE_CLASS
from copista.learner.reading.lattice import CLOSED_BREADTH, Lattice, Reading
from copista.learner.reading.model import Model
from copista.learner.results import Alternative, Character, Transcription

ALTERNATIVES = 5
UNTAUGHT = -6.0
"""The log probability, on every edge, of a lexicon's character that the hand has not met."""


@dataclass(frozen=True)
class Decoded:
    transcription: Transcription
    evidence: Doubles | None = None
    """What its confidence was computed from."""

    def cases(self, truth: str) -> list[Case]:
        return [] if self.evidence is None else [(self.evidence, self.transcription.text == truth)]


@dataclass(frozen=True)
class Decoder:
    model: Model
    calibration: Calibration
    vocabulary: Vocabulary
    expectation: Expectation

    def character(self, strip: Strip) -> Decoded:
        features = describe(strip.pixels, np.array([[0, strip.pixels.shape[1]]]))
        logs = self.model.decide(self.model.locate(features))[0, SPACE_CLASS + 1 :]
        if not np.isfinite(logs).any():
            return Decoded(Transcription())
        chances = np.exp(logs - np.logaddexp.reduce(logs))
        ranked = [c for c in np.argsort(-chances)[:ALTERNATIVES] if np.isfinite(logs[c])]
        letters = self.model.characters[SPACE_CLASS + 1 :]
        alternatives = tuple(Alternative(letters[c], min(float(chances[c]), 1.0)) for c in ranked)
        text, confidence = alternatives[0].text, alternatives[0].confidence
        character = Character(text, confidence, strip.box(0, strip.frames))
        return Decoded(Transcription(text, confidence, alternatives, (character,)))

    def word(self, strip: Strip) -> Decoded:
        lattice = self._lattice(strip)
        prior = mix(lattice.characters, self.vocabulary, self.expectation)
        if readings := lattice.readings(prior, line=False):
            return self._transcribed(strip, lattice, readings)
        return self._nearest_allowed(strip) if self.expectation.closed else Decoded(Transcription())

    def _lattice(self, strip: Strip) -> Lattice:
        breadth = CLOSED_BREADTH if self.expectation.closed else 1
        edges, logs = self.model.score(strip.pixels, breadth)
        characters = self.model.characters
        if self.expectation.closed and self.expectation.lexicon:
            characters += tuple(sorted(self.expectation.lexicon.characters - set(characters)))
            logs = enlarged(logs, (len(logs), len(characters)), -np.inf)
            logs[np.isinf(logs)] = UNTAUGHT
        return Lattice.of(characters, edges, logs, breadth)

    def _transcribed(self, strip: Strip, lattice: Lattice, readings: list[Reading]) -> Decoded:
        signs = evidence(lattice, readings)
        confidence = self.calibration.confidence(signs)
        # The others share what the best leaves, and none outranks it.
        share = shares(readings)
        chances = np.minimum(
            share * (1 - confidence) / max(1 - share[0], 1 - confidence), confidence
        )
        chances[0] = confidence
        ranked = zip(readings[:ALTERNATIVES], chances.tolist(), strict=False)
        alternatives = tuple(Alternative(reading.text, chance) for reading, chance in ranked)
        best = readings[0]
        sureness = np.exp(lattice.log_probabilities[best.arcs]).tolist()
        characters = tuple(
            Character(lattice.characters[c], chance, strip.box(first, last))
            for (first, last, c), chance in zip(
                lattice.arcs[best.arcs].tolist(), sureness, strict=True
            )
        )
        return Decoded(Transcription(best.text, confidence, alternatives, characters), signs)

    def _nearest_allowed(self, strip: Strip) -> Decoded:
        """No allowed word fits the graph, so offer the one spelled most like the open reading."""
        reading = replace(self, expectation=Expectation()).word(strip)
        allowed = (
            self.expectation.lexicon.words
            if self.expectation.lexicon
            else sorted(self.vocabulary.words)
        )
        match = process.extractOne(reading.transcription.text, allowed, scorer=Levenshtein.distance)
        if match is None:
            return Decoded(Transcription())
        return Decoded(Transcription(match[0], 0.0, (Alternative(match[0], 0.0),)))
