"""The peaks of a curve. SciPy can find them too, but takes over half a second to import that."""

import numpy as np

from copista.learner.arrays import Array, Ints


def find_peaks(curve: Array, height: float, apart: float = 0) -> Ints:
    """The places of the peaks that reach `height`, and rise half as much above their surroundings.

    Of two that lie less than `apart`, the higher is kept. A flat peak is placed at its middle.
    """
    if not (curve >= height).any():
        return np.zeros(0, np.int64)
    steps = np.flatnonzero(np.diff(curve))
    rises = curve[steps + 1] > curve[steps]
    tops = ((steps[:-1] + 1 + steps[1:]) // 2)[rises[:-1] & ~rises[1:]]
    kept: list[int] = []
    for top in sorted(tops[curve[tops] >= height].tolist(), key=lambda top: -curve[top]):
        if all(abs(top - other) >= apart for other in kept):
            kept.append(top)
    prominent = [
        top for top in kept if min(_drop(curve[top:]), _drop(curve[top::-1])) >= height / 2
    ]
    return np.array(sorted(prominent), np.int64)


def _drop(side: Array) -> float:
    """How far a curve falls from its start before it first rises above that."""
    return float(side[0] - side[np.maximum.accumulate(side) == side[0]].min())
