import subprocess
import sys

import msgspec
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import stats

from copista.clients.demo.letter import WORDS
from copista.clients.demo.scribe import Scribe
from copista.learner.imaging.decoding import decode
from copista.learner.network.penmanship import style_of
from copista.learner.network.strip import ink_of
from copista.learner.style import FREEDOM, Style, log_odds, log_ratios, pooled


def written(words):
    scribe = Scribe(1, jitter=0.5)
    return [style_of(ink_of(decode(scribe.write(word)))) for word in words]


def printed(words):
    styles = []
    for word in words:
        image = Image.new("L", (400, 80), 235)
        ImageDraw.Draw(image).text((20, 15), word, 20, ImageFont.load_default(40))
        styles.append(style_of(ink_of(np.asarray(image))))
    return styles


def test_other_words_are_given_to_their_own_scribe():
    taught = [pooled(written(WORDS[:40])), pooled(printed(WORDS[:40]))]
    own, other = log_odds(pooled(written(WORDS[40:80])), taught)
    assert own > 3 > 0 > other
    assert all(log_odds(word, taught).argmax() == 1 for word in printed(WORDS[40:50]))


def test_more_writing_gives_surer_odds():
    taught, styles = [pooled(written(WORDS[:40]))], written(WORDS[40:80])
    assert log_odds(pooled(styles), taught) > max(log_odds(word, taught) for word in styles)


def test_pooling_weighs_by_the_amount_of_writing_in_any_order():
    a, b, c = Style((0.0, 4.0), 1.0), Style((4.0, 0.0), 3.0), Style((1.0, 1.0), 4.0)
    assert pooled([a, b]) == Style((3.0, 1.0), 4.0)
    assert pooled([pooled([a, b]), c]) == pooled([c, b, a])


def test_the_ratio_is_that_of_two_t_distributions():
    one, other = Style((1.0, -2.0), 10.0), Style((0.5, -1.0), 40.0)
    scribe, page, noise = variances = np.array([[3.0, 1.0], [0.3, 0.2], [20.0, 30.0]])
    own, others = scribe + page + noise / 10, scribe + page + noise / 40
    alone = stats.multivariate_t([0, 0], own, FREEDOM)
    given = stats.multivariate_t(scribe / others * other.mean, own - scribe**2 / others, FREEDOM)
    expected = given.logpdf(one.mean) - alone.logpdf(one.mean)
    assert log_ratios(one, [other], variances) == pytest.approx([expected])


def test_even_a_dot_has_a_style_that_can_be_sent_and_compared():
    grey = np.full((20, 20), 235, np.uint8)
    grey[9:11, 9:11] = 20
    style = style_of(ink_of(grey))
    for codec in (msgspec.json, msgspec.msgpack):
        assert codec.decode(codec.encode(style), type=Style) == style
    assert np.isfinite(log_odds(style, [style])).all()
    assert log_odds(style, []).shape == (0,)


def test_comparing_styles_loads_no_compiler_and_no_runtime():
    code = "import sys, copista.learner.style; print({'numba', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
