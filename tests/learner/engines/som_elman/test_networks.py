import numpy as np
import pytest

from copista.learner.engines.som_elman import elman
from copista.learner.engines.som_elman.elman import Elman
from copista.learner.engines.som_elman.membership import MEMBER, RADIUS, memberships
from copista.learner.engines.som_elman.som import SIDE, organised


def test_the_map_covers_its_data_and_keeps_neighbours_alike():
    rng = np.random.default_rng(0)
    points = rng.random((3000, 2), np.float32)
    prototypes = organised(points, rng, lambda: None)
    distances = np.linalg.norm(points[:, None] - prototypes, axis=2)
    assert distances.min(axis=1).mean() < 0.6 / SIDE
    steps = np.linalg.norm(np.diff(prototypes.reshape(SIDE, SIDE, 2), axis=0), axis=2)
    assert steps.mean() < 1.5 / SIDE


def test_memberships_are_a_gaussian_over_the_nearest_neurons():
    rng = np.random.default_rng(0)
    vectors, prototypes = rng.random((9, 3), np.float32), rng.random((40, 3), np.float32)
    squares = ((vectors[:, None] - prototypes) ** 2).sum(axis=2)
    activity = np.exp(-np.sort(squares)[:, :5] / (2 * RADIUS**2))
    members = memberships(vectors, prototypes)
    assert (members["neuron"] == squares.argsort()[:, :5]).all()
    assert members["share"] == pytest.approx(activity / activity.sum(1, keepdims=True), abs=1e-4)


def chances(inputs, context, outputs, sequence):
    state = np.zeros(context.shape[1])
    for step in sequence:
        state = np.tanh(step["share"] @ inputs[step["neuron"]] + np.append(state, 1) @ context)
    odds = np.exp(outputs @ np.append(state, 1))
    return odds / odds.sum()


def test_the_gradient_through_time_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    weights = [rng.normal(0, 0.5, shape) for shape in ((6, 4), (5, 4), (3, 5))]
    sequence = np.empty((5, 2), MEMBER)
    sequence["neuron"], sequence["share"] = rng.integers(6, size=(5, 2)), rng.random((5, 2))
    target = np.eye(3)[1] * (1 - elman.SMOOTHING) + elman.SMOOTHING / 3
    network = Elman(*(layer.astype(np.float32) for layer in weights))
    assert network.probabilities([sequence])[0] == pytest.approx(chances(*weights, sequence), 1e-4)

    stepped = vars(network.trained([sequence], np.array([1]), np.ones(1))).values()
    paces = (elman.INPUT_PACE, elman.CONTEXT_PACE, 1)
    for layer, after, pace in zip(weights, stepped, paces, strict=True):
        for place in np.ndindex(layer.shape):
            losses, before = [], layer[place]
            for layer[place] in (before + 1e-5, before - 1e-5, before):
                losses.append(-target @ np.log(chances(*weights, sequence)))
            slope = (losses[0] - losses[1]) / 2e-5
            assert (before - after[place]) / pace == pytest.approx(slope, abs=1e-5)


def test_the_network_tells_sequences_apart_by_their_order():
    rng = np.random.default_rng(0)
    sequences = [np.array([[(n, 1)] for n in order], MEMBER) for order in ((0, 1, 2), (1, 0, 2))]
    network = Elman.over(np.eye(3, dtype=np.float32), 2, rng)
    network = network.trained(sequences * 100, np.tile([0, 1], 100), np.full(200, 0.02))
    assert network.probabilities(sequences).diagonal().min() > 0.9
