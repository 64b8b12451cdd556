"""Beam search through a lattice of scored characters, under a language model.

A word's probability is a mixture of four kinds of part:

- a character n-gram model, which can spell anything;
- word lists as written;
- word lists without case or outer punctuation, which the character model then supplies. These
  include the words that have followed the previous word;
- a language at large, which also knows how often each of its words has a capital.

A hypothesis carries each part's mass for all the words that its prefix could become, so the lists
guide the search from the first letter on.
"""

from typing import Any, NamedTuple

import numpy as np

from copista.learner.arrays import Array, Doubles, Floats, Ints, compiled, inner
from copista.learner.language.counts import (
    BLANK,
    END,
    EXACT,
    FOLDED,
    HYPHEN,
    LETTER,
    LETTERS,
    NO_CONTEXT,
    ORDER,
    START,
    TAIL,
    chance,
    context_after,
    count,
    extend,
)
from copista.learner.language.general import NO_WORD, Language, mass, narrowed

BROKEN_WORD = 0.02
"""The chance that a listed word is broken by a hyphen after any one of its letters."""
PAIR_SHARE, PAIR_EVIDENCE = 0.5, 4.0
"""The most weight that word pairs get, and the uses of the first word that earn half of it."""
CAPITALS = 0.5
"""The share of words whose first letter a scribe may give either case, whatever books do."""
INNER_CAPITAL = 0.03
"""What a capital right after a small letter leaves of a word's chance, with a language."""
POOLING = 0.5
"""The temperature at which the scores of different cuts of one text are summed."""
SKIP = -1
"""The class of an arc that spells nothing."""

Hypothesis = Any
"""One record of this type, which has no static one."""
HYPOTHESIS = np.dtype(
    [
        ("total", np.float64),
        ("settled", np.float64),  # All of the total but the language score of the open word.
        ("spelled", np.float64),  # The word's probability under the character model.
        ("written", np.float64),  # Its mass in the lists as written.
        ("listed", np.float64),  # Its mass in the folded lists.
        ("dress", np.float64),  # The probability of its case and outer punctuation.
        ("general", np.float64),  # Its mass in the language.
        ("whole", np.float64),  # The part of that which has it end at its last letter so far.
        ("guise", np.float64),  # The same as the dress, up to that letter and less its first.
        ("first", np.int32),  # The range of the language's words that start as it does.
        ("last", np.int32),
        ("depth", np.int32),  # How many symbols those have in common.
        ("capital", np.bool_),  # Whether its first letter is one.
        ("small", np.bool_),  # Whether its latest is not.
        ("word", np.int32),  # The language's number for the word before.
        ("exact", np.uint64),
        ("folded", np.uint64),
        ("previous", np.uint64),  # The context that the word before gives.
        ("history", np.int64, (ORDER - 1,)),
        ("tail", np.int64, (ORDER - 1,)),
        ("parent", np.int64),
        ("arc", np.int64),
    ],
    align=True,
)


class Prior(NamedTuple):
    """A language model, as compiled code takes it."""

    tables: tuple[Array, ...]
    """Counts: the hand's own, a text's and a lexicon's."""
    language: Language
    general: float
    """The language's share of the mixture."""
    spelled: float
    """The character model's share of the mixture."""
    borrowed: tuple[float, float]
    """The text's and the language's shares of the character model; the rest is the hand's own."""
    written: Doubles
    """For each table, the share of one count of a word as written."""
    listed: Doubles
    """The same for folded words."""
    closed: int
    """The table outside which no word is allowed, or -1."""
    symbols: Ints
    """From `symbol_table`, a row for each class."""
    floor: float
    """The chance of a character before anything is counted."""
    ripeness: float
    """How far the hand's own n-grams count against that."""
    weight: float
    """Of the log probability, against the scores of the ink."""
    bonus: Floats
    """For each class: makes up for some of what spelling a word with it costs."""


@inner
def _open_word(h: Hypothesis, previous: np.uint64, word: int, prior: Prior) -> None:
    h["spelled"], h["dress"], h["guise"] = prior.spelled, 1.0, prior.general
    h["written"] = h["listed"] = h["general"] = 1.0
    h["small"] = False
    h["first"], h["last"], h["depth"] = 0, len(prior.language.starts) - 1, 0
    h["exact"], h["folded"], h["previous"], h["word"] = EXACT, FOLDED, previous, word
    for k in range(ORDER - 1):
        h["history"][k] = h["tail"][k] = START


@inner
def _listed(prior: Prior, folded: np.uint64, previous: np.uint64) -> float:
    """The mass of a folded prefix."""
    mass = 0.0
    for t in range(len(prior.tables)):
        if prior.listed[t] > 0:
            mass += prior.listed[t] * count(prior.tables[t], folded, NO_CONTEXT)
    if previous == NO_CONTEXT:
        return mass
    for t in range(2):
        uses = count(prior.tables[t], FOLDED, previous)
        if uses > 0:
            mass += PAIR_SHARE * count(prior.tables[t], folded, previous) / (uses + PAIR_EVIDENCE)
    return mass


