import io

import pytest

from copista import Hand
from copista.clients.demo.letter import WORDS
from copista.clients.demo.scribe import Scribe


@pytest.fixture(scope="session")
def saved_hand():
    scribe, hand = Scribe(1, jitter=0.5), Hand()
    hand.hurry()
    for word in WORDS[:110]:
        hand.learn(scribe.write(word), word)
    hand.settle()
    hand.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def taught(saved_hand):
    """A hand that knows `scribe` from the first 110 words of the letter, free to change."""
    return Hand.load(io.BytesIO(saved_hand))


@pytest.fixture
def scribe():
    return Scribe(2, jitter=0.5)
