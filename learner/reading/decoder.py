"""From a strip to its transcription."""

from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from copista.learner.arrays import Doubles, enlarged
from copista.learner.assistance import completion
from copista.learner.assistance.trace import trace_of
from copista.learner.engine import Expectation
from copista.learner.features.gradients import describe
from copista.learner.imaging.geometry import zooms
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import Strip, straighten
from copista.learner.language.beam import Prior
from copista.learner.language.prior import mix
from copista.learner.language.vocabulary import Vocabulary
from copista.learner.reading.confidence import Calibration, Case, evidence, shares
from copista.learner.reading.graph import SPACE_CLASS
from copista.learner.reading.lattice import CLOSED_BREADTH, Lattice, Reading
from copista.learner.reading.lines import line_of
from copista.learner.reading.model import Model
from copista.learner.results import ALTERNATIVES, Alternative, Character, Transcription, Unit
from copista.learner.text import GAP, SPACE, graphemes

UNSURE, OTHER_SIZE, CLEARLY_SURER = 0.5, 0.25, 0.2
"""A reading below this confidence is tried again at the size that its ink suggests, if the log of
that differs by this much. The second reading must be this much surer to win."""
UNTAUGHT = -6.0
"""The log probability, on every edge, of a lexicon's character that the hand has not met."""
DENIED = -7.0
"""In a closed vocabulary, log probabilities fall only slowly below this: the letter may be rare."""


@dataclass(frozen=True)
class Decoded:
    transcription: Transcription
    evidence: tuple[Doubles, ...] = ()
    """What each word's confidence was computed from."""

    @property
    def sureness(self) -> float:
        """The mean confidence of its words."""
        words = self.transcription.words or (self.transcription,)
        return sum(word.confidence for word in words) / len(words)

    def cases(self, truth: str) -> list[Case]:
        """Each word's evidence, and whether the word was right."""
        if GAP in truth or not self.evidence:
            return []
        if not self.transcription.words:
            return [(self.evidence[0], self.transcription.text == truth)]
        edits = Levenshtein.editops([word.text for word in self.transcription.words], truth.split())
        wrong = {edit.src_pos for edit in edits if edit.tag != "insert"}
        return [(signs, k not in wrong) for k, signs in enumerate(self.evidence)]


