"""The lattice that is left once a person has typed the start of the text."""

import numpy as np

from copista.learner.arrays import Floats
from copista.learner.engines.default.alignment import lenient
from copista.learner.engines.default.alphabet import Alphabet
from copista.learner.engines.default.arcs import graph_of
from copista.learner.engines.default.model import padded
from copista.learner.language.lattice import Lattice
from copista.learner.network import ctc
from copista.learner.text import graphemes

BREADTH = 1.5
"""What was typed is often what the model missed, so what follows may be less likely too."""


def after_prefix(logs: Floats, alphabet: Alphabet, prefix: str) -> Lattice:
    """A lattice whose every path starts with `prefix`.

    Its characters lie on made-up nodes before the strip's own. The last of them leads to each real
    node, with the score of the best way to lay them all on the frames up to there.
    """
    alphabet = alphabet.widened(typed := graphemes(prefix))
    logs, label = padded(logs, alphabet), alphabet.label(prefix)
    free, nodes = graph_of(logs, alphabet, BREADTH)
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
