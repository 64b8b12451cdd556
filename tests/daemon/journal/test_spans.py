import pytest

from copista.daemon.journal.text.word_edits import Edit, Span, fold, place, spell
from copista.learner.text import GAP


def edit(reading, index, text):
    """A correction of one word of a reading whose characters are 10 pixels wide."""
    words, x = [], 0
    for word in reading.split():
        words.append(Span(word, (x, 0, x + 10 * len(word), 20)))
        x += 10 * len(word) + 10
    return Edit(words, index, text)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([edit("aa bb cc dd", 2, "x")], "_ x _"),
        ([edit("aa bb", 1, "y"), edit("aa bb", 0, "x")], "x y"),
        ([edit("aa bb", 1, "y"), "one two", edit("aa bb", 0, "x")], "x two"),
        (["one two three", edit("xq zzzzz k", 1, "too")], "one too three"),
        (["to be or not", edit("tobe or not", 0, "to see")], "to see or not"),
        (["to be or not", edit("to be ornot", 1, "see")], "to see or not"),
        (["into the wood", edit("in to the wood", 1, "to")], "_ to the wood"),
        (["red a hen", edit("red hen", 0, "fat")], "fat a hen"),
        (["red _ hen", edit("red old wet hen", 1, "big")], "red big _ hen"),
        (["red _ hen", edit("red old hen", 1, "big")], "red big hen"),
        (["⟦four⟧ _", edit("four old cows walk", 3, "go")], "⟦four⟧ _ go"),
        (["four, _", edit("four a hen", 1, "the")], "four, the _"),
        (["fourold _", edit("four old hen", 2, "ox")], "fourold ox"),
        (["red _ hen", edit("red hen", 1, "fox")], "red _ fox"),
        ([edit("aa bb cc", 0, "x"), edit("aa bbbcc", 1, "y z")], "x y z"),
    ],
)
def test_a_words_correction_changes_only_its_own_part_of_the_line(labels, expected):
    labels = [each.replace("_", GAP) if isinstance(each, str) else each for each in labels]
    assert spell(fold(labels)) == expected.replace("_", GAP)


def test_a_right_to_left_line_is_spelt_as_it_is_typed():
    lefts = {"ספר": 300, "Le": 100, "Mans": 200, "שלום": 0}
    words = [Span(text, (x, 0, x + 80, 20)) for text, x in lefts.items()]
    assert spell(fold([Edit(words, 0, "ספרי")])) == "ספרי \ufffd"
    assert spell(fold([" ".join(lefts), Edit(words, 3, "חלום")])) == "ספר Le Mans חלום"


def test_a_mark_before_a_gap_does_not_claim_the_next_word():
    words = edit("four old cows", 0, "").words
    assert [span.text for span in place(f"⟦four⟧ {GAP}", words)] == ["⟦four⟧", GAP, GAP]
