"""Finding the cuts of labelled words when there is no model yet.

Cuts start where the characters' widths put them. Then a linear discriminant is fitted to the cuts
and the cuts to the discriminant, in turn. It is too simple to learn a wrong cut by heart, so the
cuts that agree with each other win.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from copista.learner.arrays import Array, Bytes, Doubles, Floats, Ints
from copista.learner.engines.thesis.aligner.edges import GAP_CLASS, LONGEST, edges_of
from copista.learner.engines.thesis.aligner.gradients import DIMENSIONS, describe
from copista.learner.engines.thesis.aligner.specimen import Specimen
from copista.learner.engines.thesis.geometry import CHARACTER_WIDTH, FRAME
from copista.learner.language.counts import LETTER
from copista.learner.language.lattice import SPACE_CLASS

ROUNDS = 6
SHRINKAGE = 0.3
"""How far the covariance is drawn towards a sphere."""
TEMPER = 0.12
"""The weight of the discriminant, whose features are far from independent, against the widths."""
WIDTH_DEVIATION = 0.3
"""Of the logarithm of one character's width."""
SPACE_INK = 1.5
"""What a space loses for each frame of mean darkness in it."""

_LOG_LENGTHS = np.log(np.arange(1, LONGEST + 1))


@dataclass
class Discriminant:
    """Scores edges by Gaussians with one covariance, against edges at large, and by width."""

    weights: Floats
    bias: Floats
    widths: Doubles
    """Each class's usual width, in frames."""

    @classmethod
    def fit(cls, specimens: Sequence[Specimen], widths: Doubles, rng: np.random.Generator) -> Self:
        x, y = map(np.concatenate, zip(*(each.examples(rng) for each in specimens), strict=True))
        x -= (centre := x.mean(axis=0))
        members = np.zeros((len(widths), len(y)), np.float32)
        members[y, np.arange(len(y))] = 1
        sizes = members.sum(axis=1)
        means = members @ x / (sizes[:, None] + 2)  # A rare class leans towards the background.
        x -= means[y]
        covariance = (x.T @ x / len(x)).astype(float)
        covariance += np.eye(DIMENSIONS) * (SHRINKAGE * covariance.trace() / DIMENSIONS + 1e-4)
        weights = np.linalg.solve(covariance, means.T)
        bias = -np.einsum("cd,dc->c", means / 2 + centre, weights)
        return cls(weights.astype(np.float32), bias.astype(np.float32), widths)

    def cut(self, word: Specimen) -> None:
        ratios = describe(word.pixels, edges_of(word.frames) * FRAME) @ self.weights + self.bias
        _cut(word, self.widths, TEMPER * ratios)


def _cut(word: Specimen, widths: Doubles, evidence: Array | float) -> None:
    scores = prior_scores(word.pixels, edges_of(word.frames), widths) + evidence
    scores[:, GAP_CLASS] = 0
    word.align(scores)


def prior_scores(pixels: Bytes, edges: Ints, widths: Doubles) -> Floats:
    """Scores (edges, classes) from what needs no learning: widths, and that a space is blank."""
    by_length = -0.5 * ((_LOG_LENGTHS[:, None] - np.log(widths)) / WIDTH_DEVIATION) ** 2
    by_length[:, SPACE_CLASS] /= 4
    scores: Floats = by_length.astype(np.float32)[edges[:, 1] - edges[:, 0] - 1]
    ink = np.append(0, np.cumsum(pixels.sum(axis=0, dtype=float)))[::FRAME]
    scores[:, SPACE_CLASS] -= SPACE_INK * np.diff(ink[edges])[:, 0] / (ink[-1] / len(ink) + 1)
    return scores


def usual_widths(specimens: Sequence[Specimen], kinds: Ints) -> Doubles:
    """Each class's width in frames, by ridge regression on the widths of whole labels."""
    guess = np.where(kinds == LETTER, 1.05, 0.6) * CHARACTER_WIDTH / FRAME
    uses = np.array([np.bincount(s.classes, minlength=len(kinds)) for s in specimens], float)
    scale = (uses[:, GAP_CLASS] == 0) / np.sqrt(uses.sum(axis=1))
    excess = (np.array([s.frames for s in specimens]) - uses @ guess) * scale
    uses *= scale[:, None]
    change = np.linalg.solve(uses.T @ uses + np.eye(len(kinds)), uses.T @ excess)
    widths: Doubles = np.clip(guess + change, 0.4 * guess, LONGEST)
    return widths


def cut_widths(specimens: Sequence[Specimen], guess: Doubles) -> Doubles:
    """Each class's width in frames, from its cuts and a guess that counts as two of them."""
    classes = np.concatenate([s.classes for s in specimens])
    lengths = np.concatenate([s.cuts[:, 1] - s.cuts[:, 0] for s in specimens])
    sums = np.bincount(classes, np.log(lengths), len(guess)) + 2 * np.log(guess)
    widths: Doubles = np.exp(sums / (np.bincount(classes, minlength=len(guess)) + 2))
    return widths


def find_cuts(
    words: Sequence[Specimen],
    kinds: Ints,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Discriminant:
    """Cut `words` in place."""
    guess = usual_widths(words, kinds)
    for word in words:
        _cut(word, guess, 0.0)
    for _ in range(ROUNDS):
        discriminant = Discriminant.fit(words, cut_widths(words, guess), rng)
        for word in words:
            discriminant.cut(word)
            tick()
    return discriminant
