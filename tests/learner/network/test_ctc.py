from itertools import groupby, product

import numpy as np
import pytest

from copista.learner.network import ctc
from copista.learner.network.reader import log_softmax

FRAMES, CLASSES = 6, 3
LOGITS = np.random.default_rng(0).normal(size=(FRAMES, CLASSES)).astype(np.float32)


def scores_of_paths(logs, label):
    paths = product(range(CLASSES), repeat=FRAMES)
    spelling = [path for path in paths if [c for c, _ in groupby(path) if c] == label]
    return np.array([logs[range(FRAMES), path].sum() for path in spelling])


@pytest.mark.parametrize("label", [[1], [1, 2], [2, 2, 1]])
def test_alignment_is_the_best_of_the_paths_that_spell_the_label(label):
    states = ctc.states_of(np.array(label))
    path, total = ctc.align(LOGITS, states)
    assert total == pytest.approx(scores_of_paths(LOGITS, label).max(), abs=1e-5)
    assert total == pytest.approx(LOGITS[range(FRAMES), states[path]].sum(), abs=1e-5)


def test_a_doubled_letter_needs_a_blank_between():
    label = np.array([1, 1, 1, 1])
    assert ctc.frames_needed(label) == 7
    assert ctc.align(LOGITS, ctc.states_of(label))[1] == -np.inf


def test_the_gradient_is_that_of_the_sum_over_all_paths():
    def loss(logits):
        return -np.logaddexp.reduce(scores_of_paths(log_softmax(logits), [2, 2, 1]))

    nudges = 1e-5 * np.eye(LOGITS.size).reshape(-1, FRAMES, CLASSES)
    slopes = [(loss(LOGITS + nudge) - loss(LOGITS - nudge)) / 2e-5 for nudge in nudges]
    found = ctc.gradient(log_softmax(LOGITS.copy()), ctc.states_of(np.array([2, 2, 1])))
    assert found.ravel() == pytest.approx(slopes, abs=1e-4)


def test_frames_that_a_gap_takes_in_teach_nothing():
    logs = log_softmax(np.float32(9) * np.eye(CLASSES, dtype=np.float32)[[1, 0, 2, 2, 1, 2]])
    assert np.abs(ctc.gradient(logs, ctc.states_of(np.array([1, ctc.UNREAD])))).max() < 0.01
    assert np.abs(ctc.gradient(logs, ctc.states_of(np.array([1])))).max() > 0.9
