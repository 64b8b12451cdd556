from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import ndimage

from copista.learner.engines.thesis.aligner import gradients
from copista.learner.engines.thesis.aligner.edges import GAP_CLASS, align, edges_of, rejects
from copista.learner.engines.thesis.geometry import HEIGHT
from copista.learner.language.lattice import regrets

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
    cuts, fit = align(EDGES, scores, text)
    assert cuts.tolist() == EDGES[best].tolist()
    assert fit == pytest.approx(scores[best, text].sum())


def test_a_gap_covers_many_edges():
    scores = np.full((len(EDGES), 4), -9, np.float32)
    for edge, c in [((0, 3), 3), ((3, 5), GAP_CLASS), ((5, 8), GAP_CLASS)]:
        scores[INDEX[edge], c] = 0
    cuts, fit = align(EDGES, scores, np.array([3, GAP_CLASS]))
    assert (cuts.tolist(), fit) == ([[0, 3], [3, 8]], 0)


def test_a_text_with_more_characters_than_frames_has_no_alignment():
    scores = np.zeros((len(EDGES), 4), np.float32)
    assert align(EDGES, scores, np.full(FRAMES + 1, 3))[1] == -np.inf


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


def test_direction_sums_add_up_to_the_gradient():
    pixels = np.zeros((HEIGHT, 30), np.uint8)
    pixels[10:40, 5:25] = np.random.default_rng(0).integers(0, 256, (30, 20))
    sums = gradients._integral(pixels)
    margin = (sums.shape[0] - 31) // 2
    blurred = ndimage.gaussian_filter(np.pad(pixels / 255, margin), gradients.BLUR, radius=2)
    for _ in range(2):
        blurred = ndimage.uniform_filter(blurred, 3, mode="constant")
    dy, dx = (2 * d[:30, :20].sum() for d in np.gradient(blurred))
    angles = np.arange(gradients.BINS) * 2 * np.pi / gradients.BINS
    assert sums[20, 30] @ np.cos(angles) == pytest.approx(dx, abs=1e-2)
    assert sums[20, 30] @ np.sin(angles) == pytest.approx(dy, abs=1e-2)


def test_a_shape_has_the_same_features_wherever_it_stands():
    pixels = np.zeros((HEIGHT, 150), np.uint8)
    pixels[15:40, 30:48] = pixels[15:40, 100:118] = 255 * np.tri(25, 18)
    first, second, other = gradients.describe(pixels, np.array([[30, 48], [100, 118], [36, 54]]))
    assert first == pytest.approx(second, abs=0.02)
    assert np.linalg.norm(first - other) > 1
