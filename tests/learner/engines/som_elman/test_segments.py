from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from copista.learner.engines.som_elman.canvas import HEIGHT, WIDEST, canvases
from copista.learner.engines.som_elman.description import described
from copista.learner.engines.som_elman.segmentation import cuts_of
from copista.learner.engines.som_elman.slant import chain_counts, slant_of
from copista.learner.engines.som_elman.threshold import binarised, median_filtered


def test_the_median_filter_agrees_with_scipy():
    marks = np.random.default_rng(0).integers(2, size=(20, 30), dtype=np.uint8)
    assert (median_filtered(marks) == ndimage.median_filter(marks, 3, mode="constant")).all()


def test_specks_go_and_hairlines_stay():
    ink = np.zeros((30, 30), np.uint8)
    ink[:, 10] = 255
    assert binarised(ink).any(axis=1).mean() > 0.9
    ink[:, 10:14] = ink[5, 25] = 255
    assert not binarised(ink)[:, 20:].any()


def test_chain_counts_are_those_of_a_walk_round_the_border():
    triangle = np.tri(5, dtype=np.uint8)
    assert chain_counts(triangle) == (0, 4, 4)
    assert chain_counts(triangle[:, ::-1]) == (4, 4, 0)


@pytest.mark.parametrize("slant", [-0.5, 0, 0.3, 0.9])
def test_the_slant_of_strokes_is_found(slant):
    y, x = np.indices((60, 200))
    place = x + slant * (y - 30)
    marks = (place % 20 < 4) & (abs(place - 100) < 60)
    assert slant_of(marks.astype(np.uint8)) == pytest.approx(slant, abs=0.07)


def test_cuts_fall_on_the_peaks_of_the_lower_contour():
    canvas, x = np.zeros((HEIGHT, 37), np.float32), np.arange(37)
    canvas[10 + 2 * abs((x + 6) % 12 - 6), x] = 1
    assert cuts_of(canvas).tolist() == [0, 12, 24, 37]


def test_a_flat_contour_is_divided_evenly():
    cuts = cuts_of(np.ones((HEIGHT, 100), np.float32))
    assert all(5 <= right - left <= 14 for left, right in pairwise(cuts))


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (900, 1), (3, 3), (200, 200)])
def test_ink_of_any_shape_gives_a_bounded_sequence(shape):
    for canvas in canvases(np.full(shape, 255, np.uint8), 4, np.random.default_rng(0)):
        assert canvas.shape[1] < 2 * WIDEST
        assert np.linalg.norm(described(canvas), axis=1).max() < 1.001
