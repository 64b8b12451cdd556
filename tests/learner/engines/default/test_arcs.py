import unicodedata
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest

from copista.learner.engines.default.alphabet import alphabet_of
from copista.learner.engines.default.arcs import graph_of
from copista.learner.network.reader import log_softmax

ALPHABET = alphabet_of(("", " ", "a", "n", "\u0303"))


def chances_by_lattice(logs):
    lattice, nodes = graph_of(logs, ALPHABET, breadth=9)
    reached = [Counter() for _ in nodes]
    reached[0][""] = 1.0
    for (first, last, c, _), score in zip(lattice.arcs, lattice.scores, strict=True):
        for text, chance in reached[first].items():
            reached[last][text + lattice.characters[c]] += chance * np.exp(float(score))
    return reached[-1]


@pytest.mark.parametrize("seed", range(3))
def test_the_paths_of_each_text_add_up_to_its_chance_under_ctc(seed):
    logs = log_softmax(np.random.default_rng(seed).normal(size=(5, 5)).astype(np.float32))
    expected = Counter()
    for path in product(range(5), repeat=5):
        text = "".join(ALPHABET.points[c] for c, _ in groupby(path))
        if text and " \u0303" not in f" {text}" and "\u0303\u0303" not in text:
            expected[unicodedata.normalize("NFC", text)] += np.exp(logs[range(5), path].sum())
    assert chances_by_lattice(logs) == pytest.approx(expected, rel=1e-3)


def test_a_mark_with_no_letter_to_bear_it_is_passed_over():
    logs = log_softmax(np.float32(30) * np.eye(5, dtype=np.float32)[[4, 0, 2, 4]])
    assert chances_by_lattice(logs).most_common(1)[0][0] in ("ã", "aã", "nã", " ã")


def test_a_widened_alphabet_keeps_its_classes_and_spells_clusters():
    wider = ALPHABET.widened(["ǻ", "한", "\ufffd"])
    assert wider.characters[: len(ALPHABET.characters)] == ALPHABET.characters
    for text in ("ǻ", "한"):
        character = 0
        for point in wider.label(text):
            character = wider.following[character, point]
        assert wider.characters[character] == text


@pytest.mark.parametrize("likeliest", [0, 2])
def test_a_long_stretch_of_doubt_has_arcs_in_proportion_to_its_length(likeliest):
    def arcs(frames):
        logits = np.zeros((frames, 5), np.float32)
        logits[:, likeliest] = 5
        return len(graph_of(log_softmax(logits), ALPHABET).lattice.arcs)

    assert 0 < arcs(600) < 2.2 * arcs(300)
