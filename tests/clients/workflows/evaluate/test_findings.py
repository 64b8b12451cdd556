import pytest

from copista.clients.workflows.evaluate.findings import Findings, calibration_error, surest_accuracy
from copista.learner.results import Transcription, Word


def test_a_line_is_judged_word_by_word_although_one_is_missed():
    words = [Word(t, c, (0, 0, 1, 1), (), (), ()) for t, c in [("fleet", 0.9), ("sals", 0.2)]]
    findings = Findings()
    findings.add("a fleet sails", Transcription("fleet sals", words=tuple(words)), {"a", "fleet"})
    assert (findings.seen, findings.unseen) == ([False, True], [False])
    assert findings.claims == [(0.9, True), (0.2, False)]
    assert findings.confusions == {("a", ""): 1, (" ", ""): 1, ("i", ""): 1}


def test_a_letter_with_its_mark_is_one_confusion():
    findings = Findings()
    findings.add("q̃", Transcription("g", 0.5), set())
    assert findings.summary()["confusions"] == [{"label": "q̃", "read": "g", "count": 1}]


def test_too_much_confidence_in_one_bin_does_not_offset_too_little_in_another():
    assert calibration_error([(0.8, False), (0.2, True)]) == pytest.approx(0.8)


def test_a_tie_in_confidence_does_not_favour_the_right_words():
    assert surest_accuracy([(0.9, True)] * 3 + [(0.5, True), (0.5, False)] * 4, 7 / 11) == 5 / 7
