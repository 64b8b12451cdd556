import numpy as np
import pytest

from copista.learner.engines.thesis.roberts import features, gradients


def test_bins_span_the_whole_circle_so_a_strokes_two_sides_differ():
    image = np.zeros((9, 9), np.float32)
    image[:, 4] = 1
    row = gradients(image, 16)[4]
    assert np.argwhere(row).tolist() == [[3, 2], [4, 10]]
    assert row.max() == pytest.approx(np.sqrt(2))


@pytest.mark.parametrize(("blocks", "bins"), [(3, 16), (3, 32), (5, 16), (5, 32)])
def test_a_character_has_the_same_features_alone_and_in_a_word(blocks, bins):
    character = np.pad(np.random.default_rng(0).random((20, 13), np.float32), ((0, 0), (1, 1)))
    word = np.pad(character, ((7, 3), (30, 15)))
    word[:, :10] = 1
    alone = features(character, np.array([[0, 15]]), blocks, bins)
    assert alone.shape == (1, blocks * blocks * bins)
    assert np.linalg.norm(alone) == pytest.approx(1, abs=1e-4)
    assert features(word, np.array([[30, 45]]), blocks, bins) == pytest.approx(alone, abs=1e-4)
