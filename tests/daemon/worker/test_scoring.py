import random

import pytest

from copista.daemon.journal.outcomes import Score
from copista.daemon.worker.scoring import DriftDetector, score
from copista.learner.text import GAP


def drifts(*stretches):
    """What is reported over 400 words for each (share of wrong characters, correction)."""
    chance, detector = random.Random(1), DriftDetector()
    scores = [
        Score("word", sum(chance.random() < wrong for _ in range(5)), 5, correction)
        for wrong, correction in stretches
        for _ in range(400)
    ]
    return [(n, drift) for n, each in enumerate(scores) if (drift := detector.add(each))]


def test_a_fall_in_accuracy_is_drift():
    (n, drift), *_ = drifts((0.1, False), (0.6, False))
    assert 400 < n < 500
    assert drift.after < drift.before


@pytest.mark.parametrize("later", [(0.4, False), (0.02, False), (0.9, True)])
def test_steady_or_rising_accuracy_and_a_turn_to_corrections_are_not(later):
    assert drifts((0.4, False), later) == []


@pytest.mark.parametrize(
    ("reading", "label", "expected"),
    [
        ("one twa three", "one two three", [(0, 3), (1, 3), (0, 5)]),
        ("", "on it", [(3, 2), (2, 2)]),
        ("one twa three four", "_ two _ four", [(1, 3), (0, 4)]),
        ("one two three", "one t_ three", [(0, 3), (0, 5)]),
    ],
)
def test_a_line_is_scored_by_its_words_outside_gaps(reading, label, expected):
    scores = score("line", reading, label.replace("_", GAP), correction=False)
    assert [(each.edits, each.length) for each in scores] == expected
