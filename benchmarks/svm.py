"""`OnlineSVM` after one pass, against scikit-learn's `SVC` on the same features and one core."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from skimage.feature import hog
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.figure import Figure
from benchmarks.peer import seconds
from copista import OnlineSVM

C = 10.0
USPS_GAMMA = 0.008
"""The value in the LASVM paper."""


def run(corpora: Path) -> Iterator[Figure]:
    with threadpool_limits(1):
        OnlineSVM().learn_array(np.eye(3), "abc")  # Loads the compiled kernels.
        yield from _compare("USPS", *_load(corpora / "usps.npz", np.ravel), USPS_GAMMA, 0.5)
        notary = _load(corpora / "notary-characters.npz", _gradients)
        yield from _compare("notary characters", *notary, 1 / notary[0].var(axis=0).sum(), 1.0)


def _gradients(image: np.ndarray) -> np.ndarray:
    return hog(image, pixels_per_cell=(10, 10), cells_per_block=(5, 5), block_norm="L1-sqrt")


def _load(path: Path, describe: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, ...]:
    data = np.load(path)
    order = np.random.default_rng(0).permutation(len(data["y_train"]))
    train, test = (np.float32([describe(x) for x in data[key]]) for key in ("X_train", "X_test"))
    return train[order], data["y_train"][order], test, data["y_test"]


def _compare(
    name: str,
    x: np.ndarray,
    y: np.ndarray,
    test_x: np.ndarray,
    test_y: np.ndarray,
    gamma: float,
    points: float,
) -> Iterator[Figure]:
    ours, peer = OnlineSVM(C, gamma), SVC(C=C, gamma=gamma)
    learning = seconds(lambda: ours.learn_array(x, y)) / seconds(lambda: peer.fit(x, y))
    mine, theirs = (100 * np.mean(p(test_x) == test_y) for p in (ours.predict_array, peer.predict))
    faster = seconds(lambda: peer.predict(test_x)) / seconds(lambda: ours.predict_array(test_x))
    yield Figure(
        f"{name}: accuracy of one pass",
        f"{mine:.2f}%; `SVC` {theirs:.2f}%",
        f"within {points} points",
        bool(mine >= theirs - points),
    )
    if name == "USPS":
        yield Figure("USPS: time to learn", f"{learning:.2f} × `SVC.fit`", "≤ 1", learning <= 1)
        yield Figure("USPS: prediction speed", f"{faster:.1f} × `SVC.predict`", "≥ 5", faster >= 5)
