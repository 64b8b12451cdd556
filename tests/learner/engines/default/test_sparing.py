import numpy as np
import pytest

from copista.learner.engines.default.sparing import Capitals, spared


def test_a_lacking_letter_is_spared_unless_it_is_a_usual_misreading():
    found = spared(["una luna"] * 20, ["vna luna"] * 6 + ["una lung"])
    assert found >= {"g", "N"}
    assert not found & {"v", "u"}


def evened(text):
    logs = np.log([[0.3, 0.2, 0.49, 0.01]], dtype=np.float32)
    return np.exp(Capitals.of(["", "n", "M", "N"], text).evened(logs))[0]


def test_a_rarer_capital_gains_at_the_cost_of_other_capitals_alone():
    blank, small, taught, lacking = evened("Marie Muller " * 9)
    assert (blank, small, taught + lacking) == pytest.approx((0.3, 0.2, 0.5))
    assert lacking / taught == pytest.approx(19 / 49, rel=1e-4)


def test_no_capital_gains_after_running_text():
    assert evened("Marie walks home along the river in the early morning. " * 20) == pytest.approx(
        [0.3, 0.2, 0.49, 0.01]
    )
