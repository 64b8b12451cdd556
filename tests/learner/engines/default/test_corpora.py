"""Real pages, from the training half of each corpus."""

import os
import string
from functools import cache
from pathlib import Path

import pytest

from benchmarks.daemon import samples
from benchmarks.lines import Page, pages_of, renamed, scored, taught
from copista import Hand
from copista.learner.network.penmanship import style_of
from copista.learner.network.strip import ink_of
from copista.learner.scribes import likeliest
from copista.learner.style import pooled

CORPORA = os.environ.get("COPISTA_CORPORA")
pytestmark = pytest.mark.skipif(not CORPORA, reason="COPISTA_CORPORA is not set")
RENAMED = str.maketrans(string.ascii_lowercase, "αβψδεφγηιξκλμνοπϙρστθωςχυζ")
WASHINGTON = "washington/pages"


def first(corpus):
    return pages_of(Path(CORPORA, corpus, "train"), 2)[:1]


def second(corpus, lines=20):
    page = pages_of(Path(CORPORA, corpus, "train"), 2)[1]
    return [Page(page.lines[-lines:], page.survey)]


@cache
def washington():
    return taught(first(WASHINGTON), 20)


@cache
def words():
    found = samples(Path(CORPORA, "washington/words/train"))
    return [(word.load(), word.text) for word in found if word.path.name.startswith("271-")]


def word_errors(hand, language="en"):
    return sum(hand.read(grey, language=language).text != text for grey, text in words()[100:200])


@pytest.mark.parametrize(
    ("corpus", "language", "most"),
    [(WASHINGTON, "en", 0.05), ("zifar", "es", 0.11), ("photographs", "fr", 0.22)],
)
def test_it_finds_the_language_and_neither_that_nor_five_lines_do_harm(corpus, language, most):
    questions = second(corpus)
    untaught = scored(Hand(), questions).cer
    assert questions[0].survey.language == language
    assert untaught < min(most, scored(Hand(), questions, "none").cer + 0.003)
    assert scored(taught(first(corpus), 5), questions).cer < untaught + 0.005


def test_modern_spanish_counts_for_little_on_a_medieval_page():
    assert second("zifar")[0].survey.fit < 0.45 < second(WASHINGTON)[0].survey.fit


def test_twenty_lines_take_a_fifth_off_the_errors_on_the_next_page():
    questions = second(WASHINGTON, 33)
    assert scored(washington(), questions).cer < 0.8 * scored(Hand(), questions).cer


@pytest.mark.parametrize("corpus", ["zifar", "photographs"])
def test_another_scribes_page_is_read_as_if_untaught(corpus):
    (page,) = second(corpus, 3)
    for image, _ in page.lines:
        untaught = Hand().read(image, "line", page=page.survey)
        assert washington().read(image, "line", page=page.survey) == untaught


def test_another_scribes_lines_with_no_page_read_about_as_well_as_untaught():
    lines = [Page(second("photographs", 12)[0].lines, None)]
    assert scored(washington(), lines).cer < scored(Hand(), lines).cer + 0.01


@pytest.mark.parametrize("corpus", [WASHINGTON, "dialogos", "photographs"])
def test_a_page_in_a_fainter_ink_is_still_its_scribes(corpus):
    reinked = pytest.importorskip("pretraining.styles").reinked
    inks = [ink_of(image) for image, _ in second(corpus, 12)[0].lines]
    for start in range(3):
        style = pooled([style_of(ink) for ink in reinked(inks[start:])])
        assert likeliest(style, [first(corpus)[0].survey.style]) == 0


@pytest.mark.parametrize("paged", [pytest.param(True, marks=pytest.mark.thorough), False])
def test_two_scribes_in_one_hand_read_as_in_hands_of_their_own(paged):
    one, other = (
        Page(page.lines[2:8], page.survey if paged else None)
        for corpus in (WASHINGTON, "zifar")
        for page in first(corpus)
    )
    both = taught([one, other])
    assert len(both.scribes) == 2
    for page, corpus in ((one, WASHINGTON), (other, "zifar")):
        alone = scored(taught([page]), second(corpus, 10)).cer
        assert scored(both, second(corpus, 10)).cer == pytest.approx(alone, abs=0.004)


def test_lines_whose_text_is_the_next_lines_are_set_aside():
    ((lines, survey),) = first("zifar")
    images, texts = zip(*lines[5:10], strict=True)
    hand = taught([Page([*lines[:5], *zip(images, texts[1:], strict=False)], survey)])
    assert set(hand.set_aside) == {"#5", "#6", "#7", "#8"}


@pytest.mark.parametrize("step", [1, -1])
def test_words_whose_text_is_their_neighbours_are_set_aside(step):
    hand = Hand()
    for k in range(10, 50):
        hand.learn(words()[k][0], words()[k + step][1])
    assert len(hand.set_aside) >= 35
    assert word_errors(hand) <= word_errors(Hand()) + 4  # Its first few may have been learned.


def test_a_hand_whose_letters_have_other_names_is_learned():
    hand = taught(renamed(first(WASHINGTON), RENAMED), 14)
    assert not hand.set_aside
    assert scored(hand, renamed(second(WASHINGTON), RENAMED)).cer < 0.4
    long = [image for image, text in words()[:60] if len(text) > 4 and text.islower()]
    assert not any(hand.read(image).text.isascii() for image in long)


def test_lone_characters_teach_it_words():
    hand = Hand()
    hand.hurry()
    for each in samples(Path(CORPORA, "washington/characters"), characters=True)[:500]:
        hand.learn(each.load(), each.text, "character")
    hand.settle()
    assert word_errors(hand, "none") < word_errors(Hand(), "none")


def test_an_initial_that_the_labels_lack_is_not_pushed_out():
    (page,) = first("name-index")
    others = [line for line in page.lines if "N" not in line[1]]
    lacking = [image for image, text in page.lines if text[0] == "N"]
    before, after = (
        sum(hand.read(image, "line", page=page.survey).text[:1] == "N" for image in lacking)
        for hand in (Hand(), taught([Page(others, page.survey)]))
    )
    assert after >= before - 2 > 30  # "Nesme" may turn into the French "Mesme".


def test_crops_that_make_no_words_do_not_harm_the_reading_of_lines():
    ((lines, _),) = first("photographs")
    hand = Hand()
    hand.hurry()
    for image, text in lines[:6]:
        for each in Hand().read(image, "line", expect=text).characters:
            x0, y0, x1, y1 = each.box
            if each.text.strip():
                hand.learn(image[y0:y1, x0:x1], each.text, "character")
    hand.settle()
    questions = second("photographs", 10)
    assert scored(hand, questions).cer < scored(Hand(), questions).cer + 0.01
