"""Newer work outranks older, and what was taken back can be brought back."""

import pytest

from copista.learner.text import GAP
from copista.proto.errors import Clash, Refused
from copista.proto.messages import Block, Region, Teach
from copista.proto.replies import Kept

TEXTS = ["noon on", "moon no", "mono on"]


class Page:
    def __init__(self, client, scan, shapes):
        self.client, self.scan, self.shapes = client, scan, shapes
        self.document = client.document(scan, [Block(shapes[:2])]).document

    def teach(self, *texts, shapes=None, seen=None):
        """Teach a file of these lines, and return the work that was kept in their place."""
        blocks = [Block(shapes or self.shapes[: len(texts)])]
        layout = self.client.document(self.scan, blocks, replace=True, merge=True)
        left_out = {each.line for each in layout.kept}
        messages = [
            Teach(text=text, target=id, merge=True, seen=seen, **self.client.head())
            for number, (id, text) in enumerate(zip(layout.given, texts, strict=True))
            if number not in left_out
        ]
        return layout.kept + [k for each in self.client.teach_many(messages) for k in each.kept]

    @property
    def lines(self):
        return [line for block in self.client.layout(self.document).blocks for line in block.lines]

    @property
    def labels(self):
        labels = [line.label for line in self.lines]
        assert self.client.status().hands[self.client.hand].labels == sum(map(bool, labels))
        return labels


@pytest.fixture
def page(client, print_page):
    """Its first two lines are taught, and the third is left to be drawn."""
    made = Page(client, *print_page(*TEXTS))
    made.teach("noon an", TEXTS[1])
    return made


def test_a_file_taught_again_leaves_corrected_drawn_and_removed_lines_alone(client, page):
    first, second = page.lines
    client.correct(first.id, TEXTS[0])
    client.discard(second.id)
    client.draw(page.document, page.shapes[2])
    assert page.teach("noon an", TEXTS[1]) == [Kept("", False, 1), Kept(TEXTS[0], False)]
    assert page.labels == [TEXTS[0], None]


def test_where_file_and_person_both_changed_a_line_the_correction_stays(client, page):
    client.correct(page.lines[0].id, TEXTS[0])
    assert page.teach("noon in", "moon so") == [Kept(TEXTS[0], clash=True)]
    assert page.labels == [TEXTS[0], "moon so"]


def test_a_file_that_was_edited_from_a_correction_replaces_it(client, page):
    client.correct(page.lines[0].id, TEXTS[0])
    assert page.teach("Noon on", TEXTS[1], seen=TEXTS[0]) == []
    assert page.labels == ["Noon on", TEXTS[1]]


def test_a_corrected_line_stays_when_the_file_moves_its_outline(client, page):
    client.correct(page.lines[0].id, TEXTS[0])
    moved = [Region([(x + 3, y) for x, y in each.polygon]) for each in page.shapes[:2]]
    assert page.teach("noon an", "moon so", shapes=moved) == [Kept(TEXTS[0], True, 0)]
    assert page.labels == [TEXTS[0], "moon so"]


def test_a_words_correction_outlasts_its_lines_file(client, page):
    client.correct(client.read_region(page.lines[0].id).words[1].id, "on")
    assert page.teach("noon an", TEXTS[1]) == [Kept(TEXTS[0], clash=False)]


def test_a_late_correction_gets_both_texts_and_the_seq_that_lets_it_through(client, page):
    line = page.lines[0]
    seq = client.correct(line.id, "noon in", author="bo", if_seq=line.changed).seq
    with pytest.raises(Refused) as refusal:
        client.correct(line.id, TEXTS[0], if_seq=line.changed, seen=line.text)
    assert refusal.value.clash == Clash(TEXTS[0], "noon in", True, seq, "bo")
    assert client.correct(line.id, TEXTS[0], if_seq=seq).changed


def test_a_restore_makes_a_correction_late(client, page):
    client.checkpoint("early")
    seq = client.correct(page.lines[0].id, "noon in").seq
    client.restore("early")
    with pytest.raises(Refused, match="now 'noon an'"):
        client.correct(page.lines[0].id, TEXTS[0], if_seq=seq, seen="noon in")


def test_corrections_of_different_words_do_not_clash(client, page):
    line = page.lines[0]
    for word, text in zip(client.read_region(line.id).words, ["Noon", "on"], strict=True):
        client.correct(word.id, text, if_seq=line.changed, seen=word.text)
    assert page.labels[0] == "Noon on"