@dataclass(frozen=True)
class Decoder:
    model: Model
    calibration: Calibration
    vocabulary: Vocabulary
    expectation: Expectation

    def read(self, ink: Ink, unit: Unit) -> Decoded:
        geometry = self.model.geometry
        if unit == "character":
            return self._character(straighten(ink, geometry))
        decode = self._line if unit == "line" else self._word
        zoom, seeming = zooms(ink, geometry)
        first = decode(straighten(ink, geometry.zoomed(zoom)))
        other = seeming if zoom == 1 else 1.0
        if first.sureness > UNSURE or abs(np.log(other / zoom)) < OTHER_SIZE:
            return first
        second = decode(straighten(ink, geometry.zoomed(other)))
        return second if second.sureness > first.sureness + CLEARLY_SURER else first

    def complete(self, ink: Ink, unit: Unit, prefix: str) -> Transcription:
        """The best readings that start with `prefix`."""
        geometry = self.model.geometry
        strip = straighten(ink, geometry.zoomed(zooms(ink, geometry)[0]))
        edges, logs = self.model.score(strip.pixels, completion.BREADTH)
        lattice = completion.after_prefix(self.model.characters, edges, logs, graphemes(prefix))
        prior = mix(lattice.characters, self.vocabulary, self.expectation)
        readings = lattice.readings(prior, line=unit == "line", breadth=CLOSED_BREADTH)
        if not readings:
            return Transcription(prefix, 0.0, (Alternative(prefix, 0.0),))
        ranked = _ranked(readings, self.calibration.confidence(evidence(lattice, readings)))
        # A space that was typed last is kept, though nothing may follow it.
        ranked = tuple(replace(other, text=max(other.text, prefix, key=len)) for other in ranked)
        return Transcription(ranked[0].text, ranked[0].confidence, ranked)

    def _character(self, strip: Strip) -> Decoded:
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

    def _word(self, strip: Strip) -> Decoded:
        lattice, prior = self._lattice(strip)
        if readings := lattice.readings(prior, line=False):
            return _traced(self._transcribed(strip, lattice, readings), strip, lattice, readings[0])
        return self._nearest_allowed(strip) if self.expectation.closed else Decoded(Transcription())

    def _line(self, strip: Strip) -> Decoded:
        lattice, prior = self._lattice(strip)
        readings = lattice.readings(prior, line=True)
        if not readings:
            return Decoded(Transcription())
        arcs = lattice.arcs[readings[0].arcs]
        spaces = arcs[arcs[:, 2] == SPACE_CLASS, :2]
        # Each word is read again with the spaces beside it, which gives it its rivals.
        spans = zip([0, *spaces[:, 0]], [*spaces[:, 1], strip.frames], strict=True)
        decoded = []
        for text, span in zip(readings[0].text.split(SPACE), spans, strict=True):
            stretch = lattice.between(*span)
            rivals = stretch.readings(prior, line=False)
            chosen = [r for r in rivals if r.text == text] or [
                stretch.following(arcs, text, rivals)
            ]
            ranked = chosen + [r for r in rivals if r.text != text]
            decoded.append(self._transcribed(strip, stretch, ranked))
        line = line_of(strip, [word.transcription for word in decoded], spaces)
        whole = Decoded(line, tuple(word.evidence[0] for word in decoded))
        return _traced(whole, strip, lattice, readings[0])

    def _lattice(self, strip: Strip) -> tuple[Lattice, Prior]:
        breadth = CLOSED_BREADTH if self.expectation.closed else 1
        edges, logs = self.model.score(strip.pixels, breadth)
        characters = self.model.characters
        if self.expectation.closed and self.expectation.lexicon:
            characters += tuple(sorted(self.expectation.lexicon.characters - set(characters)))
            logs = enlarged(logs, (len(logs), len(characters)), -np.inf)
            logs[np.isinf(logs)] = UNTAUGHT
            logs = np.maximum(logs, logs * np.float32(0.2) + np.float32(0.8 * DENIED))
        prior = mix(characters, self.vocabulary, self.expectation)
        return Lattice.of(characters, edges, logs, breadth), prior

    def _transcribed(self, strip: Strip, lattice: Lattice, readings: list[Reading]) -> Decoded:
        signs = evidence(lattice, readings)
        confidence = self.calibration.confidence(signs)
        alternatives = _ranked(readings, confidence)
        best = readings[0]
        sureness = np.exp(lattice.log_probabilities[best.arcs]).tolist()
        characters = tuple(
            Character(lattice.characters[c], chance, strip.box(first, last))
            for (first, last, c), chance in zip(
                lattice.arcs[best.arcs].tolist(), sureness, strict=True
            )
        )
        return Decoded(Transcription(best.text, confidence, alternatives, characters), (signs,))

    def _nearest_allowed(self, strip: Strip) -> Decoded:
        """No allowed word fits the graph, so offer the one spelled most like the open reading."""
        reading = replace(self, expectation=Expectation())._word(strip)
        allowed = (
            self.expectation.lexicon.words
            if self.expectation.lexicon
            else sorted(self.vocabulary.words)
        )
        match = process.extractOne(reading.transcription.text, allowed, scorer=Levenshtein.distance)
        if match is None:
            return Decoded(Transcription())
        return Decoded(Transcription(match[0], 0.0, (Alternative(match[0], 0.0),)))


def _ranked(readings: list[Reading], confidence: float) -> tuple[Alternative, ...]:
    """The others keep their odds against the best, as far as its confidence leaves them room."""
    share = shares(readings)
    chances = np.minimum(share / share[0], 1) * confidence
    chances[1:] *= min(1, (1 - confidence) / max(chances[1:].sum(), 1e-12))
    ranked = zip(readings[:ALTERNATIVES], chances.tolist(), strict=False)
    return tuple(Alternative(reading.text, chance) for reading, chance in ranked)


def _traced(decoded: Decoded, strip: Strip, lattice: Lattice, chosen: Reading) -> Decoded:
    trace = trace_of(strip, lattice, chosen.arcs, decoded.sureness)
    return replace(decoded, transcription=replace(decoded.transcription, trace=trace))
