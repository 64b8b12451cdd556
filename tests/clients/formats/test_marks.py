import pytest

from copista.clients.formats.marks import fates, label_of
from copista.learner.text import GAP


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
        ("⟦all⟧ […]", ""),
        ("n\u0303 ⁊ 3 < 4?", "ñ ⁊ 3 < 4?"),
    ],
)
def test_editorial_marks_never_become_letters(text, label):
    assert label_of(fates(text)) == label.replace("_", GAP)
