"""How many lines and words the 2016 thesis's preprocessing finds on Washington's test pages."""

from collections.abc import Iterator
from pathlib import Path

from skimage.filters import threshold_otsu

from benchmarks.figure import Figure
from copista.clients.inputs.finding import find_pages
from copista.clients.inputs.source import Source
from copista.learner.imaging.decoding import decode
from copista.learner.layout import thesis

GAP = 0.15
"""Between two words, as a share of their line's height."""


def run(corpora: Path) -> Iterator[Figure]:
    lines = words = true_lines = true_words = 0
    for source in find_pages([corpora / "washington/pages/test"]):
        if not isinstance(source, Source) or (page := source.page()) is None:
            raise ValueError("Washington's test pages must be scans with their layout")
        truth = [line for block in page.blocks for line in block.lines]
        true_lines += len(truth)
        true_words += sum(len(line.words) for line in truth)
        grey = thesis.stretch_contrast(decode(source.image()))
        ink = thesis.deskew(grey < threshold_otsu(grey)) > 0.5
        for top, bottom in thesis.split_lines(ink):
            line = ink[top:bottom]
            upright = thesis.remove_slant(line, thesis.find_slant(line)) > 0.5
            lines += 1
            words += len(thesis.split_words(upright, GAP * len(line)))
    yield Figure("Thesis's preprocessing: lines cut", f"{lines}, where there are {true_lines}")
    yield Figure("Thesis's preprocessing: words cut", f"{words}, where there are {true_words}")
