"""The line finder's thresholds, and how clearly a page must read better upside down."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.constants.source import Fitted, losses
from benchmarks.layout import matched_by_baselines
from copista.clients.inputs.finding import find_pages
from copista.learner.arrays import Bytes, Floats
from copista.learner.imaging.decoding import decode
from copista.learner.layout import baselines, legibility
from copista.learner.layout.finding import find_layout
from copista.learner.layout.page import Line
from copista.learner.layout.sheet import make_sheets
from copista.learner.network import finder
from copista.learner.network.finder import marks

CORPORA = ("zifar", "dialogos", "photographs", "registers", "name-index")
"""Those whose truth has baselines."""
THRESHOLDS = {
    "MARKED": (0.15, 0.22, 0.3, 0.4),
    "END": (0.25, 0.35, 0.5),
    "LIKELY": (0.3, 0.4, 0.5),
    "SURE": (0.5, 0.57, 0.65),
}
MISSED = 2
"""A missed line is as bad as so many false ones, the more so as the truth leaves some out."""
CHANCE = 3
"""Faults by which two equally good values may differ on so few pages."""


def finder_thresholds(corpora: Path) -> Iterator[Fitted]:
    """One after another. A value stays as it is set unless another is clearly better."""
    with patch.object(finder, "marks", _marks):
        for name, values in THRESHOLDS.items():
            tried = dict.fromkeys([getattr(baselines, name), *values])
            found = losses(baselines, name, tried, lambda: faults(corpora))
            found[getattr(baselines, name)] -= CHANCE
            yield baselines, name, min(found, key=found.get)


def faults(corpora: Path) -> int:
    count = 0
    for grey, true in _pages(corpora):
        found = [line for block in find_layout(grey) for line in block.lines]
        matched = matched_by_baselines(true, found)
        count += MISSED * (len(true) - matched) + len(found) - matched
    return count


def upright(corpora: Path) -> Iterator[Fitted]:
    """A page in a mirror stands for a script that the starting hand cannot read. It must stay as
    it is, and a page that is upside down must be turned."""
    stay, turn = [], []
    for grey, _ in _pages(corpora):
        sheet, *_ = make_sheets(grey)
        bands = legibility.bands_of(sheet.grey, sheet.longest, sheet.pitch)
        stay.append(legibility.turning_gain([band[:, ::-1] for band in bands]))
        turn.append(legibility.turning_gain([band[::-1, ::-1] for band in bands]))
    print(f"  in a mirror at most {max(stay):.2f}, and upside down at least {min(turn):.2f}")
    yield legibility, "PRESUMPTION", round((max(*stay, 0) + min(turn)) / 2, 2)


@cache
def _pages(corpora: Path) -> list[tuple[Bytes, list[Line]]]:
    return [
        (
            decode(page.image()),
            [Line(x.polygon, x.baseline) for x in page.page().lines if x.baseline],
        )
        for page in find_pages([corpora / name / "train" for name in CORPORA])
    ]


def _marks(grey: Bytes) -> Floats:
    return _remembered(grey.tobytes(), grey.shape)


@cache
def _remembered(pixels: bytes, shape: tuple[int, int]) -> Floats:
    return marks(np.frombuffer(bytearray(pixels), np.uint8).reshape(shape))
