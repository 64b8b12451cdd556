"""Which images to label next."""

from collections.abc import Sequence

import numpy as np

from copista.learner.assistance.trace import MARK_SYMBOL, unpacked

RARITY = 0.25
"""A letter's worth falls with how often it is read, to this power."""
REPEAT = 0.35
"""What is left of a pair of letters' worth each time that a chosen image holds it."""
LENGTH = 0.3
"""An image's worth is divided by its length to this power, since a long label is more work."""


def most_instructive(traces: Sequence[bytes], count: int) -> list[int]:
    """The indices of the traces whose labels would teach most, best first.

    Each character is worth its doubt, and more if it is rare. Choosing an image lowers the worth of
    the same pairs of letters elsewhere, so the choices are unlike each other.
    """
    count = min(count, len(traces))
    rows, starts = unpacked(traces)
    read = np.flatnonzero(rows["doubt"])
    if not len(read):
        return [k * len(traces) // count for k in range(count)]
    images = np.searchsorted(starts, read, side="right") - 1
    symbols = rows["symbol"][read].astype(np.int64)
    _, letters, uses = np.unique(symbols, return_inverse=True, return_counts=True)
    before = np.where(np.diff(images, prepend=-1) == 0, np.roll(letters, 1) + 1, 0)
    pairs = letters * (len(uses) + 1) + before
    worth = rows["doubt"][read] * (uses[letters] + 10.0) ** -RARITY
    worth[symbols <= MARK_SYMBOL] /= 2
    worth /= np.bincount(images)[images] ** LENGTH
    chosen: list[int] = []
    for _ in range(count):
        totals = np.bincount(images, worth, len(traces))
        totals[chosen] = -1
        chosen.append(int(totals.argmax()))
        worth[np.isin(pairs, pairs[images == chosen[-1]])] *= REPEAT
    return chosen
