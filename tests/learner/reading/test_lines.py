import io

import numpy as np
import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein

from copista import Hand
from copista.clients.demo.letter import WORDS
from copista.clients.demo.scribe import Scribe
from copista.learner.errors import Misfit
from copista.learner.imaging.decoding import decode
from copista.learner.text import GAP

LINES = [" ".join(WORDS[k : k + 6]) for k in range(0, 300, 6)]
UNSEEN = LINES[42:48]


@pytest.fixture(scope="module")
def by_lines():
    """A hand taught by lines alone, two of them wrongly before it could know."""
    scribe, hand = Scribe(1, jitter=0.5), Hand()
    for k, line in enumerate(LINES[:42]):
        hand.learn(scribe.write(line), LINES[-k] if k in (1, 2) else line, "line")
    return hand


def error_rate(hand, images):
    readings = [hand.read(image, "line").text for image in images]
    return sum(map(Levenshtein.distance, readings, UNSEEN)) / sum(map(len, UNSEEN))


def test_lines_alone_teach_it_lines_and_words(by_lines, scribe):
    assert error_rate(by_lines, map(scribe.write, UNSEEN)) < 0.08
    words = " ".join(UNSEEN).split()
    assert np.mean([by_lines.read(scribe.write(word)).text == word for word in words]) > 0.7


def test_words_alone_teach_it_lines(taught, scribe):
    assert error_rate(taught, map(scribe.write, UNSEEN)) < 0.15


@pytest.mark.parametrize("zoom", [0.6, 2.5])
def test_it_reads_lines_at_another_resolution(by_lines, scribe, zoom):
    images = [Image.fromarray(decode(scribe.write(line))) for line in UNSEEN]
    resized = [i.resize((round(i.width * zoom), round(i.height * zoom))) for i in images]
    assert error_rate(by_lines, map(np.asarray, resized)) < 0.1


def test_a_lines_words_are_whole_and_in_order(by_lines, scribe):
    for line in UNSEEN:
        result = by_lines.read(scribe.write(line), "line")
        assert " ".join(word.text for word in result.words) == result.text
        assert "".join(character.text for character in result.characters) == result.text
        assert all(word.alternatives[0].text == word.text for word in result.words)
        assert (np.diff([word.box[0] for word in result.words]) > 0).all()


@pytest.mark.parametrize("label", [LINES[45], " ".join(LINES[44].split()[:3])])
def test_a_wrong_or_partial_line_is_refused(by_lines, scribe, label):
    with pytest.raises(Misfit, match="does not match"):
        by_lines.learn(scribe.write(LINES[44]), label, "line")


def test_a_gap_stands_for_ink_that_is_not_transcribed(by_lines, scribe):
    by_lines.save(file := io.BytesIO())
    hand = Hand.load(io.BytesIO(file.getvalue()))
    for before, after in [("the", "and"), ("with", "to"), ("a", "her")]:
        hand.learn(scribe.write(f"{before} me#n were not {after}"), f"{GAP} me§n {GAP}", "line")
    assert hand.classes == by_lines.classes + 1
    assert hand.read(scribe.write("to the me#n of"), "line").text == "to the me§n of"


def test_expected_text_is_checked_against_the_ink_word_by_word(by_lines, scribe):
    result = by_lines.read(scribe.write("that is the road home"), "line", expect="that is a road")
    assert result.text == "that is a road"
    assert [word.confidence > 0.5 for word in result.words] == [True, True, False, False]


def test_a_line_that_was_taught_wrongly_from_cold_is_exposed(by_lines):
    scribe = Scribe(1, jitter=0.5)
    images = [scribe.write(line) for line in LINES[:2]]
    checks = [
        by_lines.read(i, "line", expect=t)
        for i, t in zip(images, (LINES[0], LINES[-1]), strict=True)
    ]
    right, wrong = (np.mean([word.confidence for word in check.words]) for check in checks)
    assert wrong < 0.4 < 0.8 < right
