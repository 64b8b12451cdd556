import io

import msgspec
import numpy as np
import pytest

from copista import Hand
from copista.clients.demo.scribe import Scribe
from copista.learner.errors import Unsupported
from copista.learner.settings import Settings

PRESET = Settings(preset="thesis")
WORDS = ["river", "stone", "north", "horse", "seven", "thin"]


def saved(hand):
    hand.save(file := io.BytesIO())
    return file.getvalue()


def arrays(hand):
    return {name: array.tobytes() for name, array in np.load(io.BytesIO(saved(hand))).items()}


def teach(texts, unit):
    scribe, hand = Scribe(1, jitter=0.5), Hand(PRESET)
    for text in texts:
        hand.learn(scribe.write(text), text, unit)
    return hand


@pytest.fixture(scope="module")
def saved_words():
    return saved(teach(WORDS * 4, "word"))


@pytest.fixture
def hand(saved_words):
    return Hand.load(io.BytesIO(saved_words))


def test_lone_characters_teach_it_to_read_words(scribe):
    hand = teach(sorted(set("".join(WORDS))) * 6, "character")
    hand.set_lexicon("words", WORDS)
    assert hand.read(scribe.write("e"), "character").text == "e"
    assert [hand.read(scribe.write(w), lexicon="words", closed=True).text for w in WORDS] == WORDS


def test_words_are_cut_and_learned(hand, scribe):
    readings = [hand.read(scribe.write(word), closed=True) for word in WORDS]
    assert [reading.text for reading in readings] == WORDS
    lefts = [character.box[0] for character in readings[0].characters]
    assert lefts == sorted(set(lefts))


def test_a_loaded_hand_continues_as_one_that_never_stopped(hand, scribe):
    unbroken = teach(WORDS * 4, "word")
    for text in ["quiz", *WORDS, *WORDS]:
        image = scribe.write(text)
        assert hand.learn(image, text) == unbroken.learn(image, text)
    assert arrays(hand) == arrays(unbroken)


def test_a_forgotten_character_is_never_read_again(hand, scribe):
    image, classes = scribe.write("z"), hand.classes
    label = hand.learn(image, "z", "character").label
    assert "z" in [other.text for other in hand.read(image, "character").alternatives]
    hand.forget(label)
    assert hand.classes == classes
    assert "z" not in [other.text for other in hand.read(image, "character").alternatives]


def test_forgetting_everything_leaves_an_empty_hand(hand, scribe):
    hand.forget(*(f"#{number}" for number in range(4 * len(WORDS))))
    empty = Hand.load(io.BytesIO(saved(hand)))
    assert (empty.classes, empty.support_vectors) == (0, 0)
    assert empty.read(scribe.write("river")).text == ""


def test_a_closed_reading_keeps_to_the_lexicon_when_nothing_fits(hand, scribe):
    hand.set_lexicon("long", ["x" * 40])
    assert hand.read(scribe.write("thin"), lexicon="long", closed=True).text == "x" * 40


def test_what_it_cannot_do_is_refused_with_the_reason(hand, scribe):
    image = scribe.write("river")
    with pytest.raises(Unsupported, match="thesis preset takes a character or word, not a line"):
        hand.read(image, "line")
    with pytest.raises(Unsupported, match="no reject class"):
        hand.read(image, expect="river")
    with pytest.raises(Unsupported, match="prefix"):
        hand.read(image, prefix="r")
    lesson = hand.learn(np.full((20, 20), 255, np.uint8), "a")
    assert "blank" in hand.set_aside[lesson.label]


def test_a_long_flat_stroke_can_be_a_dash_but_not_a_letter(hand):
    stroke, classes = np.full((30, 220), 255, np.uint8), hand.classes
    stroke[14:17, 10:210] = 0
    lesson = hand.learn(stroke, "e")
    assert "too short" in hand.set_aside[lesson.label]
    hand.learn(stroke, "-")
    assert hand.classes == classes + 1


def test_edges_cannot_be_shorter_at_most_than_at_least():
    with pytest.raises(msgspec.ValidationError, match="must not exceed"):
        msgspec.convert({"thesis": {"minf": 9, "maxf": 4}}, Settings)
