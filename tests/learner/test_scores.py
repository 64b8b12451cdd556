from copista.learner.scores import Scores


def scored(*pairs):
    scores = Scores()
    for label, reading in pairs:
        scores.add(label, reading)
    return scores


def test_a_word_image_is_at_most_one_error_and_case_counts():
    scores = scored(("Sir", "sir"), ("harbour", "h ar bour"), ("ship", "ship"), ("a", ""))
    assert scores.wer == 3 / 4
    assert scores.cer == (1 + 2 + 0 + 1) / 15


def test_a_line_is_scored_by_word_edit_distance():
    assert scored(("the wind has kept", "wind has left")).wer == 2 / 4


def test_unicode_forms_of_one_letter_are_equal():
    scores = scored(("an\u0303o", "a\u00f1o"))
    assert (scores.wer, scores.cer, scores.characters) == (0, 0, 3)
