"""Searching the test pages for their names, after one training page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import regex

from benchmarks import pages
from benchmarks.figure import Figure
from benchmarks.lines import pages_of, taught
from copista.learner.assistance.query import NOISE
from copista.learner.assistance.search import search
from copista.learner.text import bare

CORPORA = ("Washington", "Photographs")
HITS = 20
_NAME = regex.compile(r"\b\p{Lu}\p{L}*(?:[-¬]\n\p{Ll}+)?")


def run(corpora: Path) -> Iterator[Figure]:
    tests = {name: pages_of(corpora / pages.CORPORA[name] / "test") for name in CORPORA}
    texts = {name: [text for p in test for _, text in p.lines] for name, test in tests.items()}
    for name, other in zip(CORPORA, reversed(CORPORA), strict=True):
        hand = taught(pages_of(corpora / pages.CORPORA[name] / "train", 1))
        lines = [(grey, page.survey) for page in tests[name] for grey, _ in page.lines]
        traces = [hand.read(grey, "line", page=survey).trace for grey, survey in lines]
        found = []
        for word, places in names_in(texts[name]).items():
            hits = _lines_found(word, traces)[:HITS]
            found += [place in hits for place in places]
        share = sum(found) / len(found)
        work = f"{name}: occurrences of names whose line is in the first {HITS} hits"
        yield Figure(work, f"{share:.1%} of {len(found)}", "≥ 90%", share >= 0.9)

        letters = bare("".join(texts[name])).replace(" ", "")
        absent = [word for word in names_in(texts[other]) if bare(word) not in letters]
        noise = mean(len(_lines_found(word, traces)) for word in absent)
        work = f"{name}: mean hits of a name that is on no page"
        yield Figure(work, f"{noise:.1f} ({len(absent)} names)")


def _lines_found(word: str, traces: list[bytes]) -> list[int]:
    """The line of each hit that a search gives by default, best first."""
    hits = search(word, traces, [True] * len(traces))
    return [hit.index for hit in hits if hit.confidence >= NOISE]


def names_in(texts: Sequence[str]) -> dict[str, list[int]]:
    """Capitalised words of five letters or more, and the lines in which they begin."""
    whole, places = "\n".join(texts), defaultdict(list)
    for match in _NAME.finditer(whole):
        if len(word := regex.sub(r"\P{L}", "", match[0])) >= 5:
            places[word].append(whole.count("\n", 0, match.start()))
    return places
