"""The online SVM as a river classifier."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from river import base

from copista.learner.arrays import Array, Doubles, Floats
from copista.learner.svm.machine import Machine


class OnlineSVM(base.Classifier):
    """A multi-class kernel SVM that learns one example at a time.

    It is LASVM (Bordes, Ertekin, Weston and Bottou, 2005) with an RBF kernel, one against one.
    Probabilities come from Platt's sigmoids, fitted online, and Wu, Lin and Weng's coupling.
    Classes and features may appear at any time; a missing feature is zero.

    Parameters
    ----------
    C
        The cost of a margin error.
    gamma
        The kernel is `exp(-gamma * squared distance)`. One over the total variance of the
        features is a good start.
    budget
        The most support vectors to keep, or `None` for no limit.

    Examples
    --------
    >>> from copista import OnlineSVM
    >>> model = OnlineSVM(C=10, gamma=0.5)
    >>> model.learn_one({"width": 1.0, "height": 3.0}, "l")
    >>> model.learn_one({"width": 3.0, "height": 1.0}, "m")
    >>> model.predict_one({"width": 2.7, "height": 1.2})
    'm'
    """

    def __init__(self, C: float = 10.0, gamma: float = 0.1, budget: int | None = None) -> None:
        if not (0 < C < math.inf and 0 < gamma < math.inf):
            raise ValueError(f"C and gamma must be positive and finite, not {C} and {gamma}")
        self.C = C
        self.gamma = gamma
        self.budget = budget
        self._machine = Machine(0, C, gamma, budget)
        self._columns: dict[Hashable, int] = {}
        self._classes: dict[Any, int] = {}
        self._seen = 0

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def classes(self) -> list[Any]:
        """The classes in order of appearance, which is the order of `predict_proba_array`."""
        return list(self._classes)

    @property
    def support_vectors(self) -> int:
        return self._machine.support_vectors

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        values = _finite(list(x.values()))
        self._add_columns(sorted(x.keys() - self._columns.keys(), key=repr))
        self._learn(self._vector(dict(zip(x, values, strict=True))), [y])

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        if not self._classes:
            return {}
        probabilities = self._machine.probabilities(self._vector(x))[0]
        return dict(zip(self._classes, probabilities.tolist(), strict=True))

    def learn_array(self, X: ArrayLike, y: Iterable[Any]) -> None:
        """Learn the rows of `X` in order. Its columns are the features 0, 1, 2 and so on."""
        rows, classes = _finite(X), np.asarray(y).tolist() if isinstance(y, np.ndarray) else list(y)
        if rows.ndim != 2 or len(rows) != len(classes):
            raise ValueError(f"X has shape {rows.shape}; it needs a row for each of the labels")
        if not self._columns:
            self._add_columns(range(rows.shape[1]))
        self._learn(self._rows(rows), classes)

    def predict_proba_array(self, X: ArrayLike) -> Doubles:
        """Probabilities, with a row for each row of `X` and a column for each of `classes`."""
        return self._machine.probabilities(self._rows(X))

    def predict_array(self, X: ArrayLike) -> Array:
        """The likeliest class of each row of `X`."""
        best: Array = np.array(self.classes)[self.predict_proba_array(X).argmax(axis=1)]
        return best

    def finish(self) -> None:
        """LASVM's finishing step: optimise fully over the present support vectors."""
        self._machine.finish()

    def _learn(self, rows: Floats, classes: list[Any]) -> None:
        y = np.array([self._classes.setdefault(c, len(self._classes)) for c in classes], np.int64)
        self._machine.learn(rows, y, self._seen + np.arange(len(y)))
        self._seen += len(y)

    def _add_columns(self, names: Iterable[Hashable]) -> None:
        known = len(self._columns)
        self._columns |= {name: known + rank for rank, name in enumerate(names)}
        if len(self._columns) > known:
            self._machine.widen(len(self._columns))

    def _vector(self, x: Mapping[Any, Any]) -> Floats:
        return _finite([[x.get(name, 0.0) for name in self._columns]])

    def _rows(self, X: ArrayLike) -> Floats:
        rows = _finite(X)
        if rows.ndim != 2 or rows.shape[1] != len(self._columns):
            raise ValueError(
                f"X has shape {rows.shape}, but the model has learned {len(self._columns)} features"
            )
        if list(self._columns) == list(range(rows.shape[1])):
            return rows
        if self._columns.keys() != set(range(rows.shape[1])):
            raise ValueError("the model has learned named features; give it dicts, not arrays")
        return np.ascontiguousarray(rows[:, np.array(list(self._columns))])


def _finite(values: ArrayLike) -> Floats:
    array = np.ascontiguousarray(values, np.float32)
    if not np.isfinite(array).all():
        raise ValueError("features must be finite numbers; impute or drop missing values first")
    return array
