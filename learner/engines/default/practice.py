"""The long, distorted strips on which a refit tunes the network."""

from collections.abc import Iterator, Sequence

import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints
from copista.learner.engines.default.alphabet import Alphabet
from copista.learner.engines.sample import Sample
from copista.learner.language.lattice import SPACE_CLASS
from copista.learner.network import ctc, strip
from copista.learner.network.strip import FRAME, Build

ROW_WIDTH = 800
"""Columns that one step of tuning takes, at the least."""
JOINED = 0.8
"""The share of lone characters that are set close to the next, as if in a word."""


def rows(
    samples: Sequence[Sample], builds: dict[int, Build], alphabet: Alphabet, seed: int
) -> Iterator[tuple[Floats, Ints]]:
    """Samples set end to end, with spaces between, in one shuffled pass after another."""
    rng = np.random.default_rng(seed)
    strips: list[Bytes] = []
    label: list[int] = []
    joined = False
    while True:
        for k in rng.permutation(len(samples)):
            sample = samples[k]
            pixels = strip.distorted(sample.ink, builds[sample.number], rng).pixels
            classes = alphabet.label(sample.text)
            if lacking := max(ctc.frames_needed(classes) + 2 - pixels.shape[1] // FRAME, 0):
                pixels = np.pad(pixels, ((0, 0), (0, FRAME * lacking)))
            if strips and joined and sample.unit == "character":
                strips[-1], pixels = strips[-1][:, :-FRAME], pixels[:, FRAME:]
            elif strips:
                label.append(SPACE_CLASS)
            joined = sample.unit == "character" and rng.random() < JOINED
            strips.append(pixels)
            label += classes.tolist()
            if sum(each.shape[1] for each in strips) >= ROW_WIDTH:
                row = strip.holed(np.hstack(strips), rng)
                yield np.divide(row, 255, dtype=np.float32), np.array(label)
                strips, label = [], []
