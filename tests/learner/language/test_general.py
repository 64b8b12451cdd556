import sys
from collections import Counter

import pytest

from copista import Hand
from copista.clients.demo.scribe import Scribe
from copista.learner.errors import Unsupported
from copista.learner.language.codes import FOLDER, SHIPPED, language_code
from copista.learner.language.general import NO_WORD, folded, load_language, mass, narrowed
from copista.learner.language.likeness import Likeness

SENTENCES = {
    "en": "we have received your letter and shall send the horses tomorrow morning",
    "fr": "nous avons reçu votre lettre et nous vous envoyons les chevaux demain",
    "es": "hemos recibido su carta y le enviaremos los caballos por la tarde",
    "pt": "recebemos a sua carta e havemos de mandar os cavalos em poucos dias",
    "it": "abbiamo ricevuto la vostra lettera e vi manderemo i cavalli domani",
    "de": "wir haben Ihren Brief erhalten und werden die Pferde morgen schicken",
    "nl": "wij hebben uw brief ontvangen en zullen de paarden morgen zenden",
    "la": "litteras tuas accepimus et equos ad te cras mittere volumus",
}


def span(language, prefix):
    first, last = 0, len(language.starts) - 1
    for depth, symbol in enumerate(prefix):
        first, last = narrowed(language, first, last, depth, symbol)
    return first, last


def test_the_shipped_languages_take_under_25_megabytes():
    assert sum((FOLDER / f"{code}.npz").stat().st_size for code in SHIPPED) < 25e6


def test_the_chances_of_all_words_add_up_to_one_after_any_word():
    english = load_language("en")
    for previous in (NO_WORD, span(english, folded("of"))[0], span(english, folded("zeal"))[0]):
        assert mass(english, *span(english, []), previous)[0] == pytest.approx(1, abs=0.03)


def test_a_word_is_likelier_after_one_that_it_often_follows():
    english = load_language("en")
    servant, humble = span(english, folded("servant")), span(english, folded("humble"))[0]
    assert mass(english, *servant, humble)[0] > 100 * mass(english, *servant, NO_WORD)[0]


def test_a_language_leaves_u_and_v_to_the_scribe():
    old, new, other = load_language("es").chances(list(map(folded, ["uuestra", "Vuestra", "xq"])))
    assert old == new > other == 0


@pytest.mark.parametrize("code", SHIPPED)
def test_a_sentence_tells_its_language(code):
    likeness = Likeness.of([SENTENCES[code]])
    assert (likeness.candidates[0], likeness.fit(code) > 0.5) == (code, True)


def test_another_language_and_an_old_spelling_count_for_little():
    polish = Likeness.of(["otrzymaliśmy wasz list i jutro wyślemy konie oraz wszystkie rzeczy"] * 9)
    medieval = Likeness.of(["comencaron el camjno para yr ala çibdat de rroma abuscar"] * 9)
    assert polish.fit(polish.candidates[0]) == 0
    assert medieval.candidates[0] == "es"
    assert 0 < medieval.fit("es") < 0.4


def test_taking_a_text_back_restores_the_likeness_exactly():
    one, other = Likeness.of([SENTENCES["en"]]), Likeness.of([SENTENCES["fr"]])
    assert one.plus(other).plus(other, sign=-1) == one


def test_lone_letters_tell_a_language_unless_there_are_as_many_of_each():
    assert Likeness.of_letters(Counter(SENTENCES["en"] * 20)).candidates[0] == "en"
    assert Likeness.of_letters(dict.fromkeys("abcdefghijlmnopqrstuxyz", 300)) == Likeness()


@pytest.mark.parametrize("code", ["en", "it", "nl"])
def test_a_page_is_surveyed_in_its_language_whatever_the_order_of_its_lines(code):
    words, scribe = SENTENCES[code].split(), Scribe()
    lines = [scribe.write(" ".join(words[k : k + 4])) for k in range(0, len(words), 4)]
    page = Hand.survey(lines)
    assert (page.language_under("auto"), page.language_under("none")) == (code, "none")
    assert Hand.survey(lines[::-1]) == page


def test_names_and_numbers_are_not_bent_into_common_words():
    text = "paid to Thos Hese 110 and 1055"
    assert Hand().read(Scribe(jitter=0.3).write(text), "line", language="en").text == text


def test_the_shipped_languages_need_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    assert [language_code(tag) for tag in ("pt_BR", "Auto", "none")] == ["pt", "auto", "none"]
    with pytest.raises(Unsupported, match="extra `languages`"):
        language_code("pl")
