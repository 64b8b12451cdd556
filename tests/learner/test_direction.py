import io

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from copista import Hand
from copista.learner.assistance.search import search
from copista.learner.direction import reordered

WORDS = ["שלום", "ספר", "מלך", "בית", "עולם", "דבר", "אדם", "שמים", "לילה", "ארץ", "כתב", "יום"]


def drawn(text):
    """Letter by letter from the right, so that nothing but this test decides the order."""
    file = font_manager.findfont("DejaVu Sans")
    font = ImageFont.truetype(file, 36, layout_engine=ImageFont.Layout.BASIC)
    image = Image.new("L", (int(font.getlength(text)) + 60, 70), 240)
    x = image.width - 15
    for letter in text:
        x -= font.getlength(letter) * (2 if letter == " " else 1)
        ImageDraw.Draw(image).text((x, 12), letter, 20, font)
    return np.asarray(image)


@pytest.fixture(scope="module")
def hebrew():
    hand, rng = Hand(), np.random.default_rng(0)
    hand.deferring = True
    for _ in range(30):
        line = " ".join(rng.choice(WORDS, 3, replace=False))
        hand.learn(drawn(line), line, "line")
    hand.settle()
    return hand


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("plain (text) 12", "plain (text) 12"),
        ("אב 12 גד", "דג 12 בא"),
        ("אב (גד).", ".(דג) בא"),
        ("said אבג to me", "said גבא to me"),
        ("שָלוֹם", "םוֹלשָ"),
        ("سنة ١٢٣ م", "م ١٢٣ ةنس"),
        ("אב\u2067ג", "ג\u2067בא"),
    ],
)
def test_reordering_keeps_accents_and_numbers_whole_and_undoes_itself(typed, seen):
    assert reordered(typed) == seen
    assert reordered(seen) == typed


def test_hebrew_is_learned_and_read_in_the_order_of_typing(hebrew):
    text = "מלך כתב ספר"
    reading = hebrew.read(drawn(text), "line")
    assert reading.text == reading.alternatives[0].text == text
    assert [word.text for word in reading.words] == text.split()
    assert "".join(character.text for character in reading.characters) == text
    lefts = [character.box[0] for word in reading.words for character in word.characters]
    assert lefts == sorted(lefts, reverse=True)
    assert not hebrew.set_aside


def test_expected_text_lexicons_completion_and_search_are_logical_too(hebrew):
    image = drawn("מלך כתב ספר")
    checked = hebrew.read(image, "line", expect="מלך כתב ספר")
    assert (checked.text, checked.confidence > 0.5) == ("מלך כתב ספר", True)
    assert hebrew.read(image, "line", prefix="מלך כ").text == "מלך כתב ספר"
    hebrew.set_lexicon("two", ["ספר", "בית"])
    hebrew.save(file := io.BytesIO())
    loaded = Hand.load(io.BytesIO(file.getvalue()))
    assert loaded.read(drawn("ספר"), lexicon="two", closed=True).text == "ספר"
    hit = search("מלך", [hebrew.read(image, "line").trace])[0]
    assert hit.confidence > 0.5
    assert hit.left > image.shape[1] / 2


@pytest.mark.parametrize("new", ["\U0001fae8", "\U00010d4a", "\U00010ec2", "\U00011f04"])
def test_a_character_newer_than_pythons_tables_keeps_its_place(new):
    assert reordered(f"אב {new} גד") == f"דג {new} בא"
