import io

import numpy as np
import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein

from copista import Hand
from copista.clients.demo.letter import WORDS
from copista.clients.demo.scribe import Scribe
from copista.learner.imaging.decoding import decode
from copista.learner.text import GAP

LINES = [" ".join(WORDS[k : k + 6]) for k in range(0, 300, 6)]
UNSEEN = LINES[42:48]


@pytest.fixture(scope="module")
def by_lines():
    """A hand taught by lines alone, two of them wrongly before it could know."""
    scribe, hand = Scribe(1, jitter=0.5), Hand()
    hand.deferring = True
    for k, line in enumerate(LINES[:19]):
        hand.learn(scribe.write(line), LINES[-k - 1] if k < 2 else line, "line")
    hand.settle()
    return hand


@pytest.fixture
def hand(by_lines):
    by_lines.save(file := io.BytesIO())
    copy = Hand.load(io.BytesIO(file.getvalue()))
    copy.deferring = True
    return copy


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


@pytest.mark.parametrize("label", [LINES[45], " ".join(LINES[44].split()[:2])])
def test_a_wrong_or_partial_line_is_set_aside_until_it_is_mended(hand, scribe, label):
    image = scribe.write(LINES[44])
    hand.learn(image, label, "line", label="odd")
    assert repr(label) in hand.set_aside["odd"]
    hand.learn(image, LINES[44], "line", label="odd")
    assert "odd" not in hand.set_aside


def test_a_gap_stands_for_ink_that_is_not_transcribed(by_lines, hand, scribe):
    for before, after in [("the", "and"), ("with", "to"), ("a", "her")]:
        hand.learn(scribe.write(f"{before} me#n were not {after}"), f"{GAP} me§n {GAP}", "line")
    assert hand.classes == by_lines.classes + 1
    assert hand.read(scribe.write("to the me#n of"), "line").text == "to the me§n of"


def test_expected_text_is_checked_against_the_ink_word_by_word(by_lines, scribe):
    text = "that is the wine of the"
    result = by_lines.read(scribe.write("that is the road of the harbour"), "line", expect=text)
    assert result.text == text
    assert [word.text for word in result.words if word.confidence < 0.5] == ["wine", "the"]


def test_lines_that_were_learned_before_the_hand_could_tell_are_unlearned_by_a_refit(by_lines):
    assert set(by_lines.set_aside) == {"#0", "#1"}
    assert {suspect.label for suspect in by_lines.suspects(2)} == {"#0", "#1"}
    check = by_lines.read(Scribe(1, jitter=0.5).write(LINES[0]), "line", expect=LINES[-1])
    assert check.confidence < 0.5


def test_words_between_gaps_that_are_like_no_part_of_the_line_change_none_of_it(hand, scribe):
    image = scribe.write(text := "that is the road of the harbour")
    hand.learn(image, f"{GAP} señor q̃ {GAP}", "line")
    assert hand.read(image, "line").text == text


@pytest.mark.parametrize("text", ["my own words", "pack my box with five dozen jugs"])
def test_a_first_label_that_is_not_its_lines_is_set_aside_and_changes_nothing(scribe, text):
    hand, probe = Hand(), scribe.write("and the road to the harbour")
    label = hand.learn(scribe.write("we came in at the north gate today"), text, "line").label
    assert list(hand.set_aside) == [label]
    assert hand.read(probe, "line").text == Hand().read(probe, "line").text
