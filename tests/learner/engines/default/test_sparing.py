import numpy as np
import pytest

from copista.learner.engines.default.sparing import FAVOUR, Capitals, spared


def test_a_lacking_letter_is_spared_unless_it_is_a_usual_misreading():
    found = spared(["una luna"] * 20, ["vna luna"] * 6 + ["una lung"])
    assert found >= {"g", "N"}
    assert not found & {"v", "u"}


def test_a_spared_capital_gains_at_the_cost_of_other_capitals_alone():
    logs = np.log([[0.3, 0.2, 0.49, 0.01]], dtype=np.float32)
    blank, small, taught, lacking = np.exp(
        Capitals.of(["", "n", "M", "N"], {"n", "N"}).evened(logs)
    )[0]
    assert (blank, small, taught + lacking) == pytest.approx((0.3, 0.2, 0.5))
    assert lacking / taught == pytest.approx(np.exp(FAVOUR) / 49, rel=1e-4)