@inner
def _own(prior: Prior, seed: np.uint64, history: Ints, symbol: int) -> float:
    counted = chance(prior.tables[0], seed, history, symbol, prior.floor)
    return prior.floor + prior.ripeness * (counted - prior.floor)


@inner
def _letter(prior: Prior, history: Ints, symbol: int) -> float:
    """The character model's P(symbol | history)."""
    probability = _own(prior, LETTERS, history, symbol)
    text, language = prior.borrowed
    probability *= 1 - text - language
    if text:
        probability += text * chance(prior.tables[1], LETTERS, history, symbol, prior.floor)
    if language:
        ngrams = prior.language.ngrams
        probability += language * chance(ngrams, LETTERS, history, symbol, prior.floor)
    return probability


@inner
def _spell(h: Hypothesis, symbol: int, prior: Prior) -> float:
    """Extend the character model and the words as written; the former's probability."""
    h["exact"] = extend(h["exact"], symbol)
    if h["written"] > 0:
        mass = 0.0
        for t in range(len(prior.tables)):
            if prior.written[t] > 0:
                mass += prior.written[t] * count(prior.tables[t], h["exact"], NO_CONTEXT)
        h["written"] = mass
    probability = _letter(prior, h["history"], symbol)
    h["spelled"] *= probability
    return probability


@inner
def _push(history: Ints, symbol: int) -> None:
    for k in range(len(history) - 1, 0, -1):
        history[k] = history[k - 1]
    history[0] = symbol


@inner
def _general(h: Hypothesis, first: int, last: int, prior: Prior) -> float:
    """The mass of a range of the language's words, in the guise that the word has."""
    chance, capitals = mass(prior.language, first, last, h["word"])
    share = capitals if h["capital"] else 1 - capitals
    return float(h["guise"] * chance * (CAPITALS / 2 + (1 - CAPITALS) * share))


@inner
def _narrow(h: Hypothesis, symbol: int, prior: Prior) -> float:
    """Keep to the language's words that go on with `symbol`; their mass."""
    h["first"], h["last"] = narrowed(prior.language, h["first"], h["last"], h["depth"], symbol)
    h["depth"] += 1
    return _general(h, h["first"], h["last"], prior)


@inner
def _punctuate(h: Hypothesis, symbol: int, broken: bool, prior: Prior) -> None:
    """Extend the folded lists and the language by a mark, or the word's end, after its letters."""
    probability = _own(prior, TAIL, h["tail"], symbol)
    usual = chance(prior.language.ngrams, TAIL, h["tail"], symbol, prior.floor)
    probability += prior.borrowed[1] * (usual - probability)
    if h["tail"][0] == START:
        cut = BROKEN_WORD / probability if broken else 0.0
        if h["listed"] > 0:
            ended = _listed(prior, extend(h["folded"], END), h["previous"])
            h["listed"] = ended + cut * h["listed"]
        first, last = narrowed(prior.language, h["first"], h["last"], h["depth"], END)
        h["whole"] = _general(h, first, last, prior) + cut * h["general"]
    h["dress"] *= probability
    h["whole"] *= probability
    # The mark may also lie inside a word, as in "l'homme".
    h["general"] = h["whole"] + (0.0 if symbol == END else _narrow(h, symbol, prior))
    _push(h["tail"], symbol)


@inner
def _advance(h: Hypothesis, c: int, prior: Prior) -> None:
    """Add a character of class c to the open word."""
    symbols = prior.symbols
    probability = _spell(h, symbols[c, 0], prior)
    if symbols[c, 2] == LETTER:
        h["folded"] = extend(h["folded"], symbols[c, 1])
        if h["listed"] > 0:
            ended = h["tail"][0] != START
            h["listed"] = 0.0 if ended else _listed(prior, h["folded"], h["previous"])
        is_capital = symbols[c, 0] != symbols[c, 1]
        if not h["depth"]:
            h["capital"] = is_capital
        if is_capital and h["small"] and h["tail"][0] == START and prior.general:
            h["guise"] *= INNER_CAPITAL
            h["spelled"] *= INNER_CAPITAL
        h["small"] = not is_capital
        h["general"] = _narrow(h, symbols[c, 1], prior)
        for k in range(ORDER - 1):
            h["tail"][k] = START
        cases, other = probability, symbols[c, 3]
        while other != c and h["listed"] + h["general"] > 0:
            cases += _letter(prior, h["history"], symbols[other, 0])
            other = symbols[other, 3]
        h["dress"] *= probability / cases
        if h["depth"] > 1:
            h["guise"] *= probability / cases
            h["general"] *= probability / cases
    elif h["folded"] == FOLDED:
        h["dress"] *= probability
        h["general"] = h["guise"] = h["guise"] * probability
    else:
        _punctuate(h, symbols[c, 0], symbols[c, 2] == HYPHEN, prior)
    _push(h["history"], symbols[c, 0])


