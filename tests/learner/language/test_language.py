import numpy as np
import pytest

from copista.learner.arrays import compiled
from copista.learner.language.counts import END, LETTERS, START, chance, symbol
from copista.learner.language.lattice import Lattice
from copista.learner.language.prior import Expectation, mix
from copista.learner.language.vocabulary import Lexicon, Vocabulary
from copista.learner.text import graphemes

CHANCE = compiled(chance)

CHARACTERS = ("", " ", *"abcdehmnortuCT,.")


def vocabulary_of(*texts):
    vocabulary = Vocabulary()
    for text in texts:
        vocabulary.add(text)
    return vocabulary


def lattice(edges, logs):
    rows, classes = np.indices(logs[:, 1:].shape).reshape(2, -1)
    scores = logs[rows, classes + 1]
    return Lattice(CHARACTERS, np.column_stack([edges[rows], classes + 1]), scores + 0.6, scores)


def best(slots, vocabulary, line=False, **expected):
    """Read ink in which each slot is equally like each of its letters, or a dict of chances."""
    logs = np.full((len(slots), len(CHARACTERS)), -9, np.float32)
    for k, slot in enumerate(slots):
        for letter in slot:
            share = slot[letter] if isinstance(slot, dict) else 1 / len(slot)
            logs[k, CHARACTERS.index(letter)] = np.log(share)
    edges = 6 * np.column_stack((np.arange(len(slots)), np.arange(len(slots)) + 1))
    prior = mix(CHARACTERS, vocabulary, Expectation(**expected))
    return lattice(edges, logs).readings(prior, line)[0].text


@pytest.mark.parametrize("history", ["", "t", "the", "mute"])
def test_the_character_model_sums_to_one(history):
    rows = vocabulary_of("the", "them", "then the cat").counts.rows
    past = np.array(([symbol(c).exact for c in history[::-1]] + [START] * 4)[:4])
    symbols = [END, *(symbol(c).exact for c in "themncau")]
    assert sum(CHANCE(rows, LETTERS, past, s, 1 / 9) for s in symbols) == pytest.approx(1)


def test_taking_a_text_back_leaves_no_trace_in_the_counts():
    kept, undone = vocabulary_of("the cat", "the"), vocabulary_of("the cat", "the mat, too", "the")
    undone.add("the mat, too", sign=-1)
    live = [np.sort(v.counts.rows[v.counts.rows["count"] != 0]) for v in (kept, undone)]
    assert live[0].tolist() == live[1].tolist()
    assert (kept.words, kept.tokens) == (undone.words, undone.tokens)


def test_own_words_settle_doubtful_ink_in_any_case_and_punctuation():
    vocabulary = vocabulary_of("come", "The", "men,", "can")
    assert best(["c", "ao", "m", "ec"], vocabulary) == "come"
    assert best(["C", "ao", "m", "ec", ","], vocabulary) == "Come,"


def test_clear_ink_wins_over_a_known_word():
    assert best([{"c": 0.99}, {"u": 0.99}, "m", "e"], vocabulary_of(*["come"] * 5)) == "cume"


def test_a_lexicon_is_preferred_and_a_closed_one_is_kept_to():
    vocabulary, lexicon = vocabulary_of("the", "Cat"), Lexicon(["moon", "", "moan"])
    assert best(["m", "ou", "ou", "nu"], vocabulary, lexicon=lexicon) == "moon"
    assert best("moot", vocabulary, lexicon=lexicon) == "moot"
    assert best("moot", vocabulary, lexicon=lexicon, closed=True) == "moon"


def test_a_hand_with_no_words_does_not_favour_the_long_words_of_a_closed_lexicon():
    logs = np.full((4, len(CHARACTERS)), -9, np.float32)
    for edge, (letter, log) in enumerate([("n", -0.5), ("m", -0.1), ("n", -2.6), ("e", -0.1)]):
        logs[edge, CHARACTERS.index(letter)] = log
    edges = np.array([[0, 4], [0, 7], [4, 7], [7, 12]])
    prior = mix(CHARACTERS, Vocabulary(), Expectation(Lexicon(["me", "nne"]), closed=True))
    assert lattice(edges, logs).readings(prior, False)[0].text == "me"


def test_the_word_before_settles_a_doubt_on_a_line():
    vocabulary = vocabulary_of(*["a man", "the men"] * 4)
    assert best([*"a m", "ae", "n"], vocabulary, line=True) == "a man"
    assert best([*"the m", "ae", "n"], vocabulary, line=True) == "the men"


def test_a_plain_text_settles_doubtful_ink_but_not_clear_ink():
    own, text = vocabulary_of("the", "Cat"), vocabulary_of("the moon and the moon")
    assert best(["m", "ao", "ao", "nu"], own, text=text) == "moon"
    assert best("mone", own, text=text) == "mone"


def test_a_language_settles_doubtful_ink_but_a_scribes_clear_spelling_wins():
    own = vocabulary_of("the", "Cat")
    assert best(["m", "ou", "nu", "t", "hb", "."], own, language="en")[:-1] in ("month", "mouth")
    assert best("moneth", own, language="en") == "moneth"


@pytest.mark.parametrize(("language", "word"), [("de", "straße"), ("el", "λόγος"), ("hi", "भारत")])
def test_a_language_has_its_words_as_they_are_written(language, word):
    characters = graphemes(word)
    classes = ("", " ", "x", *dict.fromkeys(characters))
    logs = np.full((len(characters), len(classes)), -9, np.float32)
    logs[:, 2] = logs[np.arange(len(logs)), list(map(classes.index, characters))] = -0.7
    rows, columns = np.nonzero(logs > -9)
    arcs, scores = np.column_stack([rows, rows + 1, columns]), logs[rows, columns]
    doubtful = Lattice(classes, arcs, scores + np.float32(0.5) * (columns == 2), scores)
    prior = mix(classes, Vocabulary(), Expectation(language=language), 60)
    assert doubtful.readings(prior, False)[0].text == word
