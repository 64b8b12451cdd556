from itertools import combinations, pairwise

import numpy as np
import pytest

from copista.learner.reading.graph import GAP_CLASS, SPACE_CLASS, align, edges_of, regrets, rejects

FRAMES = 8
EDGES = edges_of(FRAMES)
INDEX = {tuple(edge): k for k, edge in enumerate(EDGES.tolist())}


def paths(length):
    for inner in combinations(range(1, FRAMES), length - 1):
        yield [INDEX[edge] for edge in pairwise((0, *inner, FRAMES))]


def test_alignment_is_the_best_of_all_paths_that_spell_the_text():
    scores = np.random.default_rng(0).normal(size=(len(EDGES), 6)).astype(np.float32)
    text = np.array([5, 3, 3, 4])
    best = max(paths(4), key=lambda path: scores[path, text].sum())
    cuts, classes, fit = align(EDGES, scores, text, -np.inf)
    assert (cuts.tolist(), classes.tolist()) == (EDGES[best].tolist(), text.tolist())
    assert fit == pytest.approx(scores[best, text].sum())


def test_a_gap_covers_many_edges_and_a_margin_is_one_more_space():
    scores = np.full((len(EDGES), 4), -9, np.float32)
    for edge, c in [((0, 1), SPACE_CLASS), ((1, 3), 3), ((3, 5), GAP_CLASS), ((5, 8), GAP_CLASS)]:
        scores[INDEX[edge], c] = 0
    cuts, classes, fit = align(EDGES, scores, np.array([3, GAP_CLASS]), -1.0)
    assert cuts.tolist() == [[0, 1], [1, 3], [3, 8]]
    assert (classes.tolist(), fit) == ([SPACE_CLASS, 3, GAP_CLASS], -1)


def test_a_text_with_more_characters_than_frames_has_no_alignment():
    scores = np.zeros((len(EDGES), 4), np.float32)
    assert align(EDGES, scores, np.full(FRAMES + 1, 3), -1.0)[2] == -np.inf


def test_regret_is_the_loss_of_the_best_path_through_an_edge():
    scores = np.random.default_rng(1).normal(size=len(EDGES)).astype(np.float32)
    through = np.full(len(EDGES), -np.inf)
    for length in range(1, FRAMES + 1):
        for path in paths(length):
            through[path] = np.maximum(through[path], scores[path].sum())
    assert regrets(EDGES, scores) == pytest.approx(through.max() - through, abs=1e-5)


def test_halves_and_pairs_of_characters_are_rejects_but_near_cuts_are_not():
    edges = np.array([[0, 6], [1, 6], [0, 3], [3, 9], [0, 12]])
    assert rejects(edges, np.array([[0, 6], [6, 12]])).tolist() == [2, 3, 4]
