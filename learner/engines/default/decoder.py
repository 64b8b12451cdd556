"""From a look at an image to its transcription."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from copista.learner.arrays import Doubles, Floats, Ints
from copista.learner.assistance.trace import trace_of
from copista.learner.engines.default.alignment import lenient
from copista.learner.engines.default.alphabet import Alphabet
from copista.learner.engines.default.arcs import SPIKE, Graph, graph_of
from copista.learner.engines.default.choosing import chosen
from copista.learner.engines.default.confidence import Case, doubt_of, evidence, shares
from copista.learner.engines.default.model import Look, Model, padded
from copista.learner.engines.default.placing import borders, characters_of, line_of
from copista.learner.engines.sample import Sample
from copista.learner.imaging.measuring import Strip
from copista.learner.language.beam import Prior
from copista.learner.language.lattice import CLOSED_BREADTH, SPACE_CLASS, Lattice, Reading
from copista.learner.language.prior import Expectation, mix, nearest
from copista.learner.network import ctc
from copista.learner.results import ALTERNATIVES, Alternative, Character, Transcription, Unit
from copista.learner.text import GAP, SPACE, graphemes

VARIETY = 60
"""How many characters the language model expects alike before it has counted any."""
BONUS = 0.3
"""For each character, since a network that is unsure of one is apt to read none."""
LISTED_BREADTH, CLOSED_REACH = 1.3, 2.2
"""How much further the lattice reaches when words are listed, and when only they are allowed."""
TYPED_BREADTH = 1.5
"""What was typed is often what the model missed, so what follows may be less likely too."""


@dataclass(frozen=True)
class Decoded:
    transcription: Transcription
    evidence: tuple[Doubles, ...] = ()
    """What each word's confidence was computed from."""
    score: float = 0.0
    """Of the best reading, for its ink and its language together."""

    def cases(self, truth: str) -> list[Case]:
        """Each word's evidence, and whether the word was right."""
        if not self.transcription.words:
            return [(signs, self.transcription.text == truth) for signs in self.evidence]
        read = [word.text for word in self.transcription.words]
        edits = Levenshtein.editops(read, truth.split())
        wrong = {edit.src_pos for edit in edits if edit.tag != "insert"}
        return [(signs, k not in wrong) for k, signs in enumerate(self.evidence)]


@dataclass(frozen=True)
class Decoder:
    model: Model
    expectation: Expectation

    def read(self, look: Look, unit: Unit) -> Decoded:
        if unit == "character":
            return Decoded(self._character(look))
        wanted = self.expectation
        breadth = LISTED_BREADTH if wanted.lexicon or wanted.language else 1
        graph = graph_of(look.logs, self.model.alphabet, CLOSED_REACH if wanted.closed else breadth)
        return self.choosing([graph.lattice], unit)._read(look, graph, unit)

    def cases(self, look: Look, sample: Sample) -> list[Case]:
        """What a label shows of the model's confidence.

        One with a gap shows nothing, as its words were most likely picked for being wrong.
        """
        return [] if GAP in sample.text else self.read(look, sample.unit).cases(sample.text)

    def choosing(self, lattices: Sequence[Lattice], unit: Unit) -> "Decoder":
        """A decoder that has settled on a language for these lattices."""
        priors, labels = partial(self._prior, lattices[0]), self.model.languages
        expectation = chosen(self.expectation, labels, lattices, unit == "line", priors)
        return Decoder(self.model, expectation)

    def _read(self, look: Look, graph: Graph, unit: Unit) -> Decoded:
        lattice, strip, doubt = graph.lattice, look.strip, doubt_of(look.logs)
        prior = self._prior(lattice, replace(self.expectation, closed=False))
        if not (readings := lattice.readings(prior, line=unit == "line")):
            return Decoded(Transcription())
        if unit == "line":
            decoded = self._line(strip, lattice, readings[0], prior, doubt)
        else:
            decoded = self._word(strip, lattice, readings, (0, strip.frames), doubt)
        return _traced(decoded, strip, graph, readings[0])

    def complete(self, look: Look, unit: Unit, prefix: str) -> Transcription:
        """The best readings that start with `prefix`."""
        lattice = _after_prefix(look.logs, self.model.alphabet, prefix)
        prior = self._prior(lattice, self.choosing([lattice], unit).expectation)
        readings = lattice.readings(prior, line=unit == "line", breadth=CLOSED_BREADTH)
        if not readings:
            return Transcription(prefix, 0.0, (Alternative(prefix, 0.0),))
        signs = evidence(lattice, readings, doubt_of(look.logs))
        ranked = _ranked(readings, self.model.calibration.confidence(signs))
        # A space that was typed last is kept, though nothing may follow it.
        ranked = tuple(replace(other, text=max(other.text, prefix, key=len)) for other in ranked)
        return Transcription(ranked[0].text, ranked[0].confidence, ranked)

    def _prior(self, lattice: Lattice, expectation: Expectation) -> Prior:
        prior = mix(lattice.characters, self.model.vocabulary, expectation, VARIETY, ripening=True)
        return prior._replace(bonus=prior.bonus + np.float32(BONUS))

    def _character(self, look: Look) -> Transcription:
        alphabet, scores = self.model.alphabet, lenient(look.logs)
        alone = (alphabet.characters[c] for c in alphabet.following[0, SPACE_CLASS + 1 :] if c)
        written = self.model.written
        texts = [text for text in {*alone, *written} - {SPACE} if GAP not in text]
        texts.sort()
        totals = np.array([ctc.align(scores, ctc.states_of(alphabet.label(t)))[1] for t in texts])
        totals += np.log([written[text] ** 0.5 + 0.1 for text in texts])
        chances = np.exp(totals - np.logaddexp.reduce(totals)).clip(0, 1).tolist()
        best = np.argsort(-totals, kind="stable")[:ALTERNATIVES]
        alternatives = tuple(Alternative(texts[k], chances[k]) for k in best)
        text, confidence = alternatives[0].text, alternatives[0].confidence
        character = Character(text, confidence, look.strip.box(0, look.strip.frames))
        return Transcription(text, confidence, alternatives, (character,))

    def _line(
        self, strip: Strip, lattice: Lattice, best: Reading, prior: Prior, doubt: float
    ) -> Decoded:
        arcs = lattice.arcs[best.arcs]
        spaces = np.flatnonzero(arcs[:, 2] == SPACE_CLASS)
        places = _borders(strip, lattice, arcs)[[0, *spaces, -1]].tolist()
        # Each word is read again with the spaces beside it, which gives it its rivals.
        spans = zip([0, *arcs[spaces, 0]], [*arcs[spaces, 1], lattice.arcs[-1, 1]], strict=True)
        decoded = []
        for k, (text, span) in enumerate(zip(best.text.split(SPACE), spans, strict=True)):
            stretch = lattice.between(*span)
            rivals = stretch.readings(prior, line=False)
            own = [r for r in rivals if r.text == text] or [stretch.following(arcs, text, rivals)]
            ranked = own + [r for r in rivals if r.text != text]
            decoded.append(self._word(strip, stretch, ranked, (places[k], places[k + 1]), doubt))
        line = line_of(strip, [word.transcription for word in decoded], places)
        return Decoded(line, tuple(signs for word in decoded for signs in word.evidence))

    def _word(
        self,
        strip: Strip,
        lattice: Lattice,
        readings: list[Reading],
        span: tuple[float, float],
        doubt: float,
    ) -> Decoded:
        """A word that lies in a `span` of frames, given its `readings` in an open vocabulary."""
        if self.expectation.closed:
            allowed = lattice.readings(self._prior(lattice, self.expectation), line=False)
            if not allowed:
                text = nearest(readings[0].text, self.model.vocabulary, self.expectation)
                return Decoded(Transcription(text, 0.0, (Alternative(text, 0.0),) * bool(text)))
            readings = allowed
        signs, best = evidence(lattice, readings, doubt), readings[0]
        confidence = self.model.calibration.confidence(signs)
        arcs = lattice.arcs[best.arcs]
        places = _borders(strip, lattice, arcs).clip(*span)
        texts = [lattice.characters[c] for c in arcs[:, 2].tolist()]
        chances = np.exp(np.minimum(lattice.log_probabilities[best.arcs], 0)).tolist()
        found = _ranked(readings, confidence), characters_of(strip, texts, chances, places)
        return Decoded(Transcription(best.text, confidence, *found), (signs,))


