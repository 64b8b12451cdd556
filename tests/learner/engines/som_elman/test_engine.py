import io

import numpy as np
import pytest

from copista.clients.demo.scribe import Scribe
from copista.learner.assistance.queue import most_instructive
from copista.learner.assistance.search import search
from copista.learner.errors import Unsupported
from copista.learner.hand import Hand
from copista.learner.settings import Settings
from copista.learner.text import GAP

MONTHS = ["March", "May", "June", "April"]


def write(text, writer):
    return Scribe(writer, slant=0.1 * (writer % 4)).write(text)


def taught(seed=0, writers=6):
    hand = Hand(Settings(engine="som-elman", seed=seed))
    for writer in range(writers):
        for month in MONTHS:
            hand.learn(write(month, writer), month, label=f"{month}{writer}")
    return hand


def reloaded(hand):
    hand.save(file := io.BytesIO())
    return Hand.load(io.BytesIO(file.getvalue()))


@pytest.fixture(scope="module")
def original():
    return taught()


@pytest.fixture
def hand(original):
    return reloaded(original)


def test_it_reads_other_writers(hand):
    for month in MONTHS:
        reading = hand.read(write(month, 50))
        assert (reading.text, reading.confidence > 0.8) == (month, True)
        assert sorted(other.text for other in reading.alternatives) == sorted(MONTHS)
        assert sum(other.confidence for other in reading.alternatives) < 1


def test_a_new_word_counts_at_once_and_can_be_forgotten(hand):
    lesson = hand.learn(write("October", 1), "October")
    assert lesson.before.text in MONTHS
    assert [hand.read(write(w, 50)).text for w in [*MONTHS, "October"]] == [*MONTHS, "October"]
    hand.forget(lesson.label)
    assert {other.text for other in hand.read(write("October", 1)).alternatives} == set(MONTHS)


def test_a_replaced_label_takes_its_word_with_it(hand):
    hand.learn(write("October", 1), "Octopus", label="slip")
    hand.learn(write("October", 1), "October", label="slip")
    assert (hand.classes, hand.read(write("October", 1)).text) == (5, "October")


def test_forgetting_everything_leaves_an_empty_hand():
    hand = taught(writers=1)
    hand.forget(*(f"{month}0" for month in MONTHS))
    assert (hand.classes, reloaded(hand).read(write("May", 0)).text) == (0, "")


def test_a_seed_decides_everything_and_a_loaded_hand_continues_exactly(hand):
    again, image = taught(), write("June", 50)
    assert taught(seed=1).read(image) != again.read(image)
    for writer in range(10, 20):  # Past a refit.
        for each in (hand, again):
            each.learn(write("July", writer), "July")
        assert hand.read(image) == again.read(image)


def test_lexicons_prefixes_and_expected_text_steer_a_read(hand):
    image = write("May", 50)
    hand.set_lexicon("summer", ["June", "July"])
    hand.set_lexicon("winter", ["January"])
    assert hand.read(image, lexicon="summer").text == "May"
    assert hand.read(image, lexicon="summer").confidence < hand.read(image).confidence
    assert hand.read(image, lexicon="summer", closed=True).text == "June"
    assert hand.read(image, lexicon="winter", closed=True).text == ""
    assert hand.read(image, prefix="Mar").text == "March"
    assert hand.read(image, prefix="Sep").text == "Sep"
    assert hand.read(image, expect="May").confidence > 0.8
    assert hand.read(image, expect="June").confidence < 0.1


def test_a_wrong_label_is_the_first_suspect(hand):
    hand.learn(write("April", 30), "May", label="wrong")
    for writer in range(10, 13):
        for month in MONTHS:
            hand.learn(write(month, writer), month)
    assert hand.suspects()[0].label == "wrong"


def test_traces_serve_search_and_the_queue(hand):
    traces = [hand.read(write(word, 50)).trace for word in [*MONTHS, "winter"]]
    for index, month in enumerate(MONTHS):
        hits = {hit.index: hit.confidence for hit in search(month.lower(), traces[:-1])}
        assert hits.pop(index) == pytest.approx(1)
        assert max(hits.values(), default=0) < 0.2
    assert most_instructive(traces, 1) == [len(MONTHS)]


def test_what_it_cannot_learn_changes_nothing(hand):
    image = write("May", 50)
    before = hand.read(image)
    for unit in ("line", "character"):
        with pytest.raises(Unsupported, match=f"som-elman.*word.*{unit}"):
            hand.learn(image, "M", unit)
    hand.learn(image, f"M{GAP}", label="partial")
    hand.learn(np.full((40, 90), 255, np.uint8), "May", label="blank")
    assert "whole words" in hand.set_aside["partial"]
    assert "blank" in hand.set_aside["blank"]
    assert hand.read(image) == before
