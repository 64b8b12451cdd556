import pytest

from copista.clients.formats.amending import amended, marks_in
from copista.clients.formats.model import Line, Tag, Word
from copista.learner.text import GAP


def words(text):
    """A word that begins with `~` is a guess."""
    spelled = text.replace("_", GAP).split()
    return [Word(text=each.lstrip("~"), checked=each[0] != "~") for each in spelled]


@pytest.mark.parametrize(
    ("given", "now", "result"),
    [
        ("qudo le ⟦acaesae⟧ mas muy", "qudo le ~aca ~sa más muy", "qudo le ⟦acaesae⟧ más muy"),
        ("a ⟦b c⟧ [...] d e", "a ~_ e d", "a ⟦b c⟧ [...] e d"),
        ("⟦x⟧ the men the", "~x the the", "⟦x⟧ the the"),
        ("⟦x⟧ the men", "~x men", "⟦x⟧ men"),
        ("confi⟦de⟧ el", "confi_ al", "confi⟦de⟧ al"),
        ("w[i]th ⟨the⟩ horse", "wth horses", "w[i]th ⟨the⟩ horses"),
        ("w[i]th ⟨the⟩ horse", "with the horse", "with the horse"),
        ("Mr [Smith] came", "Mr Smyth came", "Mr Smyth came"),
        ("Mr [Smith], came", "Mr , come", "Mr [Smith], come"),
        ("a ⟦b⟧ c", "a c", "a c"),
        ("some of the men are sent", "~sone ~ofthe man ~aro ~sent ~.", "some of the man are sent"),
    ],
)
def test_corrections_enter_a_persons_text_and_guesses_do_not(given, now, result):
    assert amended(Line(text=given), words(now)).text == result


def test_tags_follow_their_characters():
    tags = (Tag("supplied", 3, 4), Tag("unclear", 7, 10), Tag("person", 11, 14))
    line = amended(Line(text="a with old Jon", tags=tags), words("and wth ~olb John"))
    assert line.text == "and with old John"
    assert line.tags == (Tag("supplied", 5, 6), Tag("unclear", 9, 12))
    assert marks_in(line) == {"w⟨i⟩th": "wth", "[old?]": GAP}
