"""Real pages, from the training half of each corpus."""

import os
import string
from functools import cache
from pathlib import Path

import pytest

from benchmarks.lines import lines_of, scored
from copista import Hand

CORPORA = os.environ.get("COPISTA_CORPORA")
pytestmark = pytest.mark.skipif(not CORPORA, reason="COPISTA_CORPORA is not set")
RENAMED = str.maketrans(string.ascii_lowercase, "αβψδεφγηιξκλμνοπϙρστθωςχυζ")


@cache
def lines(corpus):
    return lines_of(Path(CORPORA, corpus, "train"), 2)


def taught(lessons):
    hand = Hand()
    hand.deferring = True
    for lesson in lessons:
        hand.learn(*lesson, "line")
    hand.settle()
    return hand


@pytest.mark.parametrize(
    ("corpus", "most"), [("washington/pages", 0.2), ("zifar", 0.2), ("dialogos", 0.12)]
)
def test_it_reads_untaught_and_five_lines_do_no_harm(corpus, most):
    lessons, questions = lines(corpus)[:5], lines(corpus)[-30:]
    untaught = scored(Hand(), questions).cer
    assert untaught < most
    assert scored(taught(lessons), questions).cer < untaught + 0.003


def test_a_taught_page_takes_a_third_off_the_errors_on_the_next():
    page, questions = lines("washington/pages")[:31], lines("washington/pages")[31:]
    assert scored(taught(page), questions).cer < min(0.09, 2 / 3 * scored(Hand(), questions).cer)


def test_lines_whose_text_is_the_next_lines_are_set_aside():
    true, (images, texts) = lines("zifar")[:5], zip(*lines("zifar")[5:10], strict=True)
    hand = taught([*true, *zip(images, texts[1:], strict=False)])
    assert set(hand.set_aside) == {"#5", "#6", "#7", "#8"}


def test_a_hand_whose_letters_have_other_names_is_learned():
    renamed = [(image, text.translate(RENAMED)) for image, text in lines("washington/pages")]
    hand = taught(renamed[:14])
    assert not hand.set_aside
    assert scored(hand, renamed[-30:]).cer < 0.4
