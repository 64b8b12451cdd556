"""What the network is shown: everything when it is fitted, and a rehearsal for each new label."""

from collections.abc import Callable, Sequence

import numpy as np

from copista.learner.arrays import Doubles, Floats, Ints
from copista.learner.engines.som_elman.copies import COPIES, Copies
from copista.learner.engines.som_elman.elman import Elman

EPOCHS = 6
FEWEST_STEPS = 1_500
RATE = 0.03
"""Where a fit's rate starts. It falls evenly to zero."""
STAGES = 10
"""A fit shows signs of life this many times."""
REPLAYED = 6
"""Old copies that a rehearsal shows for each copy of the new label."""
REHEARSAL_RATE = 0.004
REHEARSALS = 8
"""The most that one label gets. Each is bolder than the last, until the label is read."""


def fitted(
    prototypes: Floats,
    examples: Sequence[Copies],
    words: Ints,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> Elman:
    """A new network that has learned that each of the mapped `examples` shows its word."""
    network = Elman.over(prototypes, int(words.max()) + 1, rng)
    steps = max(EPOCHS * COPIES * len(examples), FEWEST_STEPS)
    for rates in np.array_split(np.linspace(RATE, 0, steps), STAGES):
        network = _shown(network, examples, words, _drawn(words, len(rates), rng), rates, rng)
        tick()
    return network


def rehearsed(
    network: Elman, examples: Sequence[Copies], words: Ints, rng: np.random.Generator
) -> Elman:
    """The network once it has learned the last example, amid others so that it keeps them."""
    for attempt in range(1, REHEARSALS + 1):
        chosen = _drawn(words, (REPLAYED + 1) * COPIES, rng)
        chosen[:: REPLAYED + 1] = len(examples) - 1
        rates = np.linspace(attempt * REHEARSAL_RATE, 0, len(chosen))
        network = _shown(network, examples, words, chosen, rates, rng)
        if network.probabilities(examples[-1].sequences())[:, words[-1]].mean() > 0.5:
            break
    return network


def _drawn(words: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Examples at random. A rare word's come up more often, or it would never be read."""
    weights = np.bincount(words)[words] ** -0.5
    return rng.choice(len(words), count, p=weights / weights.sum())


def _shown(
    network: Elman,
    examples: Sequence[Copies],
    words: Ints,
    chosen: Ints,
    rates: Doubles,
    rng: np.random.Generator,
) -> Elman:
    pairs = zip(chosen.tolist(), rng.integers(COPIES, size=len(chosen)).tolist(), strict=True)
    return network.trained([examples[k].sequence(copy) for k, copy in pairs], words[chosen], rates)
