"""Searching the test pages for their names, after one training page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from benchmarks import pages
from benchmarks.figure import Figure
from benchmarks.lines import pages_of, taught
from copista.learner.assistance.search import search

HITS = 20
_NAME = regex.compile(r"\b\p{Lu}\p{L}*(?:[-¬]\n\p{Ll}+)?")


def run(corpora: Path) -> Iterator[Figure]:
    for name in ("Washington", "Photographs"):
        corpus = corpora / pages.CORPORA[name]
        hand, test = taught(pages_of(corpus / "train", 1)), pages_of(corpus / "test")
        texts, found = [text for page in test for _, text in page.lines], []
        traces = [hand.read(grey, "line", page=p.survey).trace for p in test for grey, _ in p.lines]
        for word, places in _names(texts).items():
            hits = {hit.index for hit in search(word, traces, [True] * len(traces))[:HITS]}
            found += [place in hits for place in places]
        share = sum(found) / len(found)
        work = f"{name}: occurrences of names whose line is in the first {HITS} hits"
        yield Figure(work, f"{share:.1%} of {len(found)}", "≥ 90%", share >= 0.9)


def _names(texts: Sequence[str]) -> dict[str, list[int]]:
    """Capitalised words of five letters or more, and the lines in which they begin."""
    whole, places = "\n".join(texts), defaultdict(list)
    for match in _NAME.finditer(whole):
        if len(word := regex.sub(r"\P{L}", "", match[0])) >= 5:
            places[word].append(whole.count("\n", 0, match.start()))
    return places
