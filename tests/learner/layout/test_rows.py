import numpy as np
import pytest

from benchmarks import rows as benchmark
from copista.learner.layout.baselines import Baseline
from copista.learner.layout.rows import find_rows
from copista.learner.layout.rules import Border
from copista.learner.layout.tables import find_tables

LENGTHS = [2, 1, 3, 1, 1, 4, 2, 3, 2, 1, 3, 2]
"""The lines of each entry."""
TOPS = np.cumsum([0, *LENGTHS[:-1]])
OWNERS = np.repeat(range(len(LENGTHS)), LENGTHS).tolist()


def column(left, right, heights):
    return [Baseline(np.array([(left, y), (right, y)], float)) for y in heights]


def prose(shift=0.0):
    """The last line of an entry of several is short."""
    ends = {top + n - 1 for top, n in zip(TOPS, LENGTHS, strict=True) if n > 1}
    return [column(10, 16 if y in ends else 30, [y + shift])[0] for y in range(len(OWNERS))]


def rows_of(lines, rows):
    return [rows.of[line] for line in lines]


def test_an_entry_needs_no_number_and_a_marginal_sign_starts_none():
    signs, numbers = column(0, 1, TOPS[::2]), column(2, 3, np.delete(TOPS, 5))
    dates, kinds, text = column(4, 5, TOPS), column(6, 9, TOPS), prose()
    fees = column(31, 33, TOPS + LENGTHS - 1)
    rows = find_rows([signs, numbers, dates, kinds, text, fees], [])
    assert rows_of(text, rows) == OWNERS
    assert rows_of(fees, rows) == list(range(len(LENGTHS)))


@pytest.mark.parametrize("shift", [-0.5, 0.3, 0.55])
def test_the_facing_page_may_lie_half_a_line_higher_or_lower(shift):
    rows = find_rows([column(0, 2, TOPS), column(4, 8, TOPS), text := prose(shift)], [])
    assert (rows_of(text, rows), rows.doubtful) == (OWNERS, set())


def test_ruled_paper_with_some_rules_lost_keeps_a_row_for_each_line():
    names, dates = column(0, 10, range(20)), column(11, 15, range(20))
    rows = find_rows([names, dates], [Border(y + 0.1, 0) for y in (3, 4, 8, 12, 13, 17)])
    assert rows_of(names, rows) == rows_of(dates, rows) == list(range(20))
    assert not rows.has_heading


def test_rules_part_entries_whose_numbers_stand_in_their_middle():
    numbers, text = column(0, 2, range(1, 18, 3)), column(3, 20, range(18))
    rows = find_rows([numbers, text], [Border(y - 0.7, 0) for y in range(0, 19, 3)])
    assert rows_of(text, rows) == [k // 3 for k in range(18)]


def test_an_entry_squeezed_in_has_its_own_row_and_is_doubted_with_its_neighbours():
    heights = [0, 1, 2, 2.5, 3, 4, 5, 6]
    rows = find_rows([names := column(0, 10, heights), column(11, 15, heights)], [])
    assert (rows_of(names, rows), rows.doubtful) == (list(range(8)), {2, 3, 4})


def test_a_name_without_its_date_is_doubted():
    rows = find_rows([column(0, 10, range(12)), column(11, 15, np.delete(range(12), 5))], [])
    assert 4 in rows.doubtful


def test_headings_of_several_lines_are_one_row():
    heights = [-4, -3, -2, *range(8)]
    rows = find_rows([names := column(0, 10, heights), column(11, 15, heights)], [Border(-1.5, 0)])
    assert (rows_of(names, rows), rows.has_heading) == ([0, 0, 0, *range(1, 9)], True)


@pytest.mark.parametrize(
    ("spans", "columns"),
    [
        ([(0, 10), (11, 15), (18, 28), (29, 33)], [2, 2]),
        ([(0, 10), (11, 15), (16, 26), (27, 31), (32, 42), (43, 47)], [2, 2, 2]),
        ([(0, 2), (3, 13), (14, 16), (17, 27), (28, 33), (34, 39)], [6]),
    ],
)
def test_a_form_that_is_repeated_side_by_side_is_several_tables(spans, columns):
    pieces = [line for span in spans for line in column(*span, range(10))]
    rules = [Border(right + 0.5, 0, -1, 10) for _, right in spans]
    found = find_tables(pieces, rules, lambda *_: [])
    assert [len(table.columns) for table in found.tables] == columns


def test_the_entries_of_real_registers_have_their_own_rows_and_no_dittos(corpora):
    assert [figure.met for figure in benchmark.run(corpora, "train")] == [True] * 4
