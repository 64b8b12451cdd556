"""What a hand knows about the shapes of its characters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints, State, nested, part
from copista.learner.features.gradients import describe
from copista.learner.features.network import Network
from copista.learner.imaging.strip import FRAME, Geometry
from copista.learner.reading.graph import REJECT, edge_scores, edges_of, regrets
from copista.learner.svm.machine import Machine

GAMMA = 1.0
"""Of the SVM's kernel, over embeddings of unit length."""
EDGES_A_FRAME = 1.5
"""How many edges the first pass hands to the SVM, for each frame of a strip."""
SPARE_EDGES = 8
"""And this many more for each strip."""


@dataclass
class Model:
    geometry: Geometry
    characters: tuple[str, ...]
    """What each class stands for. The reject class is the empty string."""
    network: Network
    machine: Machine

    def first_pass(self, pixels: Bytes, edges: Ints) -> tuple[Floats, Floats]:
        """The edges' embeddings, and the network's log probabilities (edges, classes)."""
        embedded = self.network.embed(describe(pixels, edges * FRAME))
        return embedded, self.network.log_probabilities(embedded)

    def score(self, pixels: Bytes, breadth: float = 1.0) -> tuple[Ints, Floats]:
        """A strip's promising edges, and the SVM's log probabilities (edges, classes) for them.

        `breadth` multiplies the number of edges; at infinity nothing is pruned.
        """
        frames = pixels.shape[1] // FRAME
        edges = edges_of(frames)
        embedded, guesses = self.first_pass(pixels, edges)
        promise = edge_scores(guesses[:, REJECT + 1 :].max(axis=1, keepdims=True), edges)[:, 0]
        kept = _most_promising(edges, promise, breadth * (EDGES_A_FRAME * frames + SPARE_EDGES))
        return edges[kept], self.decide(embedded[kept])

    def decide(self, embedded: Floats) -> Floats:
        """The SVM's log probabilities (n, classes); minus infinity for a class that is gone."""
        classes = self.machine.classes
        scores = np.full((len(embedded), len(self.characters)), -np.inf, np.float32)
        scores[:, classes] = np.log(self.machine.scores(unit(embedded), classes))
        return scores

    def state(self) -> State:
        g = self.geometry
        return {
            "geometry": np.array([g.slant, g.width, g.spread]),
            "characters": np.array(self.characters),
            **nested("network", self.network.state()),
            **nested("machine", self.machine.state()),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(
            Geometry(*state["geometry"].tolist()),
            tuple(state["characters"].tolist()),
            Network.restore(part("network", state)),
            Machine.restore(part("machine", state)),
        )


def unit(embedded: Floats) -> Floats:
    """Embeddings as the SVM takes them."""
    scaled: Floats = embedded / np.sqrt(np.einsum("ij,ij->i", embedded, embedded) + 1e-9)[:, None]
    return scaled


def _most_promising(edges: Ints, scores: Floats, most: float) -> Ints:
    """The edges on the best paths. Edges of one path tie, and stay or go together."""
    shortfall = regrets(edges, scores)
    rank = int(min(most, len(edges) - 1))
    return np.flatnonzero(shortfall <= np.partition(shortfall, rank)[rank] + 1e-6)
