"""Training rows: items set end to end, each with its own width, slant and height.

Every row is equally wide, so a batch has next to no padding. A row is only a plan, of which columns
of the tape to take and where to put them. `distortions.py` draws it on the device.
"""

import math
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from copista.learner.arrays import Bytes
from copista.learner.network.strip import SPREAD
from pretraining.fine_strips import FINER, ROW_EDGES, middles
from pretraining.items import Item, Items
from pretraining.tape import Line
from pretraining.transcripts import classes

ROW_WIDTH = 1_024
"""Columns of a row, as the reader sees it."""
FINE_WIDTH = 1_792
"""The most columns of the tape that a row takes."""
FINE_ROOM = FINE_WIDTH - 40
"""The rest stay blank, for the end of a row that no item fills."""
MOST_CHARACTERS = 150
NARROWEST = 5
"""Columns for each character of an item. With fewer, CTC may have too few frames for its text."""
FULL, MISFITS = 30, 5
"""A row is done when so few columns are left, or when so many items did not fit."""

SQUEEZE, SQUEEZE_LIMITS = 0.15, (-0.4, 0.35)
"""The deviation and the bounds of the log of how much an item is narrowed."""
SLANT, FONT_SLANT, ZOOM, DROP = 0.14, 0.17, 0.15, 0.7
"""Deviations of an item's `Pose`."""
MISMEASURED, MORE_SLANT, MORE_ZOOM = 0.15, 0.18, 0.16
"""The share of items that get too much slant and spread, as long flourishes make them seem, and
the deviations of what they get."""
WORD_SLANT, WORD_ZOOM_LIMITS = 0.12, (0.6, 1.8)
"""The deviation of the error in a lone word's slant, and the bounds of that in its spread."""


class Pose(NamedTuple):
    """How an item is drawn from its fine strip."""

    slant: float
    zoom: float
    """The log of how much more of the strip's height is shown, so that the writing shrinks."""
    drop: float
    """How far below the strip's centre line that of the row lies, in the units of `SPREAD`."""


class Rows(NamedTuple):
    columns: Tensor
    """(n, FINE_WIDTH): the columns of the tape that each row takes."""
    places: Tensor
    """(n, 4, ROW_WIDTH): for each column of a row, where it lies among those, and its `Pose`."""
    labels: Tensor
    """(n, MOST_CHARACTERS): the classes of each row's text."""
    lengths: Tensor
    """(n,): how many of them it has."""

    @classmethod
    def blank(cls, count: int) -> "Rows":
        places = torch.zeros(count, 1 + len(Pose._fields), ROW_WIDTH)
        places[:, 0] = FINE_WIDTH - 1
        columns = torch.zeros(count, FINE_WIDTH, dtype=torch.int32)
        labels = torch.zeros(count, MOST_CHARACTERS, dtype=torch.int64)
        return cls(columns, places, labels, torch.zeros(count, dtype=torch.int64))

    def fill(self, row: int, placed: list[tuple[Item, int, Pose]]) -> None:
        """Set items end to end in a row, each with the width that it is to have there."""
        columns, places = self.columns[row].numpy(), self.places[row].numpy()
        x = taken = 0
        for item, width, pose in placed:
            places[0, x : x + width] = taken + (np.arange(width) + 0.5) * item.width / width
            places[1:, x : x + width] = np.array(pose)[:, None]
            x += width
            for span in item.spans:
                columns[taken : taken + len(span)] = np.arange(span.start, span.stop)
                taken += len(span)
        label = classes(" ".join(item.text for item, _, _ in placed))
        self.labels.numpy()[row, : len(label)] = label
        self.lengths.numpy()[row] = len(label)


def training_rows(items: Items, tape: Bytes, count: int, rng: Random) -> Rows:
    rows = Rows.blank(count)
    for row in range(count):
        rows.fill(row, _placed(items, tape, rng))
    return rows


def plain_rows(lines: list[Line]) -> Rows:
    """A row for each line that fits in one, as the product would see the line."""
    fitting = [
        line
        for line in lines
        if len(line.span) <= FINER * ROW_WIDTH and len(line.text) <= MOST_CHARACTERS
    ]
    rows = Rows.blank(len(fitting))
    for row, line in enumerate(fitting):
        item = Item("line", line.text, [line.span])
        rows.fill(row, [(item, round(item.width / FINER), Pose(0, 0, 0))])
    return rows


def _placed(items: Items, tape: Bytes, rng: Random) -> list[tuple[Item, int, Pose]]:
    placed = []
    left, fine_left, characters_left, misfits = ROW_WIDTH, FINE_ROOM, MOST_CHARACTERS, 0
    while left > FULL and misfits < MISFITS:
        step = FINER * math.exp(_clipped(rng.gauss(0, SQUEEZE), *SQUEEZE_LIMITS))
        room = min(left * step, fine_left)
        item = items.draw(room, rng)
        width, characters = int(item.width / step), len(item.text)
        is_legible = width >= (characters + 2) * NARROWEST
        if is_legible and item.width <= room and 0 < characters <= characters_left:
            placed.append((item, width, _pose(item, tape, rng)))
            left -= width
            fine_left -= item.width
            characters_left -= characters + 1
        else:
            misfits += 1
    return placed


def _pose(item: Item, tape: Bytes, rng: Random) -> Pose:
    slant = rng.gauss(0, FONT_SLANT if item.kind == "font" else SLANT)
    zoom, drop = rng.gauss(0, ZOOM), rng.gauss(0, DROP)
    if item.kind == "word":
        # The product measures a lone word by its own ink, or partly so once it knows the hand.
        _, span, _ = item.spans
        centre, spread = _measured(tape[span.start : span.stop])
        slant += rng.gauss(0, WORD_SLANT)
        zoom += math.sqrt(rng.random()) * math.log(_clipped(spread / SPREAD, *WORD_ZOOM_LIMITS))
        drop += centre
    elif rng.random() < MISMEASURED:
        slant += abs(rng.gauss(0, MORE_SLANT))
        zoom += abs(rng.gauss(0, MORE_ZOOM))
    return Pose(slant, zoom, drop)


def _measured(pixels: Bytes) -> tuple[float, float]:
    """The centre of a fine strip's ink, and the ink's median distance from it."""
    depths, mass = middles(ROW_EDGES), pixels.sum(axis=0) * np.diff(ROW_EDGES) + 1e-3
    centre = np.average(depths, weights=mass)
    distances = np.abs(depths - centre)
    order = np.argsort(distances)
    return centre, distances[order][np.searchsorted(np.cumsum(mass[order]), mass.sum() / 2)]


def _clipped(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
