"""The scored characters that a strip may hold, and the readings that run through them."""

from dataclasses import dataclass

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints, compiled
from copista.learner.language import beam
from copista.learner.language.beam import SKIP, Prior
from copista.learner.results import ALTERNATIVES

SPACE_CLASS = 1
"""Class 0 is no character, and is on no arc."""
BEAM, BEAM_MARGIN = 12, 5.0
"""Hypotheses kept at each node, and how far below the node's best they may be."""
CLOSED_BREADTH = 4
"""A closed vocabulary may need any path, so its search is this many times wider."""
INNER_SPACE = -2.0
"""What a space inside a word image costs."""


@dataclass(frozen=True)
class Reading:
    text: str
    total: float
    """The score of the ink and the language together."""
    arcs: Ints
    """Indices into the lattice, one for each character."""


@dataclass(frozen=True)
class Lattice:
    characters: tuple[str, ...]
    arcs: Ints
    """A first node, a last node and a class, in order of last node. More columns may follow."""
    scores: Floats
    log_probabilities: Floats

    def between(self, first: int, last: int) -> "Lattice":
        """The part that lies between two nodes."""
        low, high = np.searchsorted(self.arcs[:, 1], (first, last), side="right")
        kept = low + np.flatnonzero(self.arcs[low:high, 0] >= first)
        arrays = self.arcs[kept], self.scores[kept], self.log_probabilities[kept]
        return Lattice(self.characters, *arrays)

    def leading(self, arcs: int) -> "Lattice":
        """Its start, up to the node that so many arcs reach."""
        return self if len(self.arcs) <= arcs else self.between(0, self.arcs[arcs, 1])

    def readings(self, prior: Prior, line: bool, breadth: int = 1) -> list[Reading]:
        """The best readings, best first, as a line or as one word."""
        arcs, scores = self.arcs, self.scores + prior.bonus[self.arcs[:, 2]]
        if not len(arcs):
            return []
        if not line:
            arcs, spaces = arcs.copy(), arcs[:, 2] == SPACE_CLASS
            outer = (arcs[:, 0] == arcs[:, 0].min()) | (arcs[:, 1] == arcs[-1, 1])
            arcs[spaces & outer, 2] = SKIP
            scores = scores + np.float32(INNER_SPACE) * (spaces & ~outer)
        breadth = CLOSED_BREADTH if prior.closed >= 0 else breadth
        totals, paths = beam.search(
            arcs, scores, prior, line, BEAM * breadth, BEAM_MARGIN * breadth
        )
        return self._spelled(totals, paths)

    def following(self, arcs: Ints, text: str, rivals: list[Reading]) -> Reading:
        """The reading along a line's `arcs`, which the word alone does not find: a tie at best."""
        on_path = (self.arcs[:, None] == arcs).all(axis=2).any(axis=1)
        path = np.flatnonzero(on_path & (self.arcs[:, 2] != SPACE_CLASS))
        return Reading(text, rivals[0].total if rivals else 0.0, path)

    def _spelled(self, totals: Doubles, paths: Ints) -> list[Reading]:
        readings: dict[str, Reading] = {}
        for total, path in zip(totals.tolist(), paths, strict=True):
            arcs = _tidied(path, self.arcs)
            text = "".join([self.characters[c] for c in self.arcs[arcs, 2].tolist()])
            if text and text not in readings:
                readings[text] = Reading(text, total, arcs)
            if len(readings) == ALTERNATIVES:
                break
        return list(readings.values())


@compiled
def _tidied(path: Ints, arcs: Ints) -> Ints:
    """A padded path's arcs, with one space between words and none outside them."""
    kept, count, spaced = np.empty_like(path), 0, True
    for arc in path[path >= 0]:
        space = arcs[arc, 2] == SPACE_CLASS
        if not (space and spaced):
            kept[count] = arc
            count += 1
        spaced = space
    return kept[: count - (spaced and count > 0)]


def regrets(edges: Ints, scores: Floats) -> Doubles:
    """How far the best path through each edge falls short of the best path of all."""
    reach, rest = _best_paths(edges, scores)
    shortfall: Doubles = reach[-1] - (reach[edges[:, 0]] + scores + rest[edges[:, 1]])
    return shortfall


@compiled
def _best_paths(edges: Ints, scores: Floats) -> tuple[Doubles, Doubles]:
    """The best score from the first node to each node, and from each node to the last."""
    reach, rest = np.full(edges[-1, 1] + 1, -np.inf), np.full(edges[-1, 1] + 1, -np.inf)
    reach[0] = rest[-1] = 0.0
    for e in range(len(edges)):
        reach[edges[e, 1]] = max(reach[edges[e, 1]], reach[edges[e, 0]] + scores[e])
    for e in range(len(edges) - 1, -1, -1):
        rest[edges[e, 0]] = max(rest[edges[e, 0]], rest[edges[e, 1]] + scores[e])
    return reach, rest
