"""What a hand knows about the shapes of its characters."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints, State, nested, part
from copista.learner.features.gradients import describe
from copista.learner.features.network import Network
from copista.learner.features.space import Space
from copista.learner.imaging.strip import FRAME, Geometry
from copista.learner.reading.graph import REJECT, edges_of, promise, regrets
from copista.learner.svm.machine import Machine

GAMMA = 0.9
"""Of the SVM's kernel."""
EDGES_A_FRAME = 1.2
"""How many edges the first pass hands to the SVM, for each frame of a strip."""
SPARE_EDGES = 6
"""And this many more for each strip."""
SVM_WEIGHT, CUT_WEIGHT, LEAST_WHOLE = 0.85, 0.7, 0.02
"""An edge's score is the SVM's, lowered for every class alike if the network doubts that the edge
is one whole character. The doubt is limited, since the network lags behind new shapes."""
HOPELESS = 2.5
"""No edge goes on if its best path falls this far short of the best of all."""


@dataclass
class Model:
    geometry: Geometry
    characters: tuple[str, ...]
    """What each class stands for. The reject class is the empty string."""
    network: Network
    space: Space
    machine: Machine

    def score(self, pixels: Bytes, breadth: float = 1.0) -> tuple[Ints, Floats]:
        """A strip's promising edges, and the SVM's log probabilities (edges, classes) for them.

        `breadth` multiplies the number of edges; at infinity nothing is pruned.
        """
        edges = edges_of(pixels.shape[1] // FRAME)
        features = describe(pixels, edges * FRAME)
        embedded = self.network.embed(features)
        guesses = self.network.log_probabilities(embedded)
        kept = _most_promising(edges, promise(guesses, edges), breadth)
        decided = self.decide(self.space.locate(features[kept], embedded[kept]))
        whole = np.log(np.maximum(-np.expm1(guesses[kept, REJECT]), np.float32(LEAST_WHOLE)))
        return edges[kept], SVM_WEIGHT * decided + CUT_WEIGHT * whole[:, None]

    def widened(self, characters: Iterable[str]) -> Self:
        """The same model with a class, as yet empty, for each of these that is new."""
        return replace(self, characters=tuple(dict.fromkeys((*self.characters, *characters))))

    def locate(self, features: Floats) -> Floats:
        """Gradient features as the SVM takes them."""
        return self.space.locate(features, self.network.embed(features))

    def decide(self, vectors: Floats) -> Floats:
        """The SVM's log probabilities (n, classes); minus infinity for a class that is gone."""
        classes = self.machine.classes
        scores = np.full((len(vectors), len(self.characters)), -np.inf, np.float32)
        scores[:, classes] = np.log(self.machine.scores(vectors, classes))
        return scores

    def state(self) -> State:
        return {
            "geometry": np.array(astuple(self.geometry)),
            "characters": np.array(self.characters),
            **nested("network", self.network.state()),
            **nested("space", self.space.state()),
            **nested("machine", self.machine.state()),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(
            Geometry(*state["geometry"].tolist()),
            tuple(state["characters"].tolist()),
            Network.restore(part("network", state)),
            Space(**part("space", state)),
            Machine.restore(part("machine", state)),
        )


def _most_promising(edges: Ints, scores: Floats, breadth: float) -> Ints:
    """The edges on the best paths. Edges of one path tie, and stay or go together."""
    shortfall = regrets(edges, scores)
    rank = int(min(breadth * (EDGES_A_FRAME * edges[-1, 1] + SPARE_EDGES), len(edges) - 1))
    limit = min(np.partition(shortfall, rank)[rank] + 1e-6, breadth * HOPELESS)
    return np.flatnonzero(shortfall <= limit)
