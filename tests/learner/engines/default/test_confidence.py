import numpy as np
import pytest

from copista.learner.engines.default.confidence import Calibration

SURE = np.array([1, 5, -0.2, 0.5, 1.5, 0])


def calibrated(rights):
    calibration = Calibration()
    for owner, right in enumerate(rights):
        calibration.observe([(SURE, right)], owner)
    return calibration.confidence(SURE)


def test_words_that_were_sent_for_being_wrong_leave_the_confidence_as_it_was():
    assert calibrated([False] * 60) == pytest.approx(calibrated([]))


def test_a_fair_sample_of_words_moves_it_to_their_accuracy():
    assert calibrated([]) > 0.85
    assert calibrated([True, True, False] * 60) == pytest.approx(2 / 3, abs=0.05)
