"""How likely each of some readings is to be wrong, when only some of them have labels.

People mostly label the mistakes. So a reading that they passed over is more likely right than its
confidence says, and the labels are no fair sample. Three things are unknown:

- the chance `a` that a wrong reading gets a label once someone looks at it;
- the chance `b` that a right one does;
- how far off the confidences are: P(right) = sigmoid(logit(confidence) + shift).

Bayes' rule weighs a grid of these by how well each explains which readings have which labels. A
reading that is wrong with chance `q`, and was passed over, is then wrong with chance
q (1 - a) / (q (1 - a) + (1 - q) (1 - b)).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from copista.daemon.journal.text.recent import Case

Doubles = NDArray[np.float64]

CAUGHT = {0.03: 0.06, 0.15: 0.04, 0.35: 0.03, 0.6: 0.02, 0.995: 0.85}
"""The values of `a`, each with its prior. Most senders send every mistake that they see."""
CONFIRMED = {0.001: 0.45, 0.1: 0.1, 0.35: 0.1, 0.7: 0.1, 1.0: 0.25}
"""The same for `b / a`."""
SHIFT = 0.7
"""The standard deviation of the prior of `shift`."""
SHIFTS = np.linspace(-3, 3, 13)
SUREST = 0.999
ALL_SEEN = 0.5
"""The prior that someone has looked at all the readings after the last label. Otherwise they are
as likely to have stopped at any of them. The same goes for those before the first label."""
PICKED, FEWEST_PICKED = 3.0, 10
"""Labels were picked for being mistakes if they show so many standard deviations more of them than
the confidences foretold, and at least so many."""


def chances_wrong(cases: Sequence[Case]) -> Doubles:
    """One for each of the cases, which are in the order in which they were read, or its reverse."""
    chances = np.array([case.edits > 0 for case in cases], float)
    places = [n for n, case in enumerate(cases) if case.was_read]
    if not all(cases[n].checked for n in places):
        chances[places] = _of_readings([cases[n] for n in places])
    return chances


def without_picked(cases: Sequence[Case]) -> Sequence[Case]:
    """Less those that came with their labels, if they are plainly mistakes that someone picked.

    The readings that they were picked from count already. With no readings, they are all there is.
    """
    taught = [case for case in cases if not case.was_read]
    doubts = 1 - np.clip([case.confidence for case in taught], 1 - SUREST, SUREST)
    wrong = sum(case.edits > 0 for case in taught)
    surprising = wrong - doubts.sum() > PICKED * np.sqrt(doubts @ (1 - doubts))
    if surprising and wrong >= max(len(taught) / 2, FEWEST_PICKED):
        return [case for case in cases if case.was_read] or cases
    return cases


def _of_readings(cases: Sequence[Case]) -> Doubles:
    confidence = np.clip([case.confidence for case in cases], 1 - SUREST, SUREST)
    checked = np.array([case.checked for case in cases])
    wrong = np.array([case.edits > 0 for case in cases])
    if not checked.any():
        return np.asarray(1 - confidence)
    # The axes are `a`, `b / a`, `shift` and the readings.
    a = np.reshape(list(CAUGHT), (-1, 1, 1, 1))
    b = a * np.reshape(list(CONFIRMED), (-1, 1, 1))
    q = 1 / (1 + np.exp(SHIFTS[:, None]) * confidence / (1 - confidence))
    passed = q * (1 - a) + (1 - q) * (1 - b)
    first, last = np.flatnonzero(checked)[[0, -1]]
    chance = np.where(checked, np.where(wrong, q * a, (1 - q) * b), passed)
    logs = np.log(chance[..., first : last + 1]).sum(axis=-1) - (SHIFTS / SHIFT) ** 2 / 2
    logs += np.log(np.outer(list(CAUGHT.values()), list(CONFIRMED.values())))[..., None]
    seen = np.ones_like(passed)
    for end in (np.arange(first)[::-1], np.arange(last + 1, len(cases))):
        likelihood, seen[..., end] = _beyond(passed[..., end])
        logs += np.log(likelihood)
    weights = np.exp(logs - logs.max())
    given = seen * q * (1 - a) / passed + (1 - seen) * q
    return np.where(checked, wrong, np.tensordot(weights, given, 3) / weights.sum())


def _beyond(passed: Doubles) -> tuple[Doubles, Doubles]:
    """For readings that lead away from the labels, each with its chance of being passed over.

    Returns the chance that none has a label, and given that, the chance that each was looked at.
    """
    count = passed.shape[-1]
    prior = np.full(count + 1, (1 - ALL_SEEN) / (count + 1))
    prior[-1] += ALL_SEEN
    stops = prior[1:] * passed.cumprod(axis=-1)
    total = prior[0] + stops.sum(axis=-1)
    return total, stops[..., ::-1].cumsum(axis=-1)[..., ::-1] / total[..., None]
