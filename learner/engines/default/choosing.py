"""Which language a reading uses, and how far it counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from copista.learner.language.beam import Prior
from copista.learner.language.codes import AUTO, SHIPPED
from copista.learner.language.lattice import Lattice
from copista.learner.language.likeness import TELLING, Likeness
from copista.learner.language.prior import Expectation

TRIAL_FIT = 0.6
"""How far each language counts in the readings that choose among them."""
MOST_TRIALS, MOST_ARCS = 3, 4_000
"""Lines are tried in so many languages, and any image only as far as so many arcs of it."""
LABELS_WEIGHT = 0.5
"""Of a language's gain on the labels, against the score of its reading."""
DOUBT_WEIGHT, USUAL_DOUBT, MOST_DOUBT = 2.0, 0.17, 0.25
"""Writing that the network doubts has more to gain from a language, and less to lose. So its doubt
beyond the usual, times this weight, is added to the language's gain."""

Priors = Callable[[Expectation], Prior]


def chosen(
    wanted: Expectation, labels: Likeness, lattices: Sequence[Lattice], line: bool, priors: Priors
) -> Expectation:
    """`wanted` with one language, or none, and its fit.

    The page decides if there is one. Otherwise the hand's `labels` do, and while those are few, so
    does the language that reads the `lattices` best.
    """
    code = wanted.language
    if code != AUTO and code not in SHIPPED:
        return wanted
    is_told = labels.characters >= TELLING
    if page := wanted.page:
        if not page.decides(code):
            return wanted
        # Labels show the fit of a hand that the starting one reads too badly to tell.
        taught = is_told and page.fit and page.language in labels.candidates[:1]
        fit = max(page.fit, labels.fit(labels.candidates[0]) if taught else 0)
        return replace(wanted, language=page.language, fit=fit)
    if is_told:
        if code not in (AUTO, usual := labels.candidates[0]):
            return wanted
        return replace(wanted, language=usual, fit=labels.fit(usual))
    return _reading_best(wanted, labels, lattices, line, priors)


class _Trial(NamedTuple):
    """The best readings of some lattices in one language."""

    total: float
    texts: list[str]
    doubt: float
    """How far the ink's score falls short of certainty, in nats a character."""


def _reading_best(
    wanted: Expectation, labels: Likeness, lattices: Sequence[Lattice], line: bool, priors: Priors
) -> Expectation:
    lattices = [lattice.leading(MOST_ARCS) for lattice in lattices]

    def tried(code: str | None) -> _Trial:
        prior = priors(replace(wanted, language=code, fit=TRIAL_FIT, closed=False))
        found = [(each, best) for each in lattices for best in each.readings(prior, line)[:1]]
        ink = sum(float(lattice.scores[best.arcs].sum()) for lattice, best in found)
        doubt = -ink / max(sum(len(best.arcs) for _, best in found), 1)
        return _Trial(sum(best.total for _, best in found), [best.text for _, best in found], doubt)

    plain = tried(None) if line else _Trial(0, [], 0)  # One word rules out no language.
    unaided = Likeness.of(plain.texts)
    codes = [wanted.language] if wanted.language in SHIPPED else labels.plus(unaided).candidates
    trials = {code: tried(code) for code in codes[: MOST_TRIALS if line else None] if code}
    code = max(trials, key=lambda code: trials[code].total + LABELS_WEIGHT * labels.gain(code))
    if not line:
        return replace(wanted, language=code, fit=labels.fit(code))
    # A hard hand in a language that fits reads as few words unaided, and as many more with its
    # help. An old spelling gains little from that help. So the true text is taken to lie as far
    # beyond the trial as the trial lies beyond the unaided reading.
    aided = Likeness.of(trials[code].texts)
    true = labels.plus(aided).plus(aided).plus(unaided, sign=-1)
    allowance = DOUBT_WEIGHT * (min(plain.doubt, MOST_DOUBT) - USUAL_DOUBT)
    return replace(wanted, language=code, fit=true.fit(code, allowance))
