import pytest

from copista.clients.formats.marks import label_of, retyped, untagged
from copista.clients.formats.model import Line, Tag
from copista.learner.text import GAP, as_written


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("mill uezes ⟦de⟧ mas", "mill uezes _ mas"),
        ("confi⟦⟧\u0363 el", "confi_ el"),
        ("a [...] [illegible] b", "a _ b"),
        ("a Smith[?] [Jones?] b", "a _ b"),
        ("w[i]th ⟨own⟩ hand[,] 17[55] [sic]", "wth hand 17"),
        ("Mr [Smith] came", "Mr _ came"),
        ("[Mr Smith], “[Jones]” an[d the]m", "_, “_” an_m"),
        ("a {the} the (so) b", "a the the (so) b"),
        ("a <del>b</del> c", "a _ c"),
        ("end⟧ middle ⟦start", "_ middle _"),
        ("[", "["),
        ("⟦all⟧ […]", ""),
        ("n\u0303 ⁊ 3 < 4?", "ñ ⁊ 3 < 4?"),
    ],
)
def test_editorial_marks_never_become_letters(text, label):
    assert label_of(as_written(text)) == label.replace("_", GAP)


def test_tags_follow_the_words_that_did_not_change():
    tags = (Tag("supplied", 3, 4), Tag("unclear", 7, 10), Tag("person", 11, 14))
    line = retyped(Line(text="a with old Jon", tags=tags), "and w⟨i⟩th [old?] John")
    assert line.text == "and with old John"
    assert line.tags == (Tag("supplied", 5, 6), Tag("unclear", 9, 12))


def test_a_tag_whose_words_changed_is_written_as_it_was_typed():
    old = Line(text="Jon and her son", tags=(Tag("person", 0, 3), Tag("unclear", 4, 11)))
    line = retyped(old, "Jon [and his?] son")
    assert (untagged(line).text, line.tags) == ("Jon [and his?] son", (Tag("person", 0, 3),))
