import numpy as np
import pytest

from copista.clients.demo.letter import WORDS
from copista.learner.assistance.query import Query
from copista.learner.assistance.queue import most_instructive
from copista.learner.assistance.search import search
from copista.learner.assistance.trace import ARC, packed, unpacked


@pytest.mark.parametrize("prefix", ["a", "ano", "another", "anø", "another one ", "Z"])
def test_a_completion_starts_with_exactly_what_was_typed(taught, scribe, prefix):
    for unit in ("word", "line"):
        result = taught.read(scribe.write("another"), unit, prefix=prefix)
        assert all(other.text.startswith(prefix) for other in result.alternatives)
        assert result.text == result.alternatives[0].text


def test_the_rest_is_read_from_where_the_typed_text_ends(taught, scribe):
    assert taught.read(scribe.write("#other"), prefix="§").text == "§other"
    assert (
        taught.read(scribe.write("the Wnd of the"), "line", prefix="the §").text == "the §nd of the"
    )


def test_search_finds_a_word_that_was_misread_or_never_taught(taught, scribe):
    words = [*WORDS[130:170], "Har#our,", "stranded"]
    traces = [b"", *(taught.read(scribe.write(word)).trace for word in words)]
    assert search("harbour", traces)[0].index == len(words) - 1
    assert search("STRANDED!", traces)[0].index == len(words)
    assert search("...", traces) == []


def test_a_hit_in_a_line_gives_its_place_and_is_a_whole_word(taught, scribe):
    line = taught.read(scribe.write("the other is on the road"), "line")
    hits = [hit for hit in search("the", [line.trace]) if hit.confidence > 0.5]
    boxes = [line.words[k].box for k in (0, 4)]
    places = sorted((hit.left, hit.right) for hit in hits)
    assert np.array(places) == pytest.approx(np.array(boxes)[:, ::2], abs=12)


def test_confirmed_text_matches_whole_words_in_any_case_and_punctuation():
    assert Query("oclock").is_in("At ten O'Clock.")
    assert Query("miſs the").is_in("Miss, the boat")
    assert not Query("the").is_in("other")
    assert not Query("w*n").is_in("we run")
    assert not Query("*").is_in("any")
    assert all(Query(text).is_in("c[ue]ondios") for text in ("condios", "cueondios"))


def test_a_star_stands_for_any_letters_of_one_word(taught, scribe):
    line = taught.read(scribe.write("he had another horse"), "line")
    for query, word in (("an*r", 2), ("*other", 2), ("hor*", 3), ("ho*rse", 3)):
        (hit,) = [hit for hit in search(query, [line.trace]) if hit.confidence > 0.5]
        assert (hit.left, hit.right) == pytest.approx(line.words[word].box[::2], abs=12)
    assert all(hit.confidence < 0.5 for hit in search("had*horse", [line.trace]))


def test_the_queue_prefers_doubtful_words_and_does_not_repeat_itself(taught, scribe):
    words = ["the", "and", "the", "Q#XZ", "Q#XZ", "Q#XZ", "7K#%", "that"]
    traces = {word: taught.read(scribe.write(word)).trace for word in words}
    chosen = most_instructive([traces[word] for word in words], 2)
    assert {words[k] for k in chosen} == {"Q#XZ", "7K#%"}
    assert most_instructive([b""] * 10, 2) == [0, 5]


def test_a_swapped_label_is_the_most_suspect_until_it_is_forgotten(taught, scribe):
    taught.learn(scribe.write("have"), "with", label="swapped")
    (suspect,) = taught.suspects(1)
    assert (suspect.label, suspect.reading) == ("swapped", "have")
    taught.forget("swapped")
    assert "swapped" not in [each.label for each in taught.suspects(1000)]


def test_a_word_that_is_divided_between_two_lines_is_found_where_it_begins(taught, scribe):
    lines = [taught.read(scribe.write(text), "line") for text in ("on the har-", "bour road")]
    traces = [line.trace for line in lines]
    hit = search("harbour", traces, [False, True])[0]
    assert (hit.index, hit.confidence > 0.5, hit.divided) == (0, True, True)
    assert (hit.left, hit.right) == pytest.approx(lines[0].words[-1].box[::2], abs=15)
    assert all(hit.confidence < 0.3 for hit in search("harbour", traces))


def test_a_trace_keeps_what_can_be_reached_and_how_far_each_path_falls_short():
    a, b, stray = (0, 2, 7, 30, 9, -1, 200), (2, 5, 30, 70_000, 2**31, -2, 1), (1, 5, 9, 0, 4, 0, 0)
    trace = packed(np.array([a, b, (0, 5, 7, 70_000, 8, -4.5, 0), stray], ARC))
    arcs, starts = unpacked([trace, b"", trace])
    assert starts.tolist() == [0, 3, 3, 6]
    assert arcs.tolist() == 2 * [
        (0, 1, 7, 30, 9, 0, 200),
        (1, 2, 30, 70_000, 2**31, 0, 1),
        (0, 2, 7, 70_000, 8, -1.5, 0),
    ]
