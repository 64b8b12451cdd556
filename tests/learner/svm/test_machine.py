import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from copista.learner.svm import machine as machine_module
from copista.learner.svm.machine import Machine

GAMMA = 0.4


def blobs(n, classes, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(99).normal(0, 1.5, (classes, 4))
    y = rng.integers(classes, size=n)
    return (centres[y] + noise * rng.normal(size=(n, 4))).astype(np.float32), y


def pair(machine, a, b):
    s = machine.solver
    run = slice(s.start[a, b], s.start[a, b] + s.size[a, b])
    return s.member[run], s.alpha[run], s.gradient[run]


def dual(vectors, alpha):
    return np.abs(alpha).sum() - alpha @ rbf_kernel(vectors, gamma=GAMMA) @ alpha / 2


def check_invariants(machine):
    s, held = machine.solver, np.zeros(len(machine.solver.uses), int)
    for a, b in zip(*np.nonzero(s.size), strict=True):
        members, alpha, gradient = pair(machine, a, b)
        held[members] += 1
        assert len(set(members)) == len(members)
        assert set(s.classes[members]) <= {a, b}
        if a != b:
            y = np.where(s.classes[members] == a, 1, -1)
            assert alpha.sum() == pytest.approx(0, abs=1e-8)
            assert (y * alpha >= 0).all() and (y * alpha <= s.C).all()
            kernel = rbf_kernel(s.vectors[members].astype(float), gamma=GAMMA)
            assert gradient == pytest.approx(y - kernel @ alpha, abs=1e-3)
    assert (held == s.uses).all()


@pytest.mark.parametrize(("C", "seed"), [(0.5, 1), (10, 2), (100, 3)])
def test_repeated_passes_reach_libsvms_dual_objective(C, seed):
    x, y = blobs(150, 3, seed)
    machine = Machine(4, C, GAMMA)
    for _ in range(6):
        machine.learn(x, y, np.arange(len(x)))
        machine.finish()
    for a, b in [(0, 1), (0, 2), (1, 2)]:
        rows = (y == a) | (y == b)
        peer = SVC(C=C, gamma=GAMMA, tol=1e-6).fit(x[rows], y[rows])
        members, alpha, _ = pair(machine, a, b)
        ours = dual(machine.solver.vectors[members].astype(float), alpha)
        assert ours == pytest.approx(dual(peer.support_vectors_, peer.dual_coef_[0]), rel=1e-4)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 7)), max_size=14),
    st.sampled_from([0.1, 10.0]),
    st.sampled_from([None, 30]),
)
def test_invariants_hold_through_any_learning_and_forgetting(actions, C, budget):
    machine = Machine(4, C, GAMMA, budget)
    for step, (forget, owner) in enumerate(actions):
        if forget:
            machine.forget(np.array([owner]))
            assert owner not in machine.solver.owners[machine.solver.uses > 0]
        else:
            x, y = blobs(1 + 5 * owner, 1 + owner % 5, step)
            machine.learn(x.round(), y, np.full(len(y), owner))  # Rounding makes duplicates.
        check_invariants(machine)


def test_a_class_that_comes_late_is_learned():
    x, y = blobs(600, 4, noise=0.4)
    order = np.argsort(y, kind="stable")
    machine = Machine(4, 10, GAMMA)
    machine.learn(x[order], y[order], order)
    test_x, test_y = blobs(300, 4, seed=5, noise=0.4)
    assert (machine.probabilities(test_x).argmax(axis=1) == test_y).mean() > 0.95


def test_forgetting_a_class_removes_it_and_restores_accuracy():
    x, y = blobs(300, 3, noise=0.4)
    machine = Machine(4, 10, GAMMA)
    machine.learn(x, y, np.arange(300))
    machine.learn(x[:60] + 0.01, np.full(60, 3), np.full(60, 1000))
    machine.forget(np.array([1000]))
    assert machine.classes.tolist() == [0, 1, 2]
    assert (machine.probabilities(x).argmax(axis=1) == y).mean() > 0.97


def test_the_budget_bounds_support_vectors_at_little_cost():
    x, y = blobs(3000, 3)
    free, bounded = Machine(4, 1, GAMMA), Machine(4, 1, GAMMA, budget=300)
    test_x, test_y = blobs(1000, 3, seed=1)
    accuracy = []
    for machine in (free, bounded):
        machine.learn(x, y, np.arange(len(x)))
        accuracy.append((machine.probabilities(test_x).argmax(axis=1) == test_y).mean())
    assert bounded.support_vectors <= 300 < free.support_vectors
    assert accuracy[1] > accuracy[0] - 0.03


def test_the_size_of_the_kernel_cache_changes_no_answer(monkeypatch):
    x, y = blobs(400, 4)
    answers = []
    for size in (1, 1 << 24):
        monkeypatch.setattr(machine_module, "CACHE_BYTES", size)
        machine = Machine(4, 10, GAMMA)
        machine.learn(x, y, np.arange(len(x)))
        answers.append(machine.probabilities(x))
    assert (answers[0] == answers[1]).all()


def test_logits_are_the_sigmoid_of_the_kernel_expansion():
    x, y = blobs(100, 2)
    machine = Machine(4, 10, GAMMA)
    machine.learn(x, y, np.arange(len(x)))
    members, alpha, _ = pair(machine, 0, 1)
    f = rbf_kernel(x, machine.solver.vectors[members], gamma=GAMMA) @ alpha
    expected = machine.sigmoids.slope[0, 1] * (f + machine.solver.bias[0, 1])
    expected += machine.sigmoids.offset[0, 1]
    assert machine.logits(x, machine.classes)[0] == pytest.approx(expected, abs=2e-3)
