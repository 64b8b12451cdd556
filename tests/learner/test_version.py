"""A hand that another version saved is refitted, and `VERSION` says when that is needed."""

import gzip
import io
from pathlib import Path

import numpy as np
import pytest

from copista import Hand
from copista.clients.demo.letter import WORDS
from copista.clients.demo.scribe import Scribe
from copista.learner import saved
from copista.learner.errors import BadModel
from copista.learner.version import VERSION

RELEASED = Path(__file__).parent / "released"
FIXED = {
    "version": 4,
    "arrays": 80,
    "texts": ["in at the north and", "I have spoken with a"],
    "figures": [
        0.96,
        0.97,
        0.99,
        0.97,
        0.82,
        0.97,
        0.98,
        0.96,
        0.98,
        0.93,
        0.78,
        -3.07,
        3.12,
        -0.05,
    ],
}


def test_a_change_in_reading_or_learning_raises_the_version():
    """If this fails, raise `VERSION`, and put what is now found in `FIXED`."""
    scribe, hand = Scribe(1, jitter=2), Hand()
    lines = [scribe.write(" ".join(WORDS[k : k + 5])) for k in range(200, 215, 5)]
    page = hand.survey(lines)
    readings = [hand.read(lines[0], "line", page=page)]
    hand.hurry()
    for k in range(0, 110, 5):
        hand.learn(scribe.write(text := " ".join(WORDS[k : k + 5])), text, "line", page=page)
    hand.settle()
    readings.append(hand.read(lines[1], "line", page=page))
    hand.save(file := io.BytesIO())
    figures = [word.confidence for reading in readings for word in reading.words]
    found = {
        "version": VERSION,
        "arrays": len(np.load(io.BytesIO(file.getvalue()))),
        "texts": [reading.text for reading in readings],
        "figures": np.round([*figures, page.fit, *page.style.mean[:3]], 2).tolist(),
    }
    assert found == FIXED | {"figures": pytest.approx(FIXED["figures"], abs=0.03)}


@pytest.mark.parametrize("engine", ["default", "thesis", "som-elman"])
def test_a_hand_of_the_last_release_is_refitted_from_its_labels(engine):
    file = gzip.decompress((RELEASED / f"{engine}.npz.gz").read_bytes())
    hand, scribe = Hand.load(io.BytesIO(file)), Scribe(1, jitter=0.5)
    assert hand.labels == ["ship-0", "horse-1", "ship-2", "horse-4"]
    assert (hand.settings.C, hand.settings.language, hand.settled) == (3.0, "auto", True)
    assert hand.read(scribe.write("ship")).text == "ſhip"
    assert hand.read(scribe.write("horse"), lexicon="mine", closed=True).text == "horse"
    hand.forget("ship-0", "ship-2")
    assert "ſ" not in hand.read(scribe.write("ship")).text
    with pytest.raises(BadModel, match="another version"):
        Hand.load(io.BytesIO(file), refit=False)


def test_a_later_version_refits_what_this_one_saved(saved_hand, scribe, monkeypatch):
    image, before = scribe.write("harbour"), Hand.load(io.BytesIO(saved_hand))
    monkeypatch.setattr(saved, "VERSION", VERSION + 1)
    with np.load(io.BytesIO(saved_hand)) as arrays:
        stable = {name: arrays[name] for name in arrays if not name.startswith("engine.")}
    np.savez(file := io.BytesIO(), **stable)
    assert Hand.load(io.BytesIO(file.getvalue())).read(image) == before.read(image)
