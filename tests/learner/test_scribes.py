import numpy as np

from copista.learner.scribes import attribute, likeliest, newcomers
from copista.learner.style import Style

RNG = np.random.default_rng(0)
ONE, OTHER, THIRD = (tuple(mean) for mean in 3 * RNG.normal(size=(3, 48)))


def test_pages_of_one_style_share_a_number_and_know_whether_it_is_taught():
    pages = [mean and Style(mean, 1000) for mean in (ONE, OTHER, None, ONE, THIRD, OTHER)]
    found = attribute(pages, taught=[Style(OTHER, 3000)])
    assert [each.scribe for each in found] == [1, 2, None, 1, 3, 2]
    assert [each.taught for each in found] == [False, True, False, False, False, True]


def test_a_stranger_has_no_scribe_unless_one_is_insisted_on():
    page, known = Style(ONE, 1000), [Style(OTHER, 3000)]
    assert (likeliest(page, known), likeliest(page, known, insist=True)) == (None, 0)


def test_a_run_of_another_scribes_images_is_parted_from_its_first_on():
    own, new = [Style(ONE, 100)] * 20, [Style(OTHER, 100)] * 6
    assert newcomers(own) == []
    assert newcomers(own + new) == list(range(20, 26))
