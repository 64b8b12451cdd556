"""Runs of word labels that have slipped by one place, so that each names its neighbour's image.

One such label looks like the correction of a badly misread word, so only the run gives it away.
"""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from copista.learner.direction import reordered
from copista.learner.engines.sample import Sample
from copista.learner.text import bare

UNLIKE, LIKE = 0.5, 0.66
"""A label is astray if it is no more similar than the first to its own reading. It names another
image if it is more similar than the second to that one's reading."""
REACH = 3
"""A label that is astray belongs to a run if it lies within so many places of a slip."""


def slipped(samples: Sequence[Sample], readings: Sequence[str]) -> dict[int, str]:
    """An objection to each sample of a run, by its number. The samples are in their order."""
    texts, read = [bare(sample.text) for sample in samples], list(map(bare, readings))
    similarity = Levenshtein.normalized_similarity
    astray = [
        sample.unit == "word" and similarity(text, reading) <= UNLIKE
        for sample, text, reading in zip(samples, texts, read, strict=True)
    ]

    def names(label: int, image: int) -> bool:
        return len(texts[label]) > 1 and similarity(texts[label], read[image]) > LIKE

    slips = {
        k
        for k in range(1, len(samples))
        if astray[k - 1] and astray[k] and (names(k - 1, k) or names(k, k - 1))
    }
    return {
        sample.number: f"{reordered(sample.text)!r} does not match the writing; it and the labels "
        "beside it seem to have slipped by one place"
        for k, sample in enumerate(samples)
        if astray[k] and not slips.isdisjoint(range(k - REACH + 1, k + REACH))
    }
