from dataclasses import replace

import numpy as np
import pytest

from copista.learner.imaging.decoding import decode
from copista.learner.network import ctc, strip, tuning
from copista.learner.network.reader import log_softmax, starting_hand
from copista.learner.network.tuning import FROZEN, Tuner

LABEL = np.array([5, 9, 9, 3])


@pytest.fixture
def pixels(scribe):
    ink = strip.ink_of(decode(scribe.write("wool")))
    return strip.strip_of(ink, strip.measured(ink, 0.4)[0]).pixels


def test_an_untuned_network_comes_back_as_it_was_with_room_for_new_signs(pixels):
    start = starting_hand()
    (features, logs), widened = start.run(pixels), Tuner(start, (*start.points, "ŋ")).network()
    assert widened.run(pixels)[0] == pytest.approx(features)
    assert widened.run(pixels)[1].argmax(axis=1).tolist() == logs.argmax(axis=1).tolist()


def test_a_blend_lies_between_the_starting_weights_and_the_tuned_ones(pixels):
    tuner = Tuner(starting_hand(), starting_hand().points)
    tuner.step(pixels / np.float32(255), LABEL, 0.1)
    start, half, whole = (tuner.network(share).head for share in (0, 0.5, 1))
    assert (start == starting_hand().head).all()
    assert np.abs(whole - start).max() > 0.01
    assert half == pytest.approx((start + whole) / 2, abs=0.002)


def unrounded(network, pixels):
    *_, last = Tuner(network, network.points).forward(pixels / np.float32(255))
    return log_softmax(last.output[0] @ network.head.T + network.biases[-1])


def test_the_network_that_is_tuned_is_the_one_that_reads_but_for_rounding(pixels):
    exact, rounded = unrounded(starting_hand(), pixels), starting_hand().run(pixels).logs
    assert np.abs(np.exp(exact) - np.exp(rounded)).sum(axis=1).mean() < 0.03


def test_the_largest_products_of_the_rounded_network_do_not_saturate():
    """On a processor without 8-bit dot products, they would with weights of a full byte."""
    start = starting_hand()
    weights = (np.full_like(start.weights[0], 0.195), *(0 * each for each in start.weights[1:]))
    weights[1][:, :, 1, 1] = 0.01
    network = replace(start, weights=weights, biases=tuple(0 * each for each in start.biases))
    weights[3][:, 0, 1, 1] = 1
    (strokes,) = network.runner("strokes.onnx", 4)(np.full((1, 1, 32, 64), 255, np.uint8))
    assert strokes[0, 0, 2, 8] == pytest.approx(16 * 0.195 * 48 * 0.01, rel=0.02)


def test_backpropagation_agrees_with_nudging_the_weights(pixels, monkeypatch):
    monkeypatch.setattr(tuning, "SLIGHT", 0.0)
    start = starting_hand()
    slopes = dict(Tuner(start, start.points).slopes(pixels / np.float32(255), LABEL))
    logs = unrounded(start, pixels)
    in_logits = ctc.gradient(logs, ctc.states_of(LABEL))
    assert sorted(slopes) == list(range(FROZEN, len(start.weights)))
    for k, slope in slopes.items():
        size, weight = np.linalg.norm(slope[:, :-1]), start.weights[k]
        direction = slope[:, :-1].reshape(len(weight), *weight.shape[2:], -1) / size
        weights = list(start.weights)
        weights[k] = (
            weight.astype(np.float32) + np.float32(2e-4) * direction.transpose(0, 3, 1, 2).copy()
        )
        nudged = unrounded(replace(start, weights=tuple(weights)), pixels)
        assert (in_logits * (nudged - logs)).sum() / 2e-4 == pytest.approx(size, rel=0.05)


def test_leaving_out_the_slight_slopes_hardly_turns_the_gradient(pixels, monkeypatch):
    tuner, row = Tuner(starting_hand(), starting_hand().points), pixels / np.float32(255)
    quick = dict(tuner.slopes(row, LABEL))
    monkeypatch.setattr(tuning, "SLIGHT", 0.0)
    exact = dict(tuner.slopes(row, LABEL))
    assert (quick[FROZEN] != exact[FROZEN]).any()
    for k, slope in exact.items():
        assert np.vdot(slope, quick[k]) > 0.9 * np.linalg.norm(slope) * np.linalg.norm(quick[k])


def test_the_sparse_product_is_numpys_without_the_small_entries():
    rng = np.random.default_rng(0)
    sparse, dense = (rng.normal(size=shape).astype(np.float32) for shape in ((9, 23), (23, 17)))
    sparse[0], sparse[1] = 0, 2
    expected = (sparse * (np.abs(sparse) > 1)) @ dense
    assert tuning._sparse_product(sparse, 1.0, dense) == pytest.approx(expected, abs=1e-5)
