import random

from copista.clients.workflows.editions import distribute

LINES = [
    "you are to repair to the fort",
    "and there wait for further orders",
    "from the governor of this colony",
]


def texts(edition, readings):
    return [" ".join(share.words) for share in distribute(edition, readings)]


def test_words_fall_on_their_lines_when_a_letter_in_six_is_misread():
    for seed in range(20):
        chance = random.Random(seed)
        readings = ["".join(c if chance.random() > 1 / 6 else "x" for c in line) for line in LINES]
        assert texts(" ".join(LINES), readings) == LINES


def test_a_divided_word_keeps_the_scribes_sign_or_none():
    assert texts("send provisions now", ["send provi=", "sions now"]) == [
        "send provi=",
        "sions now",
    ]
    first, second = distribute("send provisions now", ["send provi", "sions now"])
    assert (first.words, second.words) == (("send", "provi"), ("sions", "now"))
    assert (first.places, second.places) == ((0, 1), (1, 2))


def test_a_hyphen_that_the_edition_has_is_not_doubled():
    assert texts("an aide-major came", ["an aide-", "major came"]) == ["an aide-", "major came"]


def test_a_line_that_the_edition_lacks_gets_no_words():
    assert texts(f"{LINES[0]} {LINES[2]}", LINES) == [LINES[0], "", LINES[2]]


def test_an_editors_heading_falls_on_no_line():
    edition = "Letter the ninth, as it stands in the second volume. " + " ".join(LINES)
    assert texts(edition, LINES) == LINES


def test_nothing_read_or_nothing_typed_gives_empty_shares():
    assert texts("some words", ["", "-"]) == texts("", ["a", "b"]) == ["", ""]
