"""What a few of a page's lines tell about the whole, as the starting hand reads them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from copista.learner.arrays import Bytes
from copista.learner.engines.default.alignment import likeliest
from copista.learner.engines.default.arcs import graph_of
from copista.learner.engines.default.decoder import Decoder
from copista.learner.engines.default.model import Model
from copista.learner.engines.default.sizing import usual
from copista.learner.language.codes import AUTO
from copista.learner.language.prior import Expectation
from copista.learner.network.penmanship import style_of
from copista.learner.network.strip import ink_of
from copista.learner.results import Survey
from copista.learner.settings import Settings
from copista.learner.style import pooled

MOST_LINES, ENOUGH_FRAMES = 24, 900
"""Lines are read until either is reached. That many frames hold about sixty words."""
SIZING_FRAMES = 400
"""The first so many show the size of the writing. More show it no better."""


def survey(lines: Sequence[Bytes]) -> Survey:
    """It depends on the lines alone: neither on their order, nor on what any hand has learned."""
    model, page, sized = _untaught(), Survey(), []
    lattices, styles, frames = [], [], 0
    for ink in filter(None, map(ink_of, _sample(lines))):
        look = model.look(ink, "line", page)
        if not page.size:
            sized.append((ink, max(len(likeliest(look.logs)), 1)))
        lattices.append(graph_of(look.logs, model.alphabet).lattice)
        styles.append(style_of(ink))
        frames += len(look.logs)
        if frames >= SIZING_FRAMES and not page.size:
            page = Survey(size=usual(sized))
        if frames >= ENOUGH_FRAMES:
            break
    if not lattices:
        return page
    found = Decoder(model, Expectation(language=AUTO)).choosing(lattices, "line").expectation
    return Survey(found.language, found.fit, frames >= ENOUGH_FRAMES, pooled(styles), page.size)


@cache
def _untaught() -> Model:
    return Model.untaught(Settings())


def _sample(lines: Sequence[Bytes]) -> list[Bytes]:
    """The longer half in a fixed random order, so that no heading decides, and then the others."""
    ranked = sorted(lines, key=lambda grey: (grey.shape[::-1], grey[::8].tobytes()), reverse=True)
    longer = np.random.default_rng(0).permutation(len(ranked) // 2).tolist()
    return [*(ranked[k] for k in longer), *ranked[len(longer) :]][:MOST_LINES]
