"""Strips whose cuts are known, and the examples that are drawn from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints
from copista.learner.engines.sample import Sample
from copista.learner.engines.thesis.aligner.distortion import distorted
from copista.learner.engines.thesis.aligner.edges import GAP_CLASS, REJECT, align, edges_of, rejects
from copista.learner.engines.thesis.aligner.gradients import describe
from copista.learner.engines.thesis.geometry import FRAME, Geometry, straighten, zoom_of
from copista.learner.imaging.measuring import Strip
from copista.learner.text import GAP

REJECTS = 0.65
"""Edges that are drawn for each character. Those that are no character become rejects."""
DISTORTION = 0.5
FRAMES_A_CHARACTER = (2.0, 18.0)
"""A strip outside this range is stretched into it, so that its label can always be aligned."""


@dataclass
class Specimen:
    strip: Strip
    cuts: Ints
    """Each character's first and last node, shape (n, 2)."""
    classes: Ints

    @classmethod
    def evenly_cut(cls, word: Sample, geometry: Geometry, characters: tuple[str, ...]) -> Self:
        strip, classes = _strip_for(word, geometry), [characters.index(c) for c in word.characters]
        nodes = np.linspace(0, strip.frames, len(classes) + 1).round().astype(np.int64)
        return cls(strip, np.stack([nodes[:-1], nodes[1:]], axis=1), np.array(classes))

    @property
    def pixels(self) -> Bytes:
        return self.strip.pixels

    @property
    def frames(self) -> int:
        return self.strip.frames

    def align(self, scores: Floats) -> None:
        """Cut it where `scores` (edges, classes) fit its label best."""
        cuts, fit = align(edges_of(self.frames), scores, self.classes)
        if np.isfinite(fit):
            self.cuts = cuts

    def examples(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """The features and classes of its characters and some rejects, from a distorted copy."""
        edges, length = edges_of(self.frames), len(self.cuts)
        drawn = edges[rng.integers(len(edges), size=int(REJECTS * length + 1))]
        spans = np.concatenate((self.cuts, drawn[rejects(drawn, self.cuts)]))
        classes = np.full(len(spans), REJECT)
        classes[:length] = self.classes
        if len(gaps := self.cuts[self.classes == GAP_CLASS]):
            known = ((spans[:, 1:] <= gaps[:, 0]) | (spans[:, :1] >= gaps[:, 1])).all(axis=1)
            spans, classes = spans[known], classes[known]
        return describe(*distorted(self.pixels, spans * FRAME, rng, DISTORTION)), classes


def _strip_for(sample: Sample, geometry: Geometry) -> Strip:
    """The strip of a sample's ink, with a width to which its label can be aligned."""
    length, ink = len(sample.characters), sample.ink
    geometry = geometry.zoomed(zoom_of(ink, geometry))
    strip = straighten(ink, geometry)
    fewest, most = FRAMES_A_CHARACTER[0] * (length - 1), FRAMES_A_CHARACTER[1] * length
    if GAP in sample.text:
        most = np.inf
    for _ in range(8):  # Blanks do not scale with the rest, so one step may fall short.
        if fewest < strip.frames <= most:
            break
        ratio = strip.frames / (fewest + 2 if strip.frames <= fewest else most - 1)
        geometry = replace(geometry, width=geometry.width * ratio)
        strip = straighten(ink, geometry)
    return strip
