"""The lines of a table's columns to its rows, one for each entry. In pitches.

Lines that are written abreast make a *level*. An entry takes one level or several. Which columns
are filled on its first level, and which on the others, is learned from the page itself.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from copista.learner.arrays import Array, Doubles
from copista.learner.layout.baselines import Baseline, heights
from copista.learner.layout.columns import FEWEST_LINES, Lines, width
from copista.learner.layout.rules import Border

SHIFTS = np.linspace(-0.6, 0.6, 25)
"""How much lower than the column before it a column may be written, at its top and at its foot."""
SCATTER = 0.2
"""How much the lines of one level usually differ in height."""
STRAY, FURTHEST = 0.4, 0.7
"""A line this far from its level may be of the next one; and none is further than this."""
CERTAIN = 0.9
"""A level that is less likely than this to be what it is taken for makes its rows doubtful."""
ROUNDS = 8
TALLEST_HEADING, UNDER_HEADING = 6.0, 1.25
"""The most that headings take, and the least from their last line to the first entry."""
ONE_EACH = 0.75
"""Rules part the entries if this share of the spaces between them have just one."""


class Rows(NamedTuple):
    of: dict[Baseline, int]
    """Each line's row, from 0."""
    doubtful: set[int]
    """The rows that may hold a part of another entry, or lack one of their own."""
    has_heading: bool
    """Whether row 0 holds the columns' headings."""


def find_rows(columns: list[Lines], rules: Sequence[Border]) -> Rows:
    """`rules` run across the table, from the top, with x and y exchanged."""
    lines = [line for column in columns for line in column]
    bands = {line: sum(rule.at(line.x) < line.y - 0.2 for rule in rules) for line in lines}
    heading = _heading(columns, bands)
    body = [[line for line in column if line not in heading] for column in columns]
    levels, strays = _levels(body := [column for column in body if column])
    chances = _chances_of_starting(body, levels)
    starts, unsure = chances > 0.5, np.abs(chances - 0.5) < CERTAIN - 0.5
    unsure |= starts & [not strays.isdisjoint(level) for level in levels]
    spaces = np.maximum.accumulate([min(bands[line] for line in level) for level in levels])
    starts, unsure = _between_rules(spaces, starts, unsure)
    starts[0], unsure[0] = True, False
    numbers: list[int] = (np.cumsum(starts) - (not heading)).tolist()
    rows = {line: k for k, level in zip(numbers, levels, strict=True) for line in level}
    doubtful = {numbers[k - step] for k in np.flatnonzero(unsure) for step in (0, 1)}
    return Rows(dict.fromkeys(heading, 0) | rows, doubtful, bool(heading))


def _heading(columns: list[Lines], bands: dict[Baseline, int]) -> set[Baseline]:
    """The lines over the first rule that has most columns' first lines above it."""
    filled = [column for column in columns if len(column) >= FEWEST_LINES]
    band = np.median([bands[column[0]] for column in filled] or [0])
    height = dict(zip(bands, heights(list(bands)), strict=True))
    above = [height[line] for line in bands if bands[line] <= band]
    below = [height[line] for line in bands if bands[line] > band]
    if not (above and len(below) > len(above)):
        return set()
    is_heading = np.ptp(above) < TALLEST_HEADING and min(below) - max(above) > UNDER_HEADING
    return {line for line in bands if is_heading and bands[line] <= band}


