import pytest

from copista.learner.network.reader import starting_hand
from pretraining.transcripts import ALPHABET, cleaned


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("1^er  février", "1er fe\u0301vrier"),
        ("ſo «Reguli¬", 'so "Reguli-'),
        ("a ⟦struck⟧ word", None),
        ("si <>", None),
        ("Československo", None),
    ],
)
def test_a_text_is_brought_to_one_convention_or_left_out(given, expected):
    assert cleaned(given) == expected


def test_an_underscore_is_an_editorial_mark_in_tapuscorpus_alone():
    assert cleaned("_Chez _A.", "HTR-United/tapuscorpus") is None
    assert cleaned("Paris _ Lyon", "HTR-United/CREMMA-MSS-19") == "Paris - Lyon"


def test_the_alphabet_is_that_of_the_shipped_reader_which_aligns_and_teaches():
    assert starting_hand().points == ("", *ALPHABET)
