import numpy as np
import pytest

from copista.learner.engines.default.corrector import DIMENSIONS, Corrector
from copista.learner.network.reader import log_softmax, starting_hand
from copista.learner.settings import Settings

BLANK, SIGN, SEEMING = 0, 5, 9


def near(axis, count, rng):
    vectors = np.eye(DIMENSIONS)[axis] + rng.normal(0, 0.03, (count, DIMENSIONS))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def chance_of_sign(misread):
    """After a label for each of `misread`, on a frame that the network is sure is another class."""
    rng, corrector = np.random.default_rng(0), Corrector.untaught(starting_hand(), Settings())
    for label, is_misread in enumerate(misread):
        vectors = np.vstack([near(0, 2, rng), near(1, 2, rng), near(2, 2, rng)])
        classes = np.repeat([SIGN, SEEMING, BLANK], 2)
        corrector.learn(vectors, classes, (classes == SIGN) & is_misread, label)
    logits = np.zeros((1, len(starting_hand().points)), np.float32)
    logits[0, SEEMING] = 30
    return np.exp(corrector.corrected(near(0, 1, rng), log_softmax(logits), False, ()))[0, SIGN]


@pytest.mark.parametrize("labels", [3, 6])
def test_a_sign_that_is_always_misread_gets_more_say_than_a_letter_that_only_sometimes_is(labels):
    always = chance_of_sign([True] * labels)
    sometimes = chance_of_sign([False] * (labels - 1) + [True])
    assert always / (1 - always) > 1.5 * sometimes / (1 - sometimes)


def test_a_label_counts_at_once_after_a_read_and_not_after_it_is_forgotten():
    rng, corrector = np.random.default_rng(0), Corrector.untaught(starting_hand(), Settings())
    logs = log_softmax(np.zeros((1, len(starting_hand().points)), np.float32))
    frame, classes = near(0, 1, rng), np.array([SEEMING, BLANK])

    def is_corrected():
        return corrector.corrected(frame, logs, False, ()).argmax() == SIGN

    corrector.learn(np.vstack([near(1, 1, rng), near(2, 1, rng)]), classes, classes < 0, 0)
    assert not is_corrected()
    corrector.learn(near(0, 3, rng), np.full(3, SIGN), np.ones(3, bool), 1)
    assert is_corrected()
    corrector.forget([1])
    assert not is_corrected()
