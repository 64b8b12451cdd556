"""The dictionary and the language model, which the thesis names but does not specify.

Balanced Dijkstra proposes the cheapest path, whatever it spells. A beam search through the same
graph proposes the paths that spell likely words. All are then ranked by their log probability
(equation 4.17), that of their word in the language, and their balanced cost.
"""

from dataclasses import replace

import numpy as np

from copista.learner.arrays import Floats, Ints, enlarged
from copista.learner.engines.thesis.aligner.edges import REJECT, edge_scores
from copista.learner.engines.thesis.graph import dijkstra, heights_of, path_cost
from copista.learner.language.beam import Prior
from copista.learner.language.lattice import CLOSED_BREADTH, Lattice, Reading, regrets
from copista.learner.language.prior import Expectation, mix
from copista.learner.language.vocabulary import Vocabulary

MARGIN = 5.5
"""An arc is dropped if the best path through it falls this far short of the best of all."""
UNTAUGHT = -6.0
"""The log probability, on every edge, of a lexicon's character that the hand has not met."""
COST_WEIGHT = 0.5
"""Of the logarithm of a path's balanced cost, against its other scores."""


def readings(
    characters: tuple[str, ...],
    edges: Ints,
    logs: Floats,
    vocabulary: Vocabulary,
    expectation: Expectation,
) -> tuple[Lattice, list[Reading]]:
    """A word's readings, best first, from its edges' log probabilities (edges, classes)."""
    path, _ = dijkstra(edges, np.exp(-logs.max(axis=1), dtype=float))
    cheapest = np.column_stack((edges[path], logs[path].argmax(axis=1)))
    lattice, prior = lattice_of(characters, edges, logs, vocabulary, expectation)
    proposed = {reading.text: reading for reading in lattice.readings(prior, line=False)}
    arcs = np.nonzero((cheapest[:, None] == lattice.arcs).all(axis=2))[1]
    if len(arcs) == len(cheapest):  # Or else it is so unlikely that the lattice has dropped it.
        alone = replace(lattice, arcs=cheapest, scores=lattice.scores[arcs])
        for reading in alone.readings(prior, line=False):
            proposed.setdefault(reading.text, replace(reading, arcs=arcs))
    heights, found = heights_of(edges), []
    for reading in proposed.values():
        costs = np.exp(-lattice.log_probabilities[reading.arcs]).tolist()
        cost = path_cost(lattice.arcs[reading.arcs, :2].tolist(), costs, heights)
        found.append(replace(reading, total=reading.total - COST_WEIGHT * float(np.log(cost))))
    return lattice, sorted(found, key=lambda reading: -reading.total)


def lattice_of(
    characters: tuple[str, ...],
    edges: Ints,
    logs: Floats,
    vocabulary: Vocabulary,
    expectation: Expectation,
) -> tuple[Lattice, Prior]:
    """Each edge's plausible characters, with those of a closed lexicon that were never taught."""
    if expectation.closed and expectation.lexicon:
        untaught = sorted(expectation.lexicon.characters - set(characters))
        characters += tuple(untaught)
        logs = enlarged(logs, (len(logs), len(characters)), UNTAUGHT)
    breadth = CLOSED_BREADTH if expectation.closed else 1
    return _pruned(characters, edges, logs, breadth), mix(characters, vocabulary, expectation)


def _pruned(characters: tuple[str, ...], edges: Ints, logs: Floats, breadth: float) -> Lattice:
    scores = edge_scores(logs, edges)
    scores[:, REJECT] = -np.inf
    best = scores.max(axis=1)
    slack = MARGIN * breadth - regrets(edges, best)
    rows, classes = np.nonzero(scores > (best - slack)[:, None])
    order = np.lexsort((-scores[rows, classes], edges[rows, 1]))
    rows, classes = rows[order], classes[order]
    arcs = np.column_stack((edges[rows], classes))
    return Lattice(characters, arcs, scores[rows, classes], logs[rows, classes])
