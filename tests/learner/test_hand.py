import io
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from copista import Hand
from copista.clients.demo.letter import WORDS
from copista.learner.errors import BadModel
from copista.learner.imaging.decoding import decode

UNSEEN = WORDS[130:190]


def accuracy(hand, images, texts=UNSEEN, **options):
    return np.mean([hand.read(i, **options).text == t for i, t in zip(images, texts, strict=True)])


def test_it_reads_words_that_it_was_never_taught(taught, scribe):
    words = [word for word in WORDS[130:] if word not in WORDS[:100] and word.isalpha()]
    assert accuracy(taught, [scribe.write(word) for word in words], words) > 0.6


def test_it_reads_before_any_label_and_learns_the_first_at_once(draw):
    hand, image = Hand(), draw("dear")
    assert hand.learn(image, "door").before.text == "dear"
    assert hand.read(image).text == "door"


def test_lone_characters_teach_it_to_read_words(scribe):
    hand = Hand()
    for letter in "adenorst" * 9:
        hand.learn(scribe.write(letter), letter, "character")
    assert [hand.read(scribe.write(c), "character").text for c in "adenorst"] == list("adenorst")
    words = ["stone", "road", "near", "trade", "sand", "rose", "dear", "note"]
    hand.set_lexicon("few", words)
    assert accuracy(hand, map(scribe.write, words), words, lexicon="few", closed=True) > 0.7


@pytest.mark.parametrize("sign", ["ñ", "ſ", "⁊", "q̃", "\ue8b3"])
def test_any_grapheme_is_a_class_at_once_and_goes_with_its_labels(taught, scribe, sign):
    classes = taught.classes
    labels = [
        taught.learn(scribe.write(f"{a}#{b}"), unicodedata.normalize("NFD", a + sign + b)).label
        for a, b in [("an", "e"), ("to", "en"), ("he", "a")]
    ]
    words = ["the#an", "on#e", "a#to", "he#en", "in#a", "to#an", "an#on"]
    images = [scribe.write(word) for word in words]
    # The network is sure that the sign is an H, and three labels do not always outweigh that.
    assert sum(sign in taught.read(image).text for image in images) > len(words) / 2
    assert taught.classes == classes + 1
    taught.forget(*labels)
    assert taught.classes == classes
    assert all(
        sign not in other.text for each in images for other in taught.read(each).alternatives
    )


def test_undoing_wrong_labels_brings_accuracy_back(taught, scribe):
    images = [scribe.write(word) for word in UNSEEN]
    before = accuracy(taught, images)
    taught.deferring = True
    wrong = [taught.learn(scribe.write(word), word[::-1]).label for word in UNSEEN[:18]]
    assert accuracy(taught, images) < before - 0.1
    taught.forget(*wrong)
    assert accuracy(taught, images) >= before - 0.04


def test_forgetting_everything_leaves_the_starting_hand(taught, scribe):
    taught.forget(*taught.labels)
    image = scribe.write("harbour")
    assert (taught.classes, taught.support_vectors) == (0, 0)
    assert taught.read(image) == Hand().read(image)


def test_boxes_run_left_to_right_over_the_ink_of_the_image_as_sent(taught, scribe):
    grey = decode(scribe.write("another"))
    padded = np.pad(grey, ((50, 5), (200, 30)), constant_values=int(np.median(grey)))
    boxes = np.array([character.box for character in taught.read(padded).characters])
    rows, columns = np.nonzero(padded < 128)
    assert (np.diff(boxes[:, 0]) > 0).all()
    ink = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)] == pytest.approx(ink, abs=3)


def test_alternatives_are_ranked_and_their_chances_are_a_distribution(taught, scribe):
    for word in UNSEEN:
        result = taught.read(scribe.write(word))
        chances = [other.confidence for other in result.alternatives]
        assert (result.alternatives[0].text, chances[0]) == (result.text, result.confidence)
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) <= 1 + 1e-9
        assert "".join(character.text for character in result.characters) == result.text


