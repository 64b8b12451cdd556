"""How large a hand usually writes, since one word alone says little of its own size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from copista.learner.arrays import Doubles
from copista.learner.engines.default.alphabet import length
from copista.learner.engines.sample import Sample
from copista.learner.imaging.ink import Ink
from copista.learner.network.strip import LEANING, Build, Measures, measures_of
from copista.learner.results import Unit
from copista.learner.text import GAP

WINDOW = 200
"""The latest labels, which decide what is usual: of running text, and again of lone characters."""
TRUST = np.array([25, 80, 30])
"""The characters at which an image's own slant, spread and width count as much as the usual."""
RIPE = 800
"""What is usual counts in full after this many characters. The first are often a heading's."""
NOISE, DRIFT = np.array([1.1, 0.45, 0.2]), np.array([0.08, 0.1, 0.14])
"""The deviations of the logs of spread, width and pen: in one character, and from line to line."""
FOREIGN = 2.3
"""A size that is this many deviations from the usual is another scan's, and not chance."""
TALL = 0.27
"""A spread of more than this share of a character's width is large."""
LONE = 1.4
"""How much larger writing seems than its usual character does alone."""


@dataclass(frozen=True)
class Sizes:
    rows: Doubles
    """A label's number, whether it is a lone character, its length and slant, and the logs of its
    spread, of its characters' width as measured, of its pen, and of their true width."""

    @classmethod
    def of(cls, samples: list[Sample]) -> "Sizes":
        rows = []
        whole = [sample for sample in samples if GAP not in sample.text]
        kinds = ([s for s in whole if (s.unit == "character") == lone] for lone in (False, True))
        for sample in (sample for kind in kinds for sample in kind[-WINDOW:]):
            row = _row(sample.ink, sample.unit, length(sample.text))
            rows.append([sample.number, sample.unit == "character", *row])
        return cls(np.reshape(rows, (-1, 8)))

    def changed(self, added: list[Sample], forgotten: Sequence[int]) -> "Sizes":
        kept = self.rows[~np.isin(self.rows[:, 0], forgotten)]
        rows = np.vstack([kept, Sizes.of(added).rows])
        return Sizes(np.vstack([rows[rows[:, 1] == lone][-WINDOW:] for lone in (False, True)]))

    def summary(self) -> Doubles:
        """A row for running text and one for lone characters, which stand for all and name none."""
        kinds = [(lone, each) for lone, each in enumerate(self._usual) if each]
        rows = [[-1, lone, RIPE * ripeness**0.5, *medians] for lone, (ripeness, *medians) in kinds]
        return np.reshape(rows, (-1, 8))

    @property
    def are_ripe(self) -> bool:
        """Whether the labels of running text are so many that a page's survey adds nothing."""
        return self._usual[False][:1] == [1]

    def build(self, ink: Ink, unit: Unit, page: Sequence[float] = ()) -> tuple[Build, float]:
        """An image's likely build, and how far no label vouches for that.

        What is `usual` on its `page` stands in for the labels, as far as those are too few.
        """
        (own, pixels, pen), lone = _measured(ink, unit), unit == "character"
        if not ((labels := self._usual[lone] or self._usual[False]) or page):
            return own, 1.0
        taught, *medians = labels or (0, *page)
        if page:
            medians = [taught * a + (1 - taught) * b for a, b in zip(medians, page, strict=True)]
        slant, spread, seeming, stroke, width = medians
        count = 1 if lone else max(pixels / own.width, 1)
        larger = np.log([own.spread, own.width, pen]) - (spread, seeming, stroke)
        weights = 1 / (NOISE**2 / count + DRIFT**2)
        zoom = weights @ larger / weights.sum()
        foreign = 1 - np.exp(-((zoom**2 * weights.sum() / FOREIGN**2) ** 2))
        zoom *= foreign
        shares = count / (count + (1 if page else taught) * TRUST)
        sizes = np.exp(np.add((spread, width), zoom) + shares[1:] * (larger[:2] - zoom))
        return Build(slant + shares[0] * (own.slant - slant), *sizes), max(foreign, 1 - taught)

    @cached_property
    def _usual(self) -> list[list[float]]:
        """For running text and for lone characters: how ripe they are, and the medians."""
        return [_medians(self.rows[self.rows[:, 1] == lone, 2:]) for lone in (False, True)]


def usual(lines: Sequence[tuple[Ink, int]]) -> tuple[float, ...]:
    """How some lines of a page are built, given the number of characters that each has."""
    rows = np.array([_row(ink, "line", count) for ink, count in lines])
    _, slant, spread, seeming, pen, counted = _medians(rows)
    return slant, spread, seeming, pen, seeming + LEANING * (counted - seeming)


def proportioned(build: Build) -> Build:
    """Flourishes and neighbours' tails add to a spread, so a large one is partly distrusted."""
    return build._replace(spread=min(build.spread, (build.spread * TALL * build.width) ** 0.5))


def _medians(rows: Doubles) -> list[float]:
    if not len(rows):
        return []
    medians = np.quantile(rows[:, 1:], 0.5, 0, method="inverted_cdf", weights=rows[:, 0])
    return [min(max(rows[:, 0].sum() / RIPE, len(rows) / WINDOW), 1) ** 2, *medians.tolist()]


def _row(ink: Ink, unit: Unit, count: int) -> list[float]:
    (slant, *sizes), pixels, pen = _measured(ink, unit)
    return [count, slant, *np.log([*sizes, pen, pixels / count])]


def _measured(ink: Ink, unit: Unit) -> Measures:
    (slant, spread, width), pixels, pen = measures_of(ink)
    larger = LONE if unit == "character" else 1
    return Measures(Build(slant, larger * spread, larger * width), pixels, pen)
