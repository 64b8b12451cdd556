from itertools import combinations, pairwise

import numpy as np
import pytest

from copista.learner.reading.graph import align, edges_of, regrets, rejects

FRAMES = 8
EDGES = edges_of(FRAMES)
INDEX = {tuple(edge): k for k, edge in enumerate(EDGES.tolist())}


def paths(length):
    for inner in combinations(range(1, FRAMES), length - 1):
        yield [INDEX[edge] for edge in pairwise((0, *inner, FRAMES))]


def test_alignment_is_the_best_of_all_paths_that_spell_the_text():
    scores = np.random.default_rng(0).normal(size=(len(EDGES), 3)).astype(np.float32)
    text = np.array([2, 0, 0, 1])
    assert align(EDGES, scores, text).tolist() == max(paths(4), key=lambda p: scores[p, text].sum())


def test_a_text_with_more_characters_than_frames_has_no_alignment():
    scores = np.zeros((len(EDGES), 1), np.float32)
    assert len(align(EDGES, scores, np.zeros(FRAMES + 1, np.int64))) == 0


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
