"""How large a hand usually writes, since one word alone says little of its own size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from copista.learner.arrays import Doubles
from copista.learner.engines.default.alphabet import length
from copista.learner.engines.sample import Sample
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.measuring import thickness
from copista.learner.network.strip import Build, measured, slant_of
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
            (slant, *sizes), pixels, pen = _measured(sample.ink, sample.unit)
            lone, count = sample.unit == "character", length(sample.text)
            rows.append([sample.number, lone, count, slant, *np.log([*sizes, pen, pixels / count])])
        return cls(np.reshape(rows, (-1, 8)))

    def changed(self, added: list[Sample], forgotten: Sequence[int]) -> "Sizes":
        kept = self.rows[~np.isin(self.rows[:, 0], forgotten)]
        rows = np.vstack([kept, Sizes.of(added).rows])
        return Sizes(np.vstack([rows[rows[:, 1] == lone][-WINDOW:] for lone in (False, True)]))

    def summary(self) -> Doubles:
        """A row for running text and one for lone characters, which stand for all and name none."""
        usual = [(lone, each) for lone, each in enumerate(self._usual) if each]
        rows = [[-1, lone, RIPE * ripeness**0.5, *medians] for lone, (ripeness, *medians) in usual]
        return np.reshape(rows, (-1, 8))

    def build(self, ink: Ink, unit: Unit) -> tuple[Build, float, float]:
        """An image's likely build, its length in pixels, and how far the build is its own guess."""
        own, pixels, pen = _measured(ink, unit)
        lone = unit == "character"
        if not (usual := self._usual[lone] or self._usual[False]):
            return own, pixels, 1.0
        ripeness, slant, spread, seeming, stroke, width = usual
        count = 1 if lone else max(pixels / own.width, 1)
        larger = np.log([own.spread, own.width, pen]) - (spread, seeming, stroke)
        weights = 1 / (NOISE**2 / count + DRIFT**2)
        zoom = weights @ larger / weights.sum()
        foreign = 1 - np.exp(-((zoom**2 * weights.sum() / FOREIGN**2) ** 2))
        zoom *= foreign
        shares = count / (count + ripeness * TRUST)
        sizes = np.exp(np.add((spread, width), zoom) + shares[1:] * (larger[:2] - zoom))
        return (
            Build(slant + shares[0] * (own.slant - slant), *sizes),
            pixels,
            max(foreign, 1 - ripeness),
        )

    @cached_property
    def _usual(self) -> list[list[float]]:
        """For running text and for lone characters: how ripe they are, and the medians."""
        return [_medians(self.rows[self.rows[:, 1] == lone, 2:]) for lone in (False, True)]


def proportioned(build: Build) -> Build:
    """Flourishes and neighbours' tails add to a spread, so a large one is partly distrusted."""
    return build._replace(spread=min(build.spread, (build.spread * TALL * build.width) ** 0.5))


def _medians(rows: Doubles) -> list[float]:
    if not len(rows):
        return []
    medians = np.quantile(rows[:, 1:], 0.5, 0, method="inverted_cdf", weights=rows[:, 0])
    return [min(max(rows[:, 0].sum() / RIPE, len(rows) / WINDOW), 1) ** 2, *medians.tolist()]


def _measured(ink: Ink, unit: Unit) -> tuple[Build, float, float]:
    """What `measured` gives, and the thickness of the pen."""
    build, pixels = measured(ink, slant_of(ink))
    if unit == "character":
        build = build._replace(spread=LONE * build.spread, width=LONE * build.width)
    return build, pixels, ink.step * thickness(ink.pixels)
