import numpy as np
import pytest
from scipy import ndimage

from copista.clients.demo.scribe import Scribe
from copista.learner.engines.thesis.geometry import CHARACTER_WIDTH, measure, straighten
from copista.learner.imaging.decoding import decode
from copista.learner.imaging.ink import darkness, find_ink, shrunk


def test_paper_is_the_morphological_closing():
    grey = np.random.default_rng(0).integers(80, 256, (40, 50), np.uint8)
    paper = ndimage.grey_closing(np.pad(grey, 8), 7)[8:-8, 8:-8].astype(float)
    assert darkness(grey, 7) == pytest.approx(255 * (paper - grey) / paper, abs=1.01)


def test_shrinking_takes_means():
    grey = np.random.default_rng(0).integers(256, size=(9, 11), dtype=np.uint8)
    blocks = np.pad(grey, ((0, 0), (0, 1))).reshape(3, 3, 4, 3)
    assert (shrunk(grey, 3) == blocks.sum(axis=(1, 3)) // 9).all()


@pytest.mark.parametrize("level", [0, 120, 255])
@pytest.mark.parametrize("grain", [0, 6])
def test_bare_paper_has_no_ink(level, grain):
    grey = np.random.default_rng(0).normal(level, grain, (60, 200)).clip(0, 255)
    assert find_ink(grey.astype(np.uint8)) is None


def test_a_tight_crop_of_heavy_blurred_strokes_is_not_blank():
    y, x = np.mgrid[:30, :60]
    grey = 130 + 110 * np.sin(x / 1.5 + y / 4)
    assert find_ink(grey.astype(np.uint8)) is not None


def test_a_shadow_is_not_ink():
    grey = decode(Scribe().write("shadow"))
    shaded = (grey * np.linspace(0.45, 1, grey.shape[1])).astype(np.uint8)
    clean, dim = find_ink(grey).pixels, find_ink(shaded).pixels
    assert int(dim.sum()) == pytest.approx(int(clean.sum()), rel=0.1)


def test_the_slant_is_measured_and_taken_out():
    y, x = np.mgrid[:40, :200]
    grey = np.where(((x + 0.6 * y) % 16 < 3) & (abs(x + 0.6 * y - 110) < 70), 0, 255)
    ink = find_ink(np.pad(grey, 9, constant_values=255).astype(np.uint8))
    geometry = measure([ink], [8])
    assert geometry.slant == pytest.approx(0.6)
    strip = straighten(ink, geometry)
    assert strip.pixels.shape[1] == pytest.approx(8 * CHARACTER_WIDTH, abs=6)
    assert (strip.pixels.max(axis=0) < 60).mean() > 0.5
