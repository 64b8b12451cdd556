"""Whether a label can be what its image shows."""

from copista.learner.errors import Misfit
from copista.learner.imaging.geometry import size
from copista.learner.reading.model import Model
from copista.learner.text import GAP, bare
from copista.learner.training.sample import Sample

NARROWEST = 1.5
"""Pixels that a character needs, at the very least."""
PROPORTION = (0.25, 25.0)
"""The width of any script's characters lies in this range, in spreads of their ink."""
TOLERANCE = 4.0
"""How many times wider or narrower than the hand's usual a label's characters may be."""
SLACK = 2
"""Characters by which a label may be out anyway: a dash is long, and a superscript is short."""


def check_fit(sample: Sample, model: Model | None) -> None:
    """Raise `Misfit` if a label is far too long or short, for any hand or for that of `model`."""
    length = len(sample.characters)
    width, spread, _ = size(sample.ink, model.geometry.slant if model else 0.0)
    fewest, most = width / spread / PROPORTION[1], width / max(spread * PROPORTION[0], NARROWEST)
    if model:
        # By width alone and by width over height, so that a scan at another size still fits.
        g = model.geometry
        expected = (width / g.width, width / g.width * g.spread / spread)
        fewest, most = min(expected) / TOLERANCE, min(most, max(expected) * TOLERANCE)
    if length > most + SLACK:
        raise Misfit(f"the label {sample.text!r} is far too long for the writing in its image")
    # A gap may be any length, and so may a label with no letters, such as a dash.
    if length < fewest - SLACK and GAP not in sample.text and bare(sample.text):
        raise Misfit(f"the label {sample.text!r} is far too short for the writing in its image")
