"""The checks that every engine passes."""

import io

import numpy as np
import pytest

from copista import Hand
from copista.clients.demo.scribe import Scribe
from copista.learner.assistance.search import search
from copista.learner.imaging.decoding import decode
from copista.learner.settings import Settings

ENGINES = {
    "default": Settings(),
    "thesis": Settings(preset="thesis"),
    "som-elman": Settings(engine="som-elman"),
}
WORDS = ["land", "horse", "money"]
BLANK = np.full((40, 120), 255, np.uint8)


def saved(hand):
    hand.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module", params=ENGINES)
def model(request):
    scribe, hand = Scribe(1, jitter=0.3), Hand(ENGINES[request.param])
    for word in WORDS * 8:
        hand.learn(scribe.write(word), word)
    return saved(hand)


@pytest.fixture
def engine(model):
    return Hand.load(io.BytesIO(model))


@pytest.fixture(scope="module")
def images():
    scribe = Scribe(2, jitter=0.3)
    return [decode(scribe.write(word)) for word in WORDS]


def test_it_reads_what_it_was_taught_and_search_finds_it(engine, images):
    readings = [engine.read(image, closed=True) for image in images]
    assert [reading.text for reading in readings] == WORDS
    assert search("horse", [reading.trace for reading in readings])[0].index == 1


def test_a_reading_is_well_formed(engine, images):
    reading, (height, width) = engine.read(images[0]), images[0].shape
    chances = [other.confidence for other in reading.alternatives]
    assert (reading.alternatives[0].text, chances[0]) == (reading.text, reading.confidence)
    assert chances == sorted(chances, reverse=True)
    assert 0 < sum(chances) < 1.001
    for x0, y0, x1, y1 in (character.box for character in reading.characters):
        assert 0 <= x0 <= x1 <= width
        assert 0 <= y0 <= y1 <= height


def test_a_blank_image_reads_as_nothing_and_its_label_is_set_aside(engine):
    assert engine.read(BLANK).text == ""
    assert engine.learn(BLANK, "land").label in engine.set_aside


def test_reading_changes_nothing_and_a_loaded_hand_goes_on_alike(engine, images):
    twin = Hand.load(io.BytesIO(saved(engine)))
    engine.read(images[2])
    for hand in (engine, twin):
        hand.learn(images[0], "land")
    assert engine.read(images[1]) == twin.read(images[1])


def test_forgetting_a_label_takes_back_its_classes(engine, images):
    classes = engine.classes
    label = engine.learn(images[0], "lanþ").label
    assert engine.classes > classes
    engine.forget(label)
    assert (engine.classes, label in engine.labels) == (classes, False)
