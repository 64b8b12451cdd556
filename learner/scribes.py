"""Which scribe wrote something, by its style. This loads no numba, so any process may ask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copista.learner.style import Style, log_odds, pooled

AMOUNTS, STRANGERS = (150, 600), (-3.0, 0.5)
"""Writing is a new scribe's if its log odds for each known one are below a bar. That lies at the
first value where either has no more frames than a line, and at the second where both have half a
page. To turn away the true scribe is the worse mistake, and a few words often stray."""
TWINS = 3.0
"""Two scribes whose log odds of being one are above this are joined."""
RUN, PARTING = 500, -0.5
"""A scribe's latest images are another's if so many frames of them have log odds below this."""


def likeliest(style: Style, scribes: Sequence[Style], insist: bool = False) -> int | None:
    """The place of its scribe among `scribes`. Unless told to `insist`, None if it is none."""
    if not scribes:
        return None
    amounts = np.array([scribe.frames for scribe in scribes])
    odds = log_odds(style, scribes)
    plausible = insist | (odds > np.interp(np.minimum(amounts, style.frames), AMOUNTS, STRANGERS))
    best = np.argmax(np.where(plausible, odds + np.log(amounts), -np.inf))
    return int(best) if plausible.any() else None


def twin(scribe: Style, others: Sequence[Style]) -> int | None:
    """The place of one of `others` that is the same scribe."""
    odds = log_odds(scribe, others) if others else np.zeros(0)
    return int(odds.argmax()) if (odds > TWINS).any() else None


def newcomers(styles: Sequence[Style]) -> list[int]:
    """The places of the latest among a scribe's images, if together they show another scribe.

    One word or line seldom shows that, so a new scribe's first few are taken for a known one's.
    """
    reached = np.cumsum([style.frames for style in reversed(styles)])
    run, recent = np.searchsorted(reached, (RUN, 2 * RUN)) + 1
    if recent > len(styles):
        return []
    both = pooled(styles[-run:]), pooled(styles[:-run])
    if log_odds(both[0], both[1:])[0] > PARTING:
        return []
    places = range(len(styles) - recent, len(styles))
    return [k for k in places if log_odds(styles[k], both).argmax() == 0]


class Attribution(NamedTuple):
    scribe: int | None
    """A number from 1, which pages of one style share. None for a page with no writing."""
    taught: bool


def attribute(pages: Sequence[Style | None], taught: Sequence[Style]) -> list[Attribution]:
    """Each page's scribe, given those that have labels. They are numbered as they first appear."""
    strangers: list[Style] = []
    numbers: dict[tuple[bool, int], int] = {}

    def attributed(style: Style | None) -> Attribution:
        if style is None:
            return Attribution(None, False)
        place = likeliest(style, taught)
        is_taught = place is not None
        if place is None:
            place = _joined(strangers, style)
        return Attribution(numbers.setdefault((is_taught, place), len(numbers) + 1), is_taught)

    return list(map(attributed, pages))


def _joined(scribes: list[Style], style: Style) -> int:
    """Add a page to its scribe, or as a new one, and return that scribe's place."""
    place = likeliest(style, scribes)
    if place is None:
        scribes.append(style)
        return len(scribes) - 1
    scribes[place] = pooled([scribes[place], style])
    return place