def test_confirming_a_reading_overwrites_no_correction_made_since(client, page):
    drawn = client.draw(page.document, page.shapes[2]).name
    client.read_region(drawn)
    shown = page.lines[2]
    client.correct(drawn, "Mono on")
    with pytest.raises(Refused, match="now 'Mono on'"):
        client.confirm(shown)


def test_a_read_with_another_lexicon_changes_the_page_only_with_keep(client, page):
    drawn = client.draw(page.document, page.shapes[2]).name
    client.wait()
    usual = client.read_region(drawn).text
    client.lexicon("other", ["loan"])
    client.read_region(drawn, lexicon="other", closed=True)
    assert page.lines[2].text == client.get(drawn).answered == usual
    client.read_region(drawn, lexicon="other", closed=True, keep=True)
    assert page.lines[2].text == "loan loan"


def test_undo_says_whether_anything_changed_and_redo_reverses_it(client, page):
    line = page.lines[0].id
    older, newer = client.correct(line, "noon in").id, client.correct(line, TEXTS[0]).id
    outcomes = [client.undo(id) for id in (older, older, newer)]
    assert [(each.undone, each.changed) for each in outcomes] == [(1, False), (0, False), (1, True)]
    assert [client.redo(id).changed for id in (newer, newer, older)] == [True, False, False]
    client.undo(newer)
    assert page.labels[0] == "noon in"


def test_a_removed_line_comes_back_in_its_place_by_undo_or_restore(client, page):
    correction = client.correct(page.lines[0].id, TEXTS[0]).id
    client.checkpoint("whole")
    removal = client.discard(page.lines[0].id).id
    assert not client.undo(correction).changed
    assert page.labels == [TEXTS[1]]
    assert client.undo(removal).changed
    assert page.labels == ["noon an", TEXTS[1]]

    last = [client.discard(line.id).id for line in page.lines][-1]
    previous = client.restore("whole").previous
    assert page.labels == TEXTS[:2]
    client.restore(previous)
    assert page.labels == []
    client.undo(last)
    assert page.labels == [TEXTS[1]]


def test_no_label_comes_into_force_on_a_removed_line(client, page):
    drawn = client.draw(page.document, page.shapes[2]).name
    client.undo(label := client.correct(drawn, f"mono {GAP}").id)
    removal = client.discard(drawn).id
    assert not client.redo(label).changed
    client.undo(removal)
    assert page.labels[2] == f"mono {GAP}"


@pytest.fixture
def bare(client, print_page):
    """A line that has been read, and has no label."""
    scan, shapes = print_page("to  me  to")
    document = client.document(scan, [Block(shapes)]).document
    return lambda: client.layout(document, current=True).blocks[0].lines[0]


def is_late(client, target, text, before, **more):
    try:
        client.correct(target.id, text, if_seq=before.changed, seen=target.text, **more)
    except Refused as refusal:
        return bool(refusal.clash)
    return False


def test_an_edit_of_a_line_is_late_where_it_changes_a_word_that_was_given_since(client, bare):
    client.correct(bare().id, "to- me to")
    before = bare()
    client.correct(before.words[0].id, "to")
    assert is_late(client, before, "to- we to", before)
    assert not is_late(client, before, "to we to", before)


def test_a_word_that_another_confirmed_as_read_is_not_replaced_unseen(client, bare):
    before = bare()
    first, second, third = before.words
    client.confirm(second)
    assert is_late(client, before, f"{first.text} we {third.text}", before)
    assert is_late(client, second, "we", before, known=[])
    assert not is_late(client, first, "to", before, known=[], id="own")
    now = bare()
    assert is_late(client, now, f"so {second.text} to", before, known=[])
    assert not is_late(client, now, f"so {second.text} to", before, known=["own"])


def test_a_run_of_words_is_corrected_as_one(client, bare):
    first, second, third = bare().words
    client.correct(first.id, "to")
    client.correct(second.id, "Mato", through=third.id)
    assert (bare().text, bare().confirmed) == ("to Mato", True)


def test_a_typed_word_with_no_ink_is_a_word_that_can_be_corrected(client, bare):
    client.correct(bare().id, "to ⟨the⟩ me to")
    assert [word.text for word in bare().words] == ["to", "⟨the⟩", "me", "to"]
    client.correct(bare().words[1].id, "⟨a⟩")
    client.correct(bare().words[0].id, "so")
    assert bare().text == bare().label == "so ⟨a⟩ me to"
