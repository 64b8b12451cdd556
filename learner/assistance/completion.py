"""The lattice that is left once a person has typed the start of the text."""

from collections.abc import Sequence

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled, enlarged
from copista.learner.reading.graph import SPACE_CLASS, edge_scores, oddness
from copista.learner.reading.lattice import Lattice

BREADTH = 4.0
"""What was typed is often what the model missed, so more edges are scored."""
UNLIKE, ODD_WIDTH = -5.0, 2.0
"""What a typed character scores on ink that is nothing like it, and the weight of its width."""
UNWRITTEN = -8.0
"""What a typed character costs if it takes no ink."""


def after_prefix(
    characters: tuple[str, ...], edges: Ints, logs: Floats, typed: Sequence[str]
) -> Lattice:
    """A lattice whose every path starts with the `typed` characters.

    They lie on made-up nodes before the strip's own. The last of them leads to each real node, with
    the score of the best way to fit them all to the ink up to there.
    """
    free = Lattice.of(characters, edges, logs, BREADTH)
    characters = tuple(dict.fromkeys((*characters, *typed)))
    text = np.array([characters.index(character) for character in typed])
    logs = enlarged(logs, (len(logs), len(characters)), -np.inf)
    unlike = UNLIKE - ODD_WIDTH * oddness(edges)
    reached = _fitted(edges, np.maximum(edge_scores(logs, edges), unlike), text)
    nodes = np.flatnonzero(np.isfinite(reached))
    chain = np.arange(-len(text), -1)
    arcs = np.vstack(
        (
            np.column_stack((chain, chain + 1, text[:-1])),
            np.column_stack((np.full(len(nodes), -1), nodes, np.full(len(nodes), text[-1]))),
            free.arcs,
        )
    )
    scores = np.concatenate((np.zeros(len(chain)), reached[nodes], free.scores), dtype=np.float32)
    certain = np.zeros(len(chain) + len(nodes), np.float32)
    order = np.argsort(arcs[:, 1], kind="stable")
    chances = np.concatenate((certain, free.log_probabilities))
    return Lattice(characters, arcs[order], scores[order], chances[order])


@compiled
def _fitted(edges: Ints, scores: Floats, text: Ints) -> Doubles:
    """The best score with which `text` reaches each node, perhaps after a stray mark."""
    best = np.full((edges[-1, 1] + 1, len(text) + 1), -np.inf)
    best[0] = UNWRITTEN * np.arange(len(text) + 1)
    for e in range(len(edges)):
        source, target = best[edges[e, 0]], best[edges[e, 1]]
        target[0] = max(target[0], source[0] + scores[e, SPACE_CLASS])
        for k in range(len(text)):
            written = source[k] + scores[e, text[k]]
            target[k + 1] = max(target[k + 1], written, target[k] + UNWRITTEN)
    return best[:, -1].copy()
