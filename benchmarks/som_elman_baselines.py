"""The 2011 method with parts changed or taken out, each fitted once to all its examples."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PIL import Image
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from copista.learner.arrays import Array, Bytes, Doubles, Floats, Ints
from copista.learner.engines.som_elman.canvas import canvases
from copista.learner.engines.som_elman.copies import COPIES, Copies
from copista.learner.engines.som_elman.elman import HIDDEN
from copista.learner.engines.som_elman.membership import MEMBER, K
from copista.learner.engines.som_elman.som import organised
from copista.learner.engines.som_elman.training import fitted

PLACES = 10
"""The segments that a perceptron has inputs for."""
PIXELS = (32, 16)
PERCEPTRON_EPOCHS = 15


class Trial:
    """One seed's copies and map, which all methods share. The first inks show `words`.

    A method returns probabilities (other inks, copies, words).
    """

    def __init__(self, inks: Sequence[Bytes], words: Ints, seed: int) -> None:
        self._inks, self._words, self._seed = inks, words, seed
        self._copies = [Copies.of(ink, self._rng(k)) for k, ink in enumerate(inks)]
        vectors = np.vstack([c.rows for c in self._copies[: len(words)]], dtype=np.float32)
        self._prototypes = organised(vectors, self._rng(), lambda: None)

    def methods(self) -> dict[str, Callable[[], Doubles]]:
        return {
            "k = 5, fitted once": lambda: self._elman(self._mapped(K)),
            "k = 1": lambda: self._elman(self._mapped(1)),
            "k = 5, no membership function": self._without_membership,
            "k = 5, with the sequence's length": self._with_length,
            "the map with a perceptron": partial(self._perceptron, self._map_inputs),
            "a perceptron alone, on the segments": partial(self._perceptron, self._segment_inputs),
            "a perceptron alone, on pixels": partial(self._perceptron, self._pixel_inputs),
        }

    def _rng(self, *keys: int) -> np.random.Generator:
        return np.random.default_rng((self._seed, *keys))

    def _mapped(self, k: int) -> list[Copies]:
        return [copies.mapped(self._prototypes, k) for copies in self._copies]

    def _elman(self, mapped: list[Copies], prototypes: Floats | None = None) -> Doubles:
        inputs = self._prototypes if prototypes is None else prototypes
        taught = len(self._words)
        network = fitted(inputs, mapped[:taught], self._words, self._rng(), lambda: None)
        return np.array([network.probabilities(copies.sequences()) for copies in mapped[taught:]])

    def _without_membership(self) -> Doubles:
        mapped = self._mapped(K)
        for copies in mapped:
            copies.rows["share"] = 1 / K
        return self._elman(mapped)

    def _with_length(self) -> Doubles:
        """The length is the share of one more neuron, which is active at every step."""
        mapped = []
        for rows, starts in self._mapped(K):
            lengths, extra = np.diff(starts), np.empty((len(rows), 1), MEMBER)
            extra["neuron"] = len(self._prototypes)
            extra["share"][:, 0] = lengths.repeat(lengths) / PLACES
            mapped.append(Copies(np.hstack((rows, extra)), starts))
        return self._elman(mapped, np.vstack((self._prototypes, self._prototypes.mean(axis=0))))

    def _perceptron(self, inputs: Callable[[int], Array]) -> Doubles:
        rows = sparse.vstack([sparse.csr_array(inputs(k)) for k in range(len(self._inks))], "csr")
        taught = len(self._words) * COPIES
        perceptron = MLPClassifier(
            HIDDEN, learning_rate_init=0.003, max_iter=PERCEPTRON_EPOCHS, random_state=self._seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            perceptron.fit(rows[:taught], self._words.repeat(COPIES))
        chances: Doubles = perceptron.predict_proba(rows[taught:])
        return chances.reshape(-1, COPIES, chances.shape[1])

    def _map_inputs(self, k: int) -> Array:
        members, starts = self._copies[k].mapped(self._prototypes)
        activity = np.zeros((len(members), len(self._prototypes)), np.float32)
        np.put_along_axis(activity, members["neuron"], members["share"], axis=1)
        return _side_by_side(Copies(activity, starts))

    def _segment_inputs(self, k: int) -> Array:
        return _side_by_side(self._copies[k])

    def _pixel_inputs(self, k: int) -> Array:
        drawn = canvases(self._inks[k], COPIES, self._rng(k))
        small = [Image.fromarray(c).resize(PIXELS, Image.Resampling.BILINEAR) for c in drawn]
        return np.array([np.asarray(image).ravel() for image in small])


def _side_by_side(copies: Copies) -> Array:
    rows = np.zeros((COPIES, PLACES, copies.rows.shape[1]), np.float32)
    for row, sequence in zip(rows, copies.sequences(), strict=True):
        row[: len(sequence)] = sequence[:PLACES]
    return rows.reshape(COPIES, -1)
