import numpy as np
import pytest

from copista.learner.svm.coupling import couple
from copista.learner.svm.decisions import exp
from copista.learner.svm.machine import Machine
from copista.learner.svm.platt import Sigmoids


def test_the_polynomial_exponential_matches_numpy():
    x = np.linspace(-60, 60, 999, dtype=np.float32)
    assert [exp(value) for value in x] == pytest.approx(np.exp(x), rel=2e-5)


def test_coupling_recovers_consistent_pairwise_odds():
    p = np.random.default_rng(0).dirichlet(np.ones(5), 7)
    a, b = np.triu_indices(5, 1)
    logits = np.ascontiguousarray(np.log(p[:, a] / p[:, b]).T, np.float32)
    assert couple(logits, 5) == pytest.approx(p, abs=5e-3)


def test_coupling_minimises_its_quadratic_when_pairs_disagree():
    logits = np.random.default_rng(1).normal(0, 2, (6, 1)).astype(np.float32)
    r = np.zeros((4, 4))
    r[np.triu_indices(4, 1)] = 1 / (1 + np.exp(-logits[:, 0]))
    r += np.tril(1 - r.T, -1)
    q = np.diag((r**2).sum(axis=0)) - r * r.T
    exact = np.linalg.solve(q, np.ones(4))
    assert couple(logits, 4)[0] == pytest.approx(exact / exact.sum(), abs=2e-3)


def test_sigmoids_find_the_true_slope_and_offset_and_share_the_slope():
    rng = np.random.default_rng(0)
    f = rng.normal(size=20_000)
    classes = (rng.random(len(f)) > 1 / (1 + np.exp(-2 * f - 0.5))).astype(np.int64)
    decisions = np.full((len(f), 3), np.nan)
    decisions[np.arange(len(f)), 1 - classes] = np.where(classes == 0, f, -f)
    sigmoids = Sigmoids()
    sigmoids.reserve(3)
    sigmoids.observe(classes, decisions)
    assert sigmoids.slope[0, 1] == pytest.approx(2, abs=0.15)
    assert sigmoids.offset[0, 1] == pytest.approx(0.5, abs=0.1)
    assert sigmoids.slope[0, 2] < 3.9


def test_among_few_couples_the_hinted_and_nearest_classes_by_the_closed_form():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 4
    x = (np.eye(4)[y] + rng.normal(0, 0.4, (120, 4))).astype(np.float32)
    machine = Machine(4, 10, 0.5)
    machine.learn(x, y, np.arange(120))
    odds = np.ones((6, 4, 4))
    a, b = np.triu_indices(4, 1)
    odds[:, b, a] = np.exp(machine.logits(x[:6], np.arange(4)).T)
    odds[:, a, b] = 1 / odds[:, b, a]
    expected = 1 / odds.sum(axis=2)
    chances = machine.among_few(x[:6], np.tile([0, 1, 5], (6, 1)), 6)
    assert chances[:, :4] == pytest.approx(expected / expected.sum(1, keepdims=True), abs=1e-3)
    assert not chances[:, 4:].any()
    counted = (machine.solver.owners >= 60) & (machine.solver.classes >= 0)
    nearest, closeness = machine.nearest(x[:6], np.flatnonzero(counted))
    distances = np.square(x[:6, None] - machine.solver.vectors[counted]).sum(axis=2)
    assert closeness == pytest.approx(np.exp(-0.5 * distances.min(axis=1)), abs=1e-4)
    assert (nearest == machine.solver.classes[counted][distances.argmin(axis=1)]).all()
