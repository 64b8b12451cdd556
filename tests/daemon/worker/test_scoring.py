import pytest

from copista.daemon.worker.scoring import score
from copista.learner.text import GAP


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
    scores = score("line", reading, label.replace("_", GAP))
    assert [(each.edits, each.length) for each in scores] == expected
