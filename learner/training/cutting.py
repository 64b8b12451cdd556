"""Cutting a labelled strip into its characters with the network."""

from dataclasses import replace

import numpy as np

from copista.learner.arrays import Floats, Ints, enlarged
from copista.learner.features.gradients import describe
from copista.learner.features.network import Network
from copista.learner.imaging.strip import CHARACTER_WIDTH, FRAME, Geometry, straighten
from copista.learner.reading.graph import (
    LONGEST,
    REJECT,
    align,
    edge_scores,
    edges_of,
    regrets,
    rejects,
)
from copista.learner.training.sample import Sample
from copista.learner.training.specimen import Specimen

UNKNOWN = -5.0
"""The log probability, on every edge, of a character that the network has not met."""
HARD_POOL = 4
"""Hard rejects that are remembered for each character."""
EVEN_WIDTHS = 0.3
"""The weight of a preference for cuts of ordinary width."""
FRAMES_A_CHARACTER = (2.0, LONGEST - 2.0)
"""A strip outside this range is stretched into it, so that its label can always be aligned."""


def specimen_of(sample: Sample, geometry: Geometry, characters: tuple[str, ...]) -> Specimen:
    """A sample's strip, cut evenly for now."""
    ink, classes = sample.ink, np.array([characters.index(c) for c in sample.characters])
    strip = straighten(ink, geometry)
    fewest, most = FRAMES_A_CHARACTER[0] * (len(classes) - 1), FRAMES_A_CHARACTER[1] * len(classes)
    for _ in range(8):  # Gaps do not scale with the rest, so one step may fall short.
        if fewest < strip.frames <= most:
            break
        ratio = strip.frames / (fewest + 2 if strip.frames <= fewest else most - 1)
        geometry = replace(geometry, width=geometry.width * ratio)
        strip = straighten(ink, geometry)
    nodes = np.linspace(0, strip.frames, len(classes) + 1).round().astype(np.int64)
    cuts = np.stack([nodes[:-1], nodes[1:]], axis=1)
    return Specimen(strip.pixels, cuts, classes, np.full(len(classes), sample.number))


def cut(specimen: Specimen, network: Network) -> None:
    """Align a specimen's characters to its strip, and note its hard rejects."""
    edges = edges_of(specimen.frames)
    guesses = _guesses(specimen, edges, network)
    classes = max(network.classes, int(specimen.classes.max()) + 1)
    scores = edge_scores(enlarged(guesses, (len(edges), classes), UNKNOWN), edges)
    widths = np.log((edges[:, 1:] - edges[:, :1]) * (FRAME / CHARACTER_WIDTH), dtype=np.float32)
    path = align(edges, scores - EVEN_WIDTHS * widths**2, specimen.classes)
    if len(path):
        specimen.cuts = edges[path]
    _note_hard_rejects(specimen, edges, guesses)


def mine(specimen: Specimen, network: Network) -> None:
    """Note the hard rejects of a specimen whose cuts are certain."""
    edges = edges_of(specimen.frames)
    _note_hard_rejects(specimen, edges, _guesses(specimen, edges, network))


def _guesses(specimen: Specimen, edges: Ints, network: Network) -> Floats:
    return network.log_probabilities(network.embed(describe(specimen.pixels, edges * FRAME)))


def _note_hard_rejects(specimen: Specimen, edges: Ints, guesses: Floats) -> None:
    promise = edge_scores(guesses[:, REJECT + 1 :].max(axis=1, keepdims=True), edges)[:, 0]
    wrong = rejects(edges, specimen.cuts)
    temptation = promise[wrong] - regrets(edges, promise)[wrong]
    hardest = np.argsort(-temptation, kind="stable")[: HARD_POOL * len(specimen.cuts)]
    specimen.hard = edges[wrong[hardest]]
