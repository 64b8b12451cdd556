"""How far the network disagrees with a label.

The SVM fits every label, right or wrong. The network is held back by dropout and distortion, and a
wrong label has no others to agree with it, so it stays hard for the network to spell.
"""

import numpy as np

from copista.learner.features.gradients import describe
from copista.learner.features.network import Network
from copista.learner.reading.graph import GAP_CLASS, SPACE_CLASS
from copista.learner.text import normalise
from copista.learner.training.specimen import Specimen

Opinion = tuple[float, str]
"""The doubt, from 0 to 1, and what the network reads."""

HALF_DOUBT = 3.0
"""The shortfall, over the root of the label's length, that gives a doubt of one half."""


def opinion_of(specimen: Specimen, characters: tuple[str, ...]) -> Opinion:
    shortfall = max(specimen.shortfall, 0) / np.sqrt(len(specimen.text))
    reading = "".join(characters[c] for c in specimen.rival if c != GAP_CLASS)
    return float(shortfall**2 / (shortfall**2 + HALF_DOUBT**2)), normalise(reading)


def judge_character(specimen: Specimen, network: Network) -> None:
    """Note the shortfall and rival of a lone character, which needs no alignment."""
    features = describe(specimen.pixels, np.array([[0, specimen.pixels.shape[1]]]))
    logs = network.log_probabilities(network.embed(features))[0]
    best, own = SPACE_CLASS + 1 + logs[SPACE_CLASS + 1 :].argmax(), specimen.classes[0]
    specimen.rival = np.array([best])
    specimen.shortfall = float(logs[best] - logs[own]) if own < len(logs) else 0.0
