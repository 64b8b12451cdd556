"""Strips whose cuts are known, and the examples that are drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from copista.learner.arrays import Bytes, Floats, Ints
from copista.learner.features.gradients import describe
from copista.learner.imaging.strip import FRAME, HEIGHT, WIDEST_GAP
from copista.learner.reading.graph import (
    GAP_CLASS,
    REJECT,
    SPACE_CLASS,
    align,
    edges_of,
    free_path,
    rejects,
)
from copista.learner.training.distortion import distorted

RANDOM_REJECTS = 0.5
HARD_REJECTS = 1.1
"""Rejects drawn for each character: from all, and from those that the model likes."""

DISCORD_FLOOR = 20.0
"""Keeps the discord of a short label, which says little, low."""
DROP, REACH = 2.5, 9
"""The deviation and the limit, in pixels, of a lone character's height in a made-up word."""
SEAM, LINK = 2, 1.0
"""Columns at a character's side in which strokes meet, and the weight of their meeting."""


class Examples(NamedTuple):
    features: Floats
    classes: Ints
    owners: Ints


@dataclass
class Specimen:
    pixels: Bytes
    cuts: Ints
    """Each character's first and last node, shape (n, 2)."""
    classes: Ints
    """Those of the label, and perhaps a space before or after them."""
    owners: Ints
    """The label that each character came from."""
    hard: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """Edges that are no character, but that the model takes for one."""
    discord: float = 0.0
    """Of a line: how far its label's path falls short of the best, as a share of how far the same
    label backwards does. That is near 0 for a true label and near 1 for a wrong one, however much
    or little the model knows."""
    shortfall: float = 0.0
    """How far its label's path falls short of the best, plainly."""
    rival: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The classes along that best path."""

    @property
    def frames(self) -> int:
        return len(self.pixels[0]) // FRAME

    @property
    def text(self) -> Ints:
        """The classes of the label."""
        first, last = (int(self.classes[end] == SPACE_CLASS) for end in (0, -1))
        return self.classes[first : len(self.classes) - last]

    @property
    def is_line(self) -> bool:
        return SPACE_CLASS in self.classes[1:-1].tolist()

    def align(self, scores: Floats, margin: float = -np.inf) -> None:
        """Cut it where `scores` (edges, classes) fit its label best, and note its discord."""
        edges = edges_of(self.frames)
        cuts, classes, fit = align(edges, scores, self.text, margin)
        if not np.isfinite(fit):
            return
        self.cuts, self.classes = cuts, classes
        self.owners = np.full(len(cuts), self.owners[0])
        ideal, self.rival = free_path(edges, scores)
        self.shortfall = float(ideal - fit)
        if self.is_line:
            decoy = align(edges, scores, self.text[::-1].copy(), margin)[2]
            self.discord = float((ideal - fit) / (ideal - decoy + DISCORD_FLOOR))

    def examples(self, rng: np.random.Generator, distortion: float = 0.0) -> Examples:
        """Its characters and some rejects, from a copy distorted by so many usual amounts."""
        edges, length = edges_of(self.frames), len(self.cuts)
        drawn = edges[rng.integers(len(edges), size=int(1.3 * RANDOM_REJECTS * length + 1))]
        hard = self.hard[rng.permutation(len(self.hard))[: round(HARD_REJECTS * length)]]
        spans = np.concatenate((self.cuts, drawn[rejects(drawn, self.cuts)], hard))
        classes = np.full(len(spans), REJECT)
        classes[:length] = self.classes
        owners = self.owners[np.searchsorted(self.cuts[:-1, 1], spans.sum(axis=1) / 2)]
        if len(gaps := self.cuts[self.classes == GAP_CLASS]):
            known = ((spans[:, 1:] <= gaps[:, 0]) | (spans[:, :1] >= gaps[:, 1])).all(axis=1)
            spans, classes, owners = spans[known], classes[known], owners[known]
        pixels, columns = self.pixels, spans * FRAME
        if distortion:
            pixels, columns = distorted(pixels, columns, rng, distortion)
        return Examples(describe(pixels, columns), classes, owners)


def joined(parts: Sequence[Specimen], rng: np.random.Generator, spaced: bool) -> Specimen:
    """A made-up word from characters or, if `spaced`, a made-up line from words."""
    pieces: list[Specimen] = []
    for part in parts:
        if spaced and pieces and SPACE_CLASS not in (pieces[-1].classes[-1], part.classes[0]):
            frames = int(rng.integers(1, WIDEST_GAP // FRAME + 1))
            gap = np.zeros((HEIGHT, frames * FRAME), np.uint8)
            space = Specimen(gap, np.array([[0, frames]]), np.array([SPACE_CLASS]), part.owners[:1])
            pieces.append(space)
        pieces.append(part if spaced else _linked(part, pieces[-1] if pieces else None, rng))
    starts = np.cumsum([0] + [piece.frames for piece in pieces])
    return Specimen(
        np.hstack([piece.pixels for piece in pieces]),
        np.vstack([piece.cuts + start for piece, start in zip(pieces, starts, strict=False)]),
        np.concatenate([piece.classes for piece in pieces]),
        np.concatenate([piece.owners for piece in pieces]),
        np.vstack([piece.hard + start for piece, start in zip(pieces, starts, strict=False)]),
    )


def _linked(character: Specimen, before: Specimen | None, rng: np.random.Generator) -> Specimen:
    """A lone character at a height where its stroke continues that of the one before.

    Broken strokes would tell the network where the cuts are, which real words do not.
    """
    drops = np.arange(-REACH, REACH + 1)
    merit = -0.5 * ((drops - rng.normal(0, DROP)) / REACH) ** 2
    if before is not None:
        leaving = before.pixels[:, -SEAM:].max(axis=1) / 255
        entering = character.pixels[:, :SEAM].max(axis=1) / 255
        overlap = np.correlate(np.pad(leaving, REACH), entering)
        merit += LINK * overlap / (overlap.max() + 1)
    top = REACH - drops[merit.argmax()]
    pixels = np.pad(character.pixels, ((REACH, REACH), (0, 0)))[top : top + HEIGHT]
    pixels[:, 0], pixels[:, -1] = pixels[:, :SEAM].max(axis=1), pixels[:, -SEAM:].max(axis=1)
    return replace(character, pixels=pixels)
