import numpy as np
import pytest
from scipy import ndimage

from copista.learner.features import gradients
from copista.learner.features.network import Network, Trainer
from copista.learner.imaging.strip import HEIGHT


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


def test_the_network_learns_what_no_line_separates():
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(128, 2))
    x = (bits @ rng.normal(size=(2, gradients.DIMENSIONS))).astype(np.float32)
    y = bits[:, 0] ^ bits[:, 1]
    network = Network.random(2, rng)
    trainer = Trainer(network, rng)
    for _ in range(60):
        trainer.step(x, y, 2e-3)
    assert (network.log_probabilities(network.embed(x)).argmax(axis=1) == y).all()
