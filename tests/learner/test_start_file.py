"""A hand that is given away, and a model that is sent to be read with."""

import io
import zlib

import numpy as np
import pytest

from copista.clients.demo.scribe import Scribe
from copista.learner import start_file
from copista.learner.errors import BadModel, Unsupported
from copista.learner.hand import Hand
from copista.learner.settings import Settings

WORDS = [
    "the",
    "ship",
    "sails",
    "south",
    "with",
    "salt",
    "and",
    "some",
    "casks",
    "of",
    "sweet",
    "wine",
    "for",
    "his",
    "sister",
]
SECRET = "ſhip ſailſ"


def spelt(word):
    return word.replace("s", "ſ")


def saved(hand, **options):
    hand.save(file := io.BytesIO(), **options)
    return io.BytesIO(file.getvalue())


@pytest.fixture(scope="module")
def giver():
    """It is taught to read every s as a long one, which the starting hand does not."""
    hand, scribe = Hand(), Scribe()
    for _ in range(3):
        for start in (0, 5, 10):
            text = " ".join(WORDS[start : start + 5])
            hand.learn(scribe.write(text), spelt(text), "line")
    return hand


@pytest.fixture(scope="module")
def file(giver):
    return giver.export(cer=0.02, licence="CC BY 4.0", credit="An archive")


def test_a_hand_keeps_its_start_through_learning_forgetting_and_saving(file):
    image, hand = Scribe().write("salt"), Hand(start=file)
    assert "ſ" in hand.read(image).text and "ſ" not in Hand().read(image).text
    before = hand.read(image)
    hand.forget(hand.learn(Scribe().write("some salt"), spelt("some salt"), "line").label)
    assert Hand.load(saved(hand)).read(image) == hand.read(image) == before


def test_the_file_is_small_and_has_facts_but_no_word(file):
    facts, _ = start_file.unpack(file)
    assert (facts.labels, facts.cer, facts.licence, facts.credit) == (
        9,
        0.02,
        "CC BY 4.0",
        "An archive",
    )
    assert len(file) < 15_000_000
    assert "ſhip".encode() not in zlib.decompress(file.partition(b"\n")[2])


def test_later_scribes_come_back_as_they_were_packed(file):
    facts, (first,) = start_file.unpack(file)
    network = first.network
    other = first._replace(
        network=type(network)(network.points, tuple(-w for w in network.weights), network.biases)
    )
    _, (_, second) = start_file.unpack(start_file.pack(facts, [first, other]))
    assert np.allclose(second.network.weights[5], -network.weights[5], atol=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:], "damaged"),
        (lambda data: data.replace(b"format 1", b"format 2", 1), "upgrade"),
        (lambda data: data + bytes(15_000_000), "under 15,000,000"),
        (lambda data: b"PK" + data, "not a file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(file, change, cause):
    with pytest.raises(BadModel, match=cause):
        Hand(start=change(file))


def test_an_untuned_hand_has_nothing_to_give():
    with pytest.raises(Unsupported, match="no tuned network"):
        Hand().export()


def test_a_hand_without_its_labels_reads_alike_and_learns_nothing(giver):
    data, image = saved(giver, labels=False), Scribe().write("the ship sails")
    assert SECRET.encode() in saved(giver).getvalue()
    assert SECRET.encode() not in data.getvalue()
    assert not any(sample.packed in data.getvalue() for sample in giver._engine.samples)
    reader = Hand.load(data)
    assert reader.read(image, "line") == giver.read(image, "line")
    with pytest.raises(Unsupported, match="only read"):
        reader.learn(image, "the ship sails", "line")


@pytest.mark.parametrize("settings", [Settings(preset="thesis"), Settings(engine="som-elman")])
def test_the_other_engines_read_alike_without_their_ink(settings):
    hand, scribe = Hand(settings), Scribe()
    for word in ("wine", "salt"):
        hand.learn(scribe.write(word), word)
    data, image = saved(hand, labels=False), scribe.write("salt")
    assert not any(sample.packed in data.getvalue() for sample in hand._engine.samples)
    assert Hand.load(data).read(image) == hand.read(image)