def _borders(strip: Strip, lattice: Lattice, arcs: Ints) -> Doubles:
    return borders(strip, arcs[:, SPIKE], [lattice.characters[c] for c in arcs[:, 2].tolist()])


def _ranked(readings: list[Reading], confidence: float) -> tuple[Alternative, ...]:
    """The others keep their odds against the best, as far as its confidence leaves them room."""
    share = shares(readings)
    chances = np.minimum(share / share[0], 1) * confidence
    chances[1:] *= min(1, (1 - confidence) / max(chances[1:].sum(), 1e-12))
    ranked = zip(readings[:ALTERNATIVES], chances.tolist(), strict=False)
    return tuple(Alternative(reading.text, chance) for reading, chance in ranked)


def _traced(decoded: Decoded, strip: Strip, graph: Graph, best: Reading) -> Decoded:
    words = decoded.transcription.words or (decoded.transcription,)
    sureness = sum(word.confidence for word in words) / len(words)
    trace = trace_of(strip.places()[graph.nodes[:, 0]], graph.lattice, best.arcs, sureness)
    return Decoded(replace(decoded.transcription, trace=trace), decoded.evidence, best.total)


def _after_prefix(logs: Floats, alphabet: Alphabet, prefix: str) -> Lattice:
    """A lattice whose every path starts with `prefix`.

    Its characters lie on made-up nodes before the strip's own. The last of them leads to each real
    node, with the score of the best way to lay them all on the frames up to there.
    """
    alphabet = alphabet.widened(typed := graphemes(prefix))
    logs, label = padded(logs, alphabet), alphabet.label(prefix)
    free, nodes = graph_of(logs, alphabet, TYPED_BREADTH)
    frames, barred = nodes[1:].T
    inside, after = ctc.viterbi(lenient(logs), ctc.states_of(label))[frames - 1, -2:].T
    splits = np.isin(frames, frames[barred == label[-1]])
    open_ = np.where(splits, after, np.maximum(inside, after))
    reached = np.select([barred == label[-1], barred == ctc.BLANK], [inside, open_], -np.inf)
    ends = np.flatnonzero(np.isfinite(reached)) + 1
    characters = tuple(dict.fromkeys((*alphabet.characters, *typed)))  # A gap is in no alphabet.
    *text, last = map(characters.index, typed)
    arcs = [(k - len(typed), k - len(text), c) for k, c in enumerate(text)]
    arcs += [(-1, end, last) for end in ends.tolist()]
    if not len(ends):
        return Lattice(characters, free.arcs[:0], free.scores[:0], free.scores[:0])
    every = np.vstack([arcs, free.arcs[:, :3]])
    scores = np.concatenate([np.zeros(len(text)), reached[ends - 1], free.scores], dtype=np.float32)
    chances = np.concatenate([np.zeros(len(arcs), np.float32), free.log_probabilities])
    order = np.argsort(every[:, 1], kind="stable")
    return Lattice(characters, every[order], scores[order], chances[order])