def test_a_closed_lexicon_may_hold_characters_that_were_never_taught(taught, scribe):
    taught.set_lexicon("places", ["Zanzibar", "Ærø", "London"])
    assert taught.read(scribe.write("Zanzibar"), lexicon="places", closed=True).text == "Zanzibar"


def test_saving_and_reading_change_no_later_answer(scribe):
    images = [scribe.write(word) for word in WORDS[:20]]
    steady, disturbed = Hand(), Hand()
    for k, (image, word) in enumerate(zip(images, WORDS, strict=False)):
        disturbed.read(images[-k])
        disturbed.save(file := io.BytesIO())
        disturbed = Hand.load(io.BytesIO(file.getvalue()))
        assert steady.learn(image, word) == disturbed.learn(image, word)
        if k % 9 == 8:
            steady.forget(f"#{k - 2}")
            disturbed.forget(f"#{k - 2}")


def test_a_read_during_learning_sees_a_state_between_two_labels(saved_hand, scribe):
    probe, lessons = scribe.write("whether"), [(scribe.write(w), w) for w in UNSEEN[:10]]
    calm, busy = (Hand.load(io.BytesIO(saved_hand)) for _ in range(2))
    states = [calm.read(probe)]
    for lesson in lessons:
        calm.learn(*lesson)
        states.append(calm.read(probe))
    with ThreadPoolExecutor(1) as pool:
        learning = pool.submit(lambda: [busy.learn(*lesson) for lesson in lessons])
        while not learning.done():
            assert busy.read(probe) in states
    assert busy.read(probe) == states[-1]


@pytest.mark.parametrize(
    ("written", "label"),
    [("a", "a whole sentence of many words, and more"), ("circumstances", "I")],
)
def test_a_label_that_cannot_fit_is_set_aside_and_its_ink_not_learned(
    taught, scribe, written, label
):
    probe = scribe.write("whether")
    before = taught.read(probe).characters, taught.support_vectors
    taught.learn(scribe.write(written), label, label="odd")
    assert "far too" in taught.set_aside["odd"]
    assert (taught.read(probe).characters, taught.support_vectors) == before


def test_a_long_dash_fits_its_label_from_the_first_lesson_on():
    dash = np.pad(np.zeros((3, 160), np.uint8), 12, constant_values=255)
    hand = Hand()
    hand.learn(dash, "-")
    assert hand.read(dash).text == "-"


def test_a_blank_image_reads_as_nothing_and_its_label_is_set_aside(taught):
    blank = np.asarray(Image.new("L", (90, 40), 230))
    assert taught.read(blank).text == ""
    taught.learn(blank, "the", label="odd")
    assert "blank" in taught.set_aside["odd"]
    assert taught.suspects(1)[0].label == "odd"


def test_a_damaged_model_is_detected(saved_hand):
    flipped = bytearray(saved_hand)
    flipped[len(flipped) // 2] ^= 1
    for data in (flipped, saved_hand[:-100], b""):
        with pytest.raises(BadModel):
            Hand.load(io.BytesIO(data))


@pytest.mark.parametrize(
    ("typed", "learned"),
    [("the\u200e road", "the road"), ("the [road]", "the \ufffd"), ("\ufeffthe road", "the road")],
)
def test_brackets_and_inkless_characters_are_not_learned_as_ink(scribe, typed, learned):
    image, hands = scribe.write("the road"), (Hand(), Hand())
    for hand, text in zip(hands, (typed, learned), strict=True):
        hand.learn(image, text, "line")
    assert hands[0].classes == hands[1].classes
    assert hands[0].read(image, "line") == hands[1].read(image, "line")


def test_a_label_that_is_all_in_brackets_is_kept_and_set_aside(scribe):
    hand = Hand()
    label = hand.learn(scribe.write("Smith"), "[Smith]").label
    assert "square brackets" in hand.set_aside[label]
