import pytest

from copista.learner.language import general
from pretraining import languages, texts

PLAY = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><licence target="{}"/></teiHeader>
<text><sp><speaker>Clerk</speaker><l>The ſhip<note>sic</note> ’s</l> <l>in ,</l></sp></text>
</TEI>"""


def test_a_play_gives_its_speeches_if_its_own_licence_allows():
    listed = "CC0 (only the files whose header says so)"
    free, other = (
        PLAY.format(f"https://creativecommons.org/{kind}").encode()
        for kind in ("publicdomain/zero/1.0/", "licenses/by-nc/4.0/")
    )
    assert [*filter(None, map(texts.cleaned, texts._of_tei(free, listed)))] == ["The ship 's in,"]
    assert texts._of_tei(other, listed) == []


def test_a_gutenberg_text_loses_its_frame():
    file = (
        b"a\n*** START OF THIS PROJECT GUTENBERG EBOOK ***\nb\n***END OF THE PROJECT GUTENBERG\nc"
    )
    assert list(map(texts.cleaned, texts._of_plain(file))) == ["b"]


def test_a_built_model_has_the_words_and_pairs_of_its_text():
    arrays = languages.build(
        [languages.counted(["The ship sails, the ship rots. once"] * 2 + ["x"])]
    )
    language = general._completed(general._words(arrays), arrays)
    chances = language.chances([general.folded(word) for word in ("the", "rots", "x")])
    assert chances == pytest.approx([2 / 7, 1 / 7, 0], rel=0.01)
    _, _, sails, ship, the = range(5)
    assert general.mass(language, the, the + 1, general.NO_WORD)[1] == pytest.approx(0.5)
    assert general.mass(language, ship, ship + 1, the)[0] > 0.8
    assert general.mass(language, the, the + 1, sails)[0] == pytest.approx(2 / 7, rel=0.01)
