"""How many of a register's entries get a row of their own on its bare scan.

The corpora have lines, and no rows. In `registers` an entry begins at each serial number, and has
the lines down to the next. In `name-index` it is a name, with the date to its right.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from benchmarks.figure import Figure
from benchmarks.layout import pitch_of, points_along
from copista.clients.formats.model import Line
from copista.clients.inputs.finding import find_pages
from copista.learner.imaging.decoding import decode
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Block

Entry = list[Line]
"""Its number or name comes first."""
Cell = tuple[int, int, int]
"""Table, row and column."""
SERIAL = re.compile(r"[0-9]{3,}( Bis)?")
RAISED = (25, 20)
"""Pixels by which a short line, and a line of prose, may begin above its entry's number."""
PROSE = 300
"""Pixels. A longer line is prose."""
SIGNED = ("¥", "M^e Godet")
"""How `registers` transcribes the signatures that close several entries at once."""


def run(corpora: Path, part: str = "test") -> Iterator[Figure]:
    kinds: dict[str, Callable[[list[Line]], list[Entry]]] = {
        "name-index": _named,
        "registers": _numbered,
    }
    for name, entries_of in kinds.items():
        counts = Counter[str]()
        for source in find_pages([corpora / name / part]):
            lines = [line for line in source.page().lines if line.baseline]
            blocks = find_layout(decode(source.image()))
            counts.update(judge(entries_of([x for x in lines if re.search(r"\w", x.text)]), blocks))
            counts.update(_dittos(lines, blocks))
        total, own = counts["entries"], counts["own"]
        work = f"{name}: entries with a row of their own; and with every line found"
        yield Figure(work, f"{own} of {total}; {counts['whole']}", "≥ 95%", own >= 0.95 * total)
        work = f"{name}: entries mixed with another and not doubted; right ones that are doubted"
        yield Figure(work, f"{counts['silent']}; {counts['alarms']}", "0", not counts["silent"])
        if counts["dittos"] or counts["marks"]:
            measured = f"{counts['true marks']} of {counts['dittos']}; {counts['marks']}"
            yield Figure(f"{name}: ditto marks found; all that were taken for one", measured)


def judge(entries: list[Entry], blocks: list[Block]) -> Counter[str]:
    """An entry has its own row if all its lines that were found lie there, and no other's do.
    Its number or name must have a cell to itself."""
    cells = _cells(blocks)
    places = _places([line for entry in entries for line in entry], blocks)
    found = [[places[line] for line in entry if line in places] for entry in entries]
    rows = [{cells[k][:2] if k in cells else None for k in each} for each in found]
    sharing = Counter(row for each in rows for row in each if row)
    doubted = {cell[:2] for k, cell in cells.items() if blocks[k].doubtful}
    counts = Counter(entries=len(entries))
    for entry, own, each in zip(entries, rows, found, strict=True):
        mixed = {row for row in own if sharing[row] > 1}
        is_parted = len(set(each)) > 1 or len(entry) == 1
        is_alone = each.count(places.get(entry[0], -1)) <= 1
        is_own = len(own) == 1 and None not in own and not mixed and is_parted and is_alone
        counts["own"] += is_own
        counts["whole"] += is_own and len(each) == len(entry)
        counts["silent"] += bool(mixed - doubted)
        counts["alarms"] += is_own and own <= doubted
    return counts


def _dittos(lines: list[Line], blocks: list[Block]) -> Counter[str]:
    true = [points_along(line) for line in lines if re.fullmatch(r'[- ]*"+[- ]*', line.text)]
    marks = [np.mean(block.polygon, axis=0) for block in blocks if block.ditto]
    reach = pitch_of([points_along(line) for line in lines]) * 0.6
    found = sum(any(KDTree(path).query(mark)[0] < reach for path in true) for mark in marks)
    return Counter({"dittos": len(true), "marks": len(marks), "true marks": found})


def _numbered(lines: list[Line]) -> list[Entry]:
    middle = max(line.baseline[-1][0] for line in lines) / 4
    numbers = [x for x in lines if SERIAL.fullmatch(x.text) and x.baseline[0][0] < middle]
    entries = [[number] for number in sorted(numbers, key=lambda line: line.baseline[0][1])]
    tops = [entry[0].baseline[0][1] for entry in entries]
    for line in lines:
        x, y = line.baseline[0]
        k = np.searchsorted(tops, y + RAISED[line.baseline[-1][0] - x > PROSE], "right") - 1
        if k >= 0 and line not in numbers and line.text not in SIGNED:
            entries[k].append(line)
    return entries


def _named(lines: list[Line]) -> list[Entry]:
    entries = [[line] for line in lines if not line.text[0].isdigit()]
    for date in (line for line in lines if line.text[0].isdigit()):
        x, y = date.baseline[0]
        ends = np.array([entry[0].baseline[-1] for entry in entries])
        before = np.array([entry[0].baseline[0][0] < x for entry in entries])
        apart = np.abs(ends - (x, y)) @ (1, 20)
        entries[np.where(before, apart, np.inf).argmin()].append(date)
    # A line that has no date is a note on an entry.
    return [entry for entry in entries if re.search("[0-9]{4}", entry[-1].text)]


def _cells(blocks: list[Block]) -> dict[int, Cell]:
    """By the number of each block that is a cell."""
    cells, table, last = {}, 0, (0, -1)
    for k, block in enumerate(blocks):
        if block.cell:
            table, last = table + (block.cell <= last), block.cell
            cells[k] = (table, *block.cell)
    return cells


def _places(true: Sequence[Line], blocks: list[Block]) -> dict[Line, int]:
    """The block that most of each true line lies along, if a third of it lies along any."""
    paths = [points_along(line) for line in true]
    owners = [k for k, block in enumerate(blocks) for _ in block.lines]
    found = [points_along(line) for block in blocks for line in block.lines]
    if not found:
        return {}
    tree, reach, places = KDTree(np.vstack(found)), pitch_of(paths) / 2, {}
    for line, path in zip(true, paths, strict=True):
        distances, nearest = tree.query(path)
        votes = Counter(owners[k // len(path)] for k in nearest[distances < reach])
        if votes.total() > len(path) / 3:
            places[line] = votes.most_common(1)[0][0]
    return places
