from itertools import pairwise

import numpy as np
import pytest

from copista.learner.layout.baselines import Baseline, joined
from copista.learner.layout.columns import find_columns
from copista.learner.layout.rules import Border
from copista.learner.layout.tables import find_tables


def piece(left, right, y, fall=0):
    return Baseline(np.array([(left, y), (right, y + fall)], float))


def scattered(rng):
    """Pieces on a loose grid, some of which run on into the next column."""
    edges = np.cumsum(rng.choice([2, 3, 12], rng.integers(2, 7)))
    return [
        piece(
            x, x + (right - x) * rng.uniform(0.3, 1.1), y + rng.normal(0, 0.1), rng.normal(0, 0.1)
        )
        for x, right in pairwise(edges)
        for y in np.flatnonzero(rng.random(rng.integers(1, 25)) < rng.random())
    ], [Border(x - 0.1, 0, 0, 20) for x in edges if rng.random() < 0.5]


@pytest.mark.parametrize("seed", range(4))
def test_no_writing_is_lost_however_it_is_arranged(seed):
    rng = np.random.default_rng(seed)
    for pieces, rules in (scattered(rng) for _ in range(25)):
        arrangements = [[joined(column.pieces) for column in find_columns(pieces)]]
        if pieces and (found := find_tables(pieces, rules, lambda *_: [])):
            inside = [x for table in found.tables for x in (*table.cells.values(), *table.margins)]
            arrangements.append([found.above, *inside, found.below])
        for groups in arrangements:
            lines = [line for group in groups for line in group]
            for each in pieces:
                near = [x for x in lines if x.left - 0.2 <= each.x <= x.right + 0.2]
                assert min(abs(np.interp(each.x, *x.points.T) - each.y) for x in near) < 0.5


def test_rules_that_lines_run_across_make_no_table():
    lines = [piece(1, 20, y) for y in range(12)]
    rules = [Border(x + 0.5, 0, -1, 30) for x in range(0, 24, 2)]
    assert find_tables(lines, rules, lambda *_: []) is None


def test_columns_that_converge_are_parted():
    columns = [[piece(x + 0.06 * y, x + 10 + 0.06 * y, y) for y in range(30)] for x in (0, 10.8)]
    assert [found.pieces for found in find_columns(columns[0] + columns[1])] == columns
