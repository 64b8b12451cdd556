import random

import pytest

from copista.daemon.rolling import Score
from copista.daemon.worker.drift import Detector


def drifts(*stretches):
    """What is reported over 400 words for each (share of wrong characters, correction)."""
    chance, detector = random.Random(1), Detector()
    scores = [
        Score("word", sum(chance.random() < wrong for _ in range(5)), 5, correction)
        for wrong, correction in stretches
        for _ in range(400)
    ]
    return [(n, drift) for n, score in enumerate(scores) if (drift := detector.add(score))]


def test_a_fall_in_accuracy_is_drift():
    (n, drift), *_ = drifts((0.1, False), (0.6, False))
    assert 400 < n < 500
    assert drift.after < drift.before


@pytest.mark.parametrize("later", [(0.4, False), (0.02, False), (0.9, True)])
def test_steady_or_rising_accuracy_and_a_turn_to_corrections_are_not(later):
    assert drifts((0.4, False), later) == []
