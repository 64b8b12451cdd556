"""The hot kernels, as shares of the rate of a large single-precision matrix product."""

import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figure import Figure
from benchmarks.peer import on_cores
from copista.learner.engines.default.corrector import DIMENSIONS
from copista.learner.network.reader import LAYERS, starting_hand
from copista.learner.network.strip import FRAME, HEIGHT
from copista.learner.network.tuning import FROZEN, Tuner
from copista.learner.svm import decisions

SIDE = 1_024
COLUMNS = {"a word": 64, "a line": 640}
SUPPORT_VECTORS = 4_000


def run(corpora: Path) -> Iterator[Figure]:
    network, rng = starting_hand(), np.random.default_rng(0)
    square = rng.random((SIDE, SIDE), np.float32)
    pool = rng.random((SUPPORT_VECTORS, DIMENSIONS), np.float32) / DIMENSIONS
    norms, tuner = decisions.squared_norms(pool), Tuner(network, network.points)
    with on_cores(1), threadpool_limits(1):
        peak = SIDE**3 / _seconds(lambda: square @ square)
        yield Figure("sgemm", f"{2 * peak / 1e9:.0f} GFLOP/s")

        def share(work: str, count: int, kernel: Callable[..., object], *given: object) -> Figure:
            return Figure(work, f"{count / _seconds(kernel, *given) / peak:.0%} of sgemm")

        for name, columns in COLUMNS.items():
            strip = rng.integers(256, size=(HEIGHT, columns), dtype=np.uint8)
            pixels, frames, each = strip / np.float32(255), columns // FRAME, _products(columns)
            yield share(f"The network, on {name}", sum(each), network.run, strip)
            given = pool[:frames], norms[:frames], pool, norms, 1.0
            yield share(f"The SVM's kernel, on {name}", frames * pool.size, decisions.rbf, *given)
        backward = sum(each[FROZEN:]) + sum(each[FROZEN + 1 :])
        label = rng.integers(2, 40, frames // 3)
        work = "A step of tuning, counting the products that it skips"
        yield share(work, sum(each) + backward, tuner.step, pixels, label, 0.0)


def _seconds(kernel: Callable[..., object], *given: object) -> float:
    return float(np.median(timeit.repeat(lambda: kernel(*given), number=1, repeat=31)))


def _products(columns: int) -> list[int]:
    """The multiplications in each layer, and then in the classes' own."""
    rows, counts, (*weights, classes) = HEIGHT, [], starting_hand().weights
    for layer, weight in zip(LAYERS, weights, strict=True):
        rows = (rows + 2 * layer.padding[0] - layer.kernel[0]) // layer.stride[0] + 1
        columns //= layer.stride[1]
        counts.append(rows * columns * weight.size)
    return [*counts, columns * classes.size]