def _levels(columns: list[Lines]) -> tuple[list[Lines], set[Baseline]]:
    """The levels from the top, with at most one line of each column, and the lines whose level
    is in doubt, because they lie between two or crowd the line above."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only tables need it.

    places = _aligned(columns)
    levels: list[Lines] = []
    strays = set()
    for column in sorted(columns, key=len, reverse=True):
        middles = np.array([np.median([places[line] for line in level]) for level in levels])
        apart = np.abs(np.array([places[line] for line in column])[:, None] - middles)
        pairs = dict(zip(*linear_sum_assignment(apart.clip(max=FURTHEST) ** 2), strict=True))
        for k, line in enumerate(column):
            if k in pairs and apart[k, pairs[k]] < FURTHEST:
                levels[pairs[k]].append(line)
                if apart[k, pairs[k]] > STRAY and (apart[k] < FURTHEST).sum() > 1:
                    strays.add(line)
            else:
                levels.append([line])
        crowded = np.diff([places[line] for line in column]) < FURTHEST
        strays.update(compress(column[1:], crowded))
    return sorted(levels, key=lambda level: np.median([places[line] for line in level])), strays


def _aligned(columns: list[Lines]) -> dict[Baseline, float]:
    """The height at which each line begins, with each column moved to fit those before it.

    The pages of a spread seldom lie at one height, and a hand may drift as it crosses the page.
    """
    lines = [line for column in columns for line in column]
    begun = [line.between(-np.inf, line.left + 3) for line in lines]
    height = dict(zip(lines, heights(begun), strict=True))
    span = min(height.values()), max(height.values())
    trials = np.array(list(product(SHIFTS, repeat=2)))
    costs = 2 * (trials**2).sum(axis=1) + 2 * np.diff(trials).ravel() ** 2
    places: dict[Baseline, float] = {}
    shift = np.zeros(2)
    for column in columns:
        own = np.array([height[line] for line in column])
        down = np.interp(own, span, (0, 1))
        shares = np.array([1 - down, down])
        if places and len(column) >= FEWEST_LINES:
            known = np.sort(list(places.values()))
            tried = own - (shift + trials) @ shares
            after = np.searchsorted(known, tried).clip(max=len(known) - 1)
            misses = np.minimum(np.abs(known[after] - tried), np.abs(known[after - 1] - tried))
            fits = np.exp(-((misses / SCATTER) ** 2) / 2) @ _openings(column)
            shift = shift + trials[np.argmax(fits - costs)]
        places |= dict(zip(column, (own - shift @ shares).tolist(), strict=True))
    return places


def _openings(column: Lines) -> Doubles:
    """How much each line looks like an entry's first: it is full, and follows a gap."""
    gaps = np.diff([line.y for line in column], prepend=-np.inf)
    fullness = np.minimum([line.length / width(column) for line in column], 1)
    return np.asarray(fullness * np.where(gaps > 1.5, 2, 1))


def _chances_of_starting(columns: list[Lines], levels: list[Lines]) -> Doubles:
    """How likely each level is to begin an entry.

    A naive Bayes model of the filled columns is fitted by expectation–maximisation. It starts from
    the first column that has about as many lines as most do, such as the entries' numbers.
    """
    filled = np.array(
        [[not own.isdisjoint(level) for own in map(set, columns)] for level in levels]
    )
    counts = filled.sum(axis=0)
    usual = np.quantile(counts[counts >= min(FEWEST_LINES, counts.max())], 0.5, method="lower")
    key = np.flatnonzero((counts >= 0.75 * usual) & (counts <= 1.5 * usual))[0]
    # Until the page shows otherwise, only the widest column runs on to further levels.
    widths = np.array([width(column) for column in columns])
    running = np.where(widths == widths.max(), 0.9, 0.1)
    chances = filled[:, key].astype(float)
    for _ in range(ROUNDS):
        first = (chances @ filled + 0.5) / (chances.sum() + 1)
        later = ((1 - chances) @ filled + running) / ((1 - chances).sum() + 1)
        odds = filled @ np.log(first / later) + ~filled @ np.log((1 - first) / (1 - later))
        chances = expit(odds + np.log((chances.sum() + 1) / ((1 - chances).sum() + 1)))
    return np.asarray(chances)


def _between_rules(spaces: Array, starts: Array, unsure: Array) -> tuple[Array, Array]:
    """Where rules part entries of several levels, an entry begins under its rule, wherever its
    number stands. `spaces` counts the rules above each level."""
    entries = Counter(spaces[starts].tolist())
    _, tops, sizes = np.unique(spaces, return_index=True, return_counts=True)
    single = np.mean([entries[space] == 1 for space in spaces[tops].tolist()])
    if len(tops) < FEWEST_LINES or single < ONE_EACH or sizes.mean() < 1.5:
        return starts, unsure
    further = starts & (
        np.cumsum(starts) - np.repeat((np.cumsum(starts) - starts)[tops], sizes) > 1
    )
    return further | np.isin(np.arange(len(starts)), tops), further
