import numpy as np
import pytest
from scipy import ndimage

from copista.learner.imaging.extremes import greatest, least


@pytest.mark.parametrize("window", [(1, 1), (2, 2), (1, 7), (20, 1), (5, 6), (41, 3)])
def test_extremes_are_those_that_scipy_finds(window):
    image = np.random.default_rng(0).random((23, 31))
    assert (greatest(image, *window) == ndimage.maximum_filter(image, window)).all()
    assert (least(image, *window) == ndimage.minimum_filter(image, window)).all()
