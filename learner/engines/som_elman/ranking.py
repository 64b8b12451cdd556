"""From the network's probabilities to a transcription."""

from collections.abc import Mapping, Sequence

import numpy as np

from copista.learner.assistance.trace import ARC, MARK_SYMBOL, packed, symbols_of
from copista.learner.language.prior import Expectation
from copista.learner.results import ALTERNATIVES, Alternative, Box, Transcription
from copista.learner.text import graphemes, is_mark

LISTED_ODDS = 4.0
"""How much a lexicon that is not closed favours its words."""
TRACE_WEIGHT = 2.0
"""Search halves scores to get log odds."""


def ranked(
    chances: Mapping[str, float], uses: Mapping[str, int], expectation: Expectation, prefix: str
) -> tuple[Alternative, ...]:
    """The likeliest taught words that are allowed and start with `prefix`."""
    listed = set(expectation.lexicon.words) if expectation.lexicon else set(chances)
    unlisted = 0 if expectation.closed else 1 / LISTED_ODDS
    odds = {
        word: chance * (1 if word in listed else unlisted)
        for word, chance in chances.items()
        if word.startswith(prefix)
    }
    best = sorted((word for word in odds if odds[word]), key=lambda word: -odds[word])
    # The network must name a taught word, so it cannot tell how likely it is that none is shown.
    taught = 1.0 if expectation.closed and listed <= chances.keys() else familiarity(uses)
    total = sum(odds.values())
    return tuple(Alternative(word, taught * odds[word] / total) for word in best[:ALTERNATIVES])


def familiarity(uses: Mapping[str, int]) -> float:
    """The chance that the next word is a taught one, from those seen once (Good and Turing)."""
    return 1 - (sum(count == 1 for count in uses.values()) + 1) / (sum(uses.values()) + 2)


def transcription(alternatives: Sequence[Alternative], box: Box) -> Transcription:
    """It lists no characters, since the method never finds where they are."""
    if not alternatives:
        return Transcription()
    best = alternatives[0]
    trace = _trace(alternatives, box)
    return Transcription(best.text, best.confidence, tuple(alternatives), trace=trace)


def _trace(alternatives: Sequence[Alternative], box: Box) -> bytes:
    """A lattice with one path for each word. The paths share only their first and last node."""
    spellings = [graphemes(alternative.text) for alternative in alternatives]
    end = 1 + sum(len(spelling) - 1 for spelling in spellings)
    paths, free = [], 1
    for alternative, spelling in zip(alternatives, spellings, strict=True):
        nodes = [0, *range(free, free + len(spelling) - 1), end]
        free += len(spelling) - 1
        places = np.linspace(box[0], box[2], len(nodes))
        path = np.zeros(len(spelling), ARC)
        path["first"], path["last"] = nodes[:-1], nodes[1:]
        path["left"], path["right"] = places[:-1], places[1:]
        path["symbol"] = np.where(list(map(is_mark, spelling)), MARK_SYMBOL, symbols_of(spelling))
        path["score"][0] = TRACE_WEIGHT * np.log(alternative.confidence)
        paths.append(path)
    paths[0]["doubt"] = max(255 * (1 - alternatives[0].confidence), 1)
    rows = np.concatenate(paths)
    return packed(rows[np.argsort(rows["last"], kind="stable")])
