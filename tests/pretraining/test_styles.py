import numpy as np
import pytest

pytest.importorskip("torch")

from copista.learner.network.penmanship import Traits
from copista.learner.style import log_ratios, pooled
from pretraining import styles


def test_pages_are_cut_into_lines_and_words_but_not_those_held_out(work, monkeypatch):
    monkeypatch.setattr(styles, "SOURCES", ["tests/pages"])
    groups = {pages[0].row["group"]: pages for pages in styles.groups_of(work / "clones")}
    assert set(groups) == {"letters", "marked"}
    ((lines, words, copies),) = styles.scribe_of(map(styles.inks_of, groups["letters"]))
    assert len(copies) == len(lines) > styles.CUT_LINES
    assert 5 <= len(words) / styles.CUT_LINES <= 8


def test_the_fit_finds_the_traits_in_which_scribes_differ(monkeypatch):
    monkeypatch.setattr(styles, "NUMBERS", 4)
    rng = np.random.default_rng(0)

    def images(mean, frames):
        return [Traits(rng.normal(mean, 5 / np.sqrt(frames)), frames) for _ in range(6)]

    def scribe():
        own = np.append(np.zeros(8), rng.normal(0, 2, 4))
        means = rng.normal(own, 0.5, (3, len(own)))
        pages = [(images(mean, 100), images(mean, 25)) for mean in means]
        return [styles.Page(lines, words, lines) for lines, words in pages]

    measure = styles.fitted([scribe() for _ in range(80)])
    between, page, noise = measure.variances.mean(axis=1)
    assert (between / page, noise / page) == pytest.approx((16, 100), rel=0.3)

    def style(page):
        return pooled([line.style(measure) for line in page.lines])

    one, other = scribe(), scribe()
    ratios = log_ratios(style(one[0]), [style(one[1]), style(other[0])], measure.variances)
    same, different = np.polyval(measure.calibration, ratios)
    assert same > 0 > different
