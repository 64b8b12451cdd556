"""Cutting a labelled strip into its characters with the network."""

from dataclasses import replace

import numpy as np

from copista.learner.arrays import Floats, Ints, enlarged
from copista.learner.features.gradients import describe
from copista.learner.features.network import Network
from copista.learner.imaging.geometry import zooms
from copista.learner.imaging.ink import Ink
from copista.learner.imaging.strip import FRAME, Geometry, Strip, straighten
from copista.learner.reading.graph import (
    GAP_CLASS,
    REJECT,
    edge_scores,
    edges_of,
    oddness,
    promise,
    regrets,
    rejects,
)
from copista.learner.text import GAP
from copista.learner.training.sample import Sample
from copista.learner.training.specimen import Specimen

UNKNOWN = -5.0
"""The log probability, on every edge, of a character that the network has not met."""
MARGIN = -2.5
"""What it costs to leave ink before or after the label unread, as a space."""
GAP_COST = 0.2
"""What each frame of a gap costs, so that it takes no more than it must."""
DISCORD = 0.55
"""A line with more discord than this has a wrong or partial label."""
HARD_POOL = 4
"""Hard rejects that are remembered for each character."""
EVEN_WIDTHS = 0.3
"""The weight of a preference for cuts of ordinary width."""
FRAMES_A_CHARACTER = (2.0, 18.0)
"""A strip outside this range is stretched into it, so that its label can always be aligned."""


def strip_for(sample: Sample, ink: Ink, geometry: Geometry) -> Strip:
    """The strip of a sample's ink, with a width to which its label can be aligned."""
    length = len(sample.characters)
    if sample.unit != "character":
        geometry = geometry.zoomed(zooms(ink, geometry)[0])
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


def specimen_of(sample: Sample, geometry: Geometry, characters: tuple[str, ...]) -> Specimen:
    return evenly_cut(sample, strip_for(sample, sample.ink, geometry), characters)


def evenly_cut(sample: Sample, strip: Strip, characters: tuple[str, ...]) -> Specimen:
    classes = np.array([characters.index(c) for c in sample.characters])
    nodes = np.linspace(0, strip.frames, len(classes) + 1).round().astype(np.int64)
    cuts = np.stack([nodes[:-1], nodes[1:]], axis=1)
    return Specimen(strip.pixels, cuts, classes, np.full(len(classes), sample.number))


def cut(specimen: Specimen, network: Network) -> None:
    """Align a specimen's label to its strip, and note its hard rejects."""
    edges = edges_of(specimen.frames)
    guesses = _guesses(specimen, edges, network)
    classes = max(network.classes, int(specimen.classes.max()) + 1)
    scores = edge_scores(enlarged(guesses, (len(edges), classes), UNKNOWN), edges)
    scores -= EVEN_WIDTHS * oddness(edges)
    best = scores[:, REJECT + 1 :].max(axis=1)
    scores[:, GAP_CLASS] = best - GAP_COST * np.diff(edges)[:, 0]
    specimen.align(scores, MARGIN)
    _note_hard_rejects(specimen, edges, guesses)


def mine(specimen: Specimen, network: Network) -> None:
    """Note the hard rejects of a specimen whose cuts are certain."""
    edges = edges_of(specimen.frames)
    _note_hard_rejects(specimen, edges, _guesses(specimen, edges, network))


def _guesses(specimen: Specimen, edges: Ints, network: Network) -> Floats:
    return network.log_probabilities(network.embed(describe(specimen.pixels, edges * FRAME)))


def _note_hard_rejects(specimen: Specimen, edges: Ints, guesses: Floats) -> None:
    scores = promise(guesses, edges)
    wrong = rejects(edges, specimen.cuts)
    temptation = scores[wrong] - regrets(edges, scores)[wrong]
    hardest = np.argsort(-temptation, kind="stable")[: HARD_POOL * len(specimen.cuts)]
    specimen.hard = edges[wrong[hardest]]
