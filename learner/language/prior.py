"""Mixing a hand's vocabulary, texts, a lexicon and a language into one language model."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from copista.learner.arrays import Floats
from copista.learner.language.beam import Prior
from copista.learner.language.codes import AUTO, NONE, language_code
from copista.learner.language.counts import (
    EXACT,
    FOLDED,
    NO_CONTEXT,
    Counts,
    count,
    frequency,
    symbol_table,
)
from copista.learner.language.general import NO_LANGUAGE, load_language
from copista.learner.language.vocabulary import Lexicon, Vocabulary
from copista.learner.results import Survey
from copista.learner.settings import Settings
from copista.learner.text import SPACE

WEIGHT, LISTED_WEIGHT, LANGUAGE_WEIGHT = 0.36, 0.5, 0.65
"""Of the language model's log probability, against the scores of the ink: with the hand's own words
alone, and with a lexicon or a language, which know most of the words that it has yet to meet."""
RIPE = 150
"""The hand's own language counts in full after this many words."""
OWN_SPELLING = 500
"""After this many words, its own n-grams count half against even chances for all characters. A few
pages lack many a letter by chance, and a tuned network has learned their spelling already."""
SPELLED, TEXT, LEXICON, LANGUAGE = 1.0, 8.0, 8.0, 12.0
"""The odds by which a word new to the hand comes from the character model or from each list."""
SPELLING = (1.0, 0.6, 0.2)
"""How much of a young hand's cost of spelling is given back for each character: with no list, with
one, and closed to it. A listed word does not pay that cost, so long ones would gain unfairly."""
LETTER, BLANK, RARITY = 3.0, 2.0, 0.8
"""The same with a language, in nats: for a usual letter, for a space, and for each nat by which a
character is rarer. The network has already counted its rarity against it."""
USUAL, RAREST = 0.07, 0.011
"""The frequency of a usual letter, and one that is added to each, so that none is too rare."""
MOST_BORROWED, MOST_GENERAL = 0.6, 0.5
"""The most of the character model that a text may supply, and a language."""
OWN_WORDS, OWN_LETTERS = 200, 200
"""After so many words the hand's own count half as much as they will, beside a language that fits.
The same for its own spelling, after so many different words."""

_NOTHING = Counts()


@dataclass(frozen=True)
class Expectation:
    """The words that a read should prefer or, if `closed`, keep to."""

    lexicon: Lexicon | None = None
    language: str | None = None
    closed: bool = False
    text: Vocabulary | None = None
    """Running text like the scribe's, such as an edition."""
    fit: float = 1.0
    """How far the language counts, from 0 to 1."""
    page: Survey | None = None
    """Of the page that the image is from."""

    @classmethod
    def under(cls, settings: Settings, language: str | None = None) -> Self:
        """That of a hand's settings, or of a `language` in place of theirs.

        The theses' engines do not look for a language, and use only one that is named.
        """
        code = language_code(language or settings.language or AUTO)
        finds = (settings.engine, settings.preset) == ("svm", "default")
        return cls(language=None if code == NONE or (code == AUTO and not finds) else code)


def mix(
    characters: tuple[str, ...],
    own: Vocabulary,
    expectation: Expectation,
    variety: int = 0,
    ripening: bool = False,
) -> Prior:
    """The language model over classes that stand for `characters`.

    With no counts it expects any of `variety` characters alike, or else any of them all. If
    `ripening`, the hand's own words count for little while they are few.
    """
    variety = variety or len(characters)
    text, lexicon, code = expectation.text, expectation.lexicon, expectation.language
    code, fit = (code, expectation.fit) if code and expectation.fit else (None, 0.0)
    tables = [each.counts if each else _NOTHING for each in (own, text, lexicon)]
    # A text counts for more, the more it holds beside what the hand has seen itself.
    trust = len(text.words) / (len(text.words) + len(own.words) + 1) if text else 0.0
    odds = np.array([SPELLED, TEXT * trust, LEXICON * bool(lexicon), LANGUAGE * fit**2])
    known = (1 - own.novelty) * (own.tokens + 1) / (own.tokens + 1 + fit * OWN_WORDS)
    spelled, *listed, general = (1 - known) * odds / odds.sum()
    shares = np.array([known, *listed])
    as_written = shares * (0.5, 0.3, 0.5)
    totals = np.array(
        [
            [count(table.rows, seed, NO_CONTEXT) or np.inf for table in tables]
            for seed in (EXACT, FOLDED)
        ]
    )
    weight = LISTED_WEIGHT if lexicon else WEIGHT
    if ripening and not (lexicon or text or expectation.closed):
        weight *= min(own.tokens / RIPE, 1.0)
    spelling = SPELLING[2 if expectation.closed else bool(lexicon)]
    bonus = spelling * weight * own.novelty**2 * np.log(variety)
    borrowed = MOST_BORROWED * trust
    lent = MOST_GENERAL * fit * OWN_LETTERS / (fit * OWN_LETTERS + len(own.words) + 1e-9)
    return Prior(
        tables=tuple(table.rows for table in tables),
        language=load_language(code) if code else NO_LANGUAGE,
        general=float(general),
        spelled=float(spelled),
        borrowed=(borrowed, (1 - borrowed) * lent),
        written=as_written / totals[0],
        listed=(shares - as_written) / totals[1],
        closed=(2 if lexicon else 0) if expectation.closed else -1,
        symbols=symbol_table(characters),
        floor=1 / variety,
        ripeness=own.tokens / (own.tokens + OWN_SPELLING) if ripening else 1.0,
        weight=weight + fit * (LANGUAGE_WEIGHT - weight),
        bonus=np.float32((1 - fit) * bonus) + np.float32(fit) * _bonuses(characters, code),
    )


@lru_cache(maxsize=32)
def _bonuses(characters: tuple[str, ...], code: str | None) -> Floats:
    ngrams = (load_language(code) if code else NO_LANGUAGE).ngrams
    symbols = symbol_table(characters)
    shares = np.array([frequency(ngrams, s) for s in symbols[:, 0]])
    rarities = np.log((USUAL + RAREST) / (shares + RAREST))
    nats = np.where(np.equal(characters, SPACE), BLANK, LETTER + RARITY * rarities)
    return (LANGUAGE_WEIGHT * nats).astype(np.float32)


def nearest(text: str, own: Vocabulary, expectation: Expectation) -> str:
    """The word of a closed vocabulary that is spelled most like `text`, if it has any."""
    allowed = expectation.lexicon.written if expectation.lexicon else sorted(own.words)
    match = process.extractOne(text, allowed, scorer=Levenshtein.distance)
    return match[0] if match else ""
