"""Mixing a hand's vocabulary, texts, a lexicon and a language into one language model."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from copista.learner.language.beam import Prior
from copista.learner.language.counts import EXACT, FOLDED, NO_CONTEXT, Counts, count, symbol_table
from copista.learner.language.vocabulary import Lexicon, Vocabulary, general_counts

WEIGHT, LISTED_WEIGHT = 0.36, 0.5
"""Of the language model's log probability, against the scores of the ink: with the hand's own words
alone, and with a lexicon or a language, which know most of the words that it has yet to meet."""
SPELLED, TEXT, LEXICON, LANGUAGE = 1.0, 8.0, 8.0, 4.0
"""The odds by which a word new to the hand comes from the character model or from each list."""
SPELLING = (1.0, 0.6, 0.2)
"""How much of a young hand's cost of spelling is given back for each character: with no list, with
one, and closed to it. A listed word does not pay that cost, so long ones would gain unfairly."""
MOST_BORROWED = 0.6
"""The most of the character model that a text may supply."""

_NOTHING = Counts()


@dataclass(frozen=True)
class Expectation:
    """The words that a read should prefer or, if `closed`, keep to."""

    lexicon: Lexicon | None = None
    language: str | None = None
    closed: bool = False
    text: Vocabulary | None = None
    """Running text like the scribe's, such as an edition."""


def mix(
    characters: tuple[str, ...], own: Vocabulary, expectation: Expectation, variety: int = 0
) -> Prior:
    """The language model over classes that stand for `characters`.

    With no counts it expects any of `variety` characters alike, or else any of them all.
    """
    variety = variety or len(characters)
    text, lexicon, language = expectation.text, expectation.lexicon, expectation.language
    tables = (
        own.counts,
        text.counts if text else _NOTHING,
        lexicon.counts if lexicon else _NOTHING,
        general_counts(language) if language else _NOTHING,
    )
    # A text counts for more, the more it holds beside what the hand has seen itself.
    trust = len(text.words) / (len(text.words) + len(own.words) + 1) if text else 0.0
    odds = np.array([SPELLED, TEXT * trust, LEXICON * bool(lexicon), LANGUAGE * bool(language)])
    shares = own.novelty * odds / odds.sum()
    spelled, shares[0] = shares[0], 1 - own.novelty
    as_written = shares * (0.5, 0.3, 0.5, 0.0)
    totals = np.array(
        [
            [count(table.rows, seed, NO_CONTEXT) or np.inf for table in tables]
            for seed in (EXACT, FOLDED)
        ]
    )
    weight = LISTED_WEIGHT if lexicon or language else WEIGHT
    spelling = SPELLING[2 if expectation.closed else bool(lexicon or language)]
    return Prior(
        tables=tuple(table.rows for table in tables),
        spelled=float(spelled),
        borrowed=MOST_BORROWED * trust,
        written=as_written / totals[0],
        listed=(shares - as_written) / totals[1],
        closed=(2 if lexicon else 0) if expectation.closed else -1,
        symbols=symbol_table(characters),
        floor=1 / variety,
        weight=weight,
        bonus=float(spelling * weight * own.novelty**2 * np.log(variety)),
    )


def nearest(text: str, own: Vocabulary, expectation: Expectation) -> str:
    """The word of a closed vocabulary that is spelled most like `text`, if it has any."""
    allowed = expectation.lexicon.written if expectation.lexicon else sorted(own.words)
    match = process.extractOne(text, allowed, scorer=Levenshtein.distance)
    return match[0] if match else ""