@inner
def _total(h: Hypothesis, prior: Prior) -> float:
    if prior.closed >= 0 and count(prior.tables[prior.closed], h["exact"], NO_CONTEXT) <= 0:
        return -np.inf
    mass = h["spelled"] + h["written"] + h["listed"] * h["dress"] + h["general"]
    return float(h["settled"] + prior.weight * np.log(min(max(mass, 1e-300), 1.0)))


@inner
def _close_word(h: Hypothesis, prior: Prior) -> None:
    if h["exact"] != EXACT:
        first, last = narrowed(prior.language, h["first"], h["last"], h["depth"], END)
        word = first if first < last else NO_WORD  # Punctuation has left it no range.
        _spell(h, END, prior)
        _punctuate(h, END, False, prior)
        h["total"] = h["settled"] = _total(h, prior)
        _open_word(h, context_after(h["folded"]), word, prior)
    else:
        h["total"] = h["settled"]


@inner
def _offer(beam: Array, size: int, scratch: Array) -> int:
    """Put a hypothesis into a beam, kept best first, and return the beam's new size.

    Two ways to cut the same word add up, and go on by the path of the better.
    """
    h = scratch[0]
    at = size if size < len(beam) else size - 1
    for k in range(size):
        if beam[k]["exact"] == h["exact"] and beam[k]["previous"] == h["previous"]:
            at, gain = k, POOLING * np.log1p(np.exp(-abs(beam[k]["total"] - h["total"]) / POOLING))
            if beam[k]["total"] > h["total"]:
                scratch[0] = beam[k]
            h["total"] += gain
            h["settled"] += gain
            break
    if at < size and beam[at]["total"] >= h["total"]:
        return size
    size = max(size, at + 1)
    while at and beam[at - 1]["total"] < h["total"]:
        beam[at] = beam[at - 1]
        at -= 1
    beam[at] = h
    return size


def search(
    arcs: Ints, scores: Floats, prior: Prior, line: bool, width: int, margin: float
) -> tuple[Doubles, Ints]:
    """The best readings' scores (n,) and arcs (n, nodes), padded with -1, best first.

    `arcs` (m, 3) holds a first node, a last node and a class, in order of last node. In a `line`, a
    space ends a word. Each node keeps at most `width` hypotheses, within `margin` of its best.
    """
    origin = int(arcs[:, 0].min())
    nodes = int(arcs[-1, 1]) - origin + 1
    beams, sizes = np.empty((nodes + 2, width), HYPOTHESIS), np.zeros(nodes + 1, np.int64)
    totals, paths = np.empty(width), np.full((width, nodes), -1)
    found = _search(arcs, scores, prior, line, margin, origin, beams, sizes, totals, paths)
    return totals[:found], paths[:found]


@compiled
def _search(
    arcs: Ints,
    scores: Floats,
    prior: Prior,
    line: bool,
    margin: float,
    origin: int,
    beams: Array,
    sizes: Ints,
    totals: Doubles,
    paths: Ints,
) -> int:
    """Fill a beam for each node, then one of finished readings, and so `totals` and `paths`."""
    (width, nodes), scratch = paths.shape, beams[-1]
    h = scratch[0]
    _open_word(h, NO_CONTEXT, NO_WORD, prior)
    h["total"] = h["settled"] = h["whole"] = 0.0
    h["capital"], h["parent"] = False, -1
    sizes[0] = _offer(beams[0], 0, scratch)
    for arc in range(len(arcs)):
        u, v, c = arcs[arc, 0] - origin, arcs[arc, 1] - origin, arcs[arc, 2]
        beam = beams[v]
        for rank in range(sizes[u]):
            bar = beam[0]["total"] - margin if sizes[v] else -np.inf
            if sizes[v] == width:
                bar = max(bar, beam[width - 1]["total"])
            if beams[u, rank]["total"] + scores[arc] <= bar:  # A longer prefix is never likelier.
                break
            scratch[0] = beams[u, rank]
            h["parent"], h["arc"] = u * width + rank, arc
            h["settled"] += scores[arc]
            if c == SKIP:
                h["total"] += scores[arc]
            elif line and prior.symbols[c, 2] == BLANK:
                _close_word(h, prior)
            else:
                _advance(h, c, prior)
                h["total"] = _total(h, prior)
            if h["total"] > bar:
                sizes[v] = _offer(beam, sizes[v], scratch)
    for rank in range(sizes[nodes - 1]):
        scratch[0] = beams[nodes - 1, rank]
        _close_word(h, prior)
        h["exact"] = rank  # Finished readings are all unlike.
        if h["total"] > -np.inf:
            sizes[nodes] = _offer(beams[nodes], int(sizes[nodes]), scratch)
    for rank in range(sizes[nodes]):
        step, at = beams[nodes, rank], nodes
        totals[rank] = step["total"]
        while step["parent"] >= 0:
            at -= 1
            paths[rank, at] = step["arc"]
            step = beams[step["parent"] // width, step["parent"] % width]
    return int(sizes[nodes])
