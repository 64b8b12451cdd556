import numpy as np
import pytest
from skimage.transform import rotate

from copista.clients.demo.scribe import Scribe
from copista.learner.imaging.decoding import decode
from copista.learner.layout import thesis


def test_contrast_is_stretched_from_black_to_white():
    grey = np.tile(np.array([100, 120, 140], np.uint8), (9, 9))
    assert np.unique(thesis.stretch_contrast(grey)).tolist() == [0, 127, 255]


@pytest.mark.parametrize("degrees", [-18, -3.3, 0, 11])
def test_a_skewed_page_is_levelled_and_cut_into_its_lines(leaf, degrees):
    ink = rotate(leaf().column(100, pitch=75).grey < 128, -degrees, resize=True)
    assert thesis.find_skew(ink) == pytest.approx(degrees, abs=0.4)
    assert len(thesis.split_lines(thesis.deskew(ink))) == 10


@pytest.mark.parametrize("degrees", [-40, 0, 25, 55])
def test_slant_is_found_and_removed(degrees):
    scribe = Scribe(font="futural", slant=np.tan(np.radians(degrees)), jitter=0)
    ink = decode(scribe.write("the little hill")) < 128
    assert thesis.find_slant(ink) == pytest.approx(degrees, abs=3)
    upright = thesis.remove_slant(ink, degrees)
    assert thesis.find_slant(upright) == pytest.approx(0, abs=3)
    assert upright.sum() == pytest.approx(ink.sum(), rel=0.01)


def test_each_zone_is_scaled_by_its_own_ratio():
    ink = np.zeros((91, 50))
    ink[40:61], ink[:40, :10], ink[61:, -10:] = 1, 1, 1
    assert thesis.find_zones(ink, 10) == (40, 61)
    rows = thesis.normalise_zones(ink, (40, 61), (0.25, 1, 0.5), 25).sum(axis=1)
    assert rows == pytest.approx([5] * 10 + [25] * 21 + [5] * 15)


def test_a_word_without_ascenders_or_descenders_is_all_body():
    ink = np.ones((10, 4))
    assert thesis.normalise_zones(ink, thesis.find_zones(ink, 8), (0.5, 2, 0.5), 4).shape == (20, 4)


def test_a_line_is_cut_into_its_words():
    ink = decode(Scribe(seed=2).write("four words are here")) < 128
    assert len(thesis.split_words(thesis.remove_slant(ink, thesis.find_slant(ink)), 20)) == 4


def test_blank_paper_has_no_angles_lines_or_words():
    ink = np.zeros((20, 30))
    assert thesis.find_skew(ink) == thesis.find_slant(ink) == 0
    assert thesis.split_lines(ink) == thesis.split_words(ink, 5) == []
