"""The search in process: what pruning costs, and how near the hot kernels come to `sgemm`."""

import io
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import ten_pages
from benchmarks.figure import Figure
from benchmarks.peer import on_cores, seconds
from copista import Hand
from copista.clients.scores import Scores
from copista.learner.arrays import Floats
from copista.learner.features.network import Network
from copista.learner.reading.model import Model
from copista.learner.svm.machine import Machine

SGEMM_SIDE = 1024
SGEMM_ROUNDS = 10


@dataclass
class Meter:
    """Times a method, and counts only the useful operations of its matrix products."""

    owner: type
    method: str
    weights: Callable[[Any], int]
    """How many multiplications one input row needs."""
    operations: int = 0
    seconds: float = 0.0

    def wrapped(self) -> Callable[..., Any]:
        method = getattr(self.owner, self.method)

        def metered(instance: Any, rows: Floats, *rest: Any) -> Any:
            start = time.perf_counter()
            result = method(instance, rows, *rest)
            self.seconds += time.perf_counter() - start
            self.operations += 2 * len(rows) * self.weights(instance)
            return result

        return metered


def pruning(corpora: Path) -> Iterator[Figure]:
    score = Model.score
    pruned = _read(corpora).wer
    with patch.object(
        Model, "score", lambda model, pixels, *_, **__: score(model, pixels, math.inf)
    ):
        whole = _read(corpora).wer
    points = 100 * (pruned - whole)
    measured = f"{points:+.2f} points ({pruned:.1%} and {whole:.1%})"
    yield Figure("WER, against the unpruned search", measured, "≤ +0.5", points <= 0.5)


def kernels(corpora: Path) -> Iterator[Figure]:
    meters = [
        Meter(Network, "embed", lambda net: sum(layer[:-1].size for layer in net.layers[:-1])),
        Meter(Machine, "scores", lambda svm: svm.support_vectors * svm.solver.vectors.shape[1]),
    ]
    _hand(corpora)
    with ExitStack() as stack:
        for meter in meters:
            stack.enter_context(patch.object(meter.owner, meter.method, meter.wrapped()))
        words = _read(corpora).words
    square = np.random.default_rng(0).random((2, SGEMM_SIDE, SGEMM_SIDE), np.float32)
    with on_cores(1), threadpool_limits(1):
        best = min(seconds(lambda: square[0] @ square[1]) for _ in range(SGEMM_ROUNDS))
    peak = 2 * SGEMM_SIDE**3 / best
    yield Figure("`sgemm` on one core", f"{peak / 1e9:.0f} GFLOP/s")
    for meter in meters:
        share, each = meter.operations / meter.seconds / peak, 1000 * meter.seconds / words
        work = f"`{meter.owner.__name__}.{meter.method}`, as a share of that"
        yield Figure(work, f"{share:.0%} ({each:.2f} ms a word)")


@cache
def _hand(corpora: Path) -> Hand:
    with ten_pages.served(corpora) as (_, client):
        hand = Hand.load(io.BytesIO(client.model()))
    hand.read(ten_pages.test(corpora)[0].load())  # Loads the compiled kernels.
    return hand


def _read(corpora: Path) -> Scores:
    hand, scores = _hand(corpora), Scores()
    with on_cores(1), threadpool_limits(1):
        for word in ten_pages.test(corpora):
            scores.add(word.text, hand.read(word.load()).text)
    return scores
