"""That teaching only helps, in process: with each line, across scribes, and after an undo."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from benchmarks import pages, ten_pages
from benchmarks.figure import Figure
from benchmarks.lines import Page, each_corpus, lines_of, pages_of, scored, shares, taught
from copista import Hand
from copista.clients.inputs.samples import Sample

STEPS = (0, 1, 5, 10, pages.FEW)
WRONG = 60


def curve(corpora: Path, plot: Path | None) -> Iterator[Figure]:
    curves = {}
    for name, corpus in each_corpus(corpora):
        rates = curves[name] = [_rate(corpus, count) for count in STEPS]
        met = all(later <= earlier + 0.003 for earlier, later in pairwise(rates))
        yield Figure(f"{name}: CER after {STEPS} lines", shares(*rates), "never 0.3 worse", met)
    if plot:
        _plot(curves, plot.with_stem(f"{plot.stem}-lines"))


def scribes(corpora: Path) -> Iterator[Figure]:
    folders = dict(each_corpus(corpora))
    for pair in combinations(folders, 2):
        hand = taught([page for name in pair for page in _lessons(folders[name], pages.FEW)])
        for name, corpus in folders.items():
            rate = scored(hand, pages_of(corpus / "test")).cer
            alone = _rate(corpus, pages.FEW * (name in pair))
            most = 1.08 * alone if name in pair else alone + 0.005
            work = f"Taught {' and '.join(pair)}: CER of {name}; in a hand of its own"
            yield Figure(work, shares(rate, alone), f"≤ {most:.1%}", rate <= most)


def strangers(corpora: Path) -> Iterator[Figure]:
    """Each corpus's test lines are read with no page, by its own hand and by the other three."""
    folders = dict(each_corpus(corpora))
    for name, corpus in folders.items():
        lines = [Page(lines_of(corpus / "test"), None)]
        untaught = scored(Hand(), lines).cer
        rates = {other: scored(_hand(folders[other], pages.FEW), lines).cer for other in folders}
        own, worst = rates.pop(name), max(rates.values())
        work = f"{name}, no page: CER untaught; by its own hand; by the worst other"
        yield Figure(work, shares(untaught, own, worst), "≤ 0.5 more", worst <= untaught + 0.005)


def initials(corpora: Path) -> Iterator[Figure]:
    index = dict(each_corpus(corpora, {"index": "name-index"}))["index"]
    test = [(*line, page.survey) for page in pages_of(index / "test") for line in page.lines]
    test = [(grey, text, survey) for grey, text, survey in test if text[0] in "OPQR"]
    before, after = (
        np.mean([hand.read(grey, "line", page=page).text[:1] == t[0] for grey, t, page in test])
        for hand in (Hand(), taught(pages_of(index / "train")))
    )
    work = "Initials O to R read rightly: untaught; after the page of M and N"
    yield Figure(work, shares(before, after), "no fewer", after >= before)


def mistakes(corpora: Path) -> Iterator[Figure]:
    """A hand of one page of words gets some of the next page's, each with its neighbour's text."""
    (first, second, *_), test, hand = ten_pages.pages(corpora), ten_pages.test(corpora), Hand()
    hand.hurry()
    for word in first:
        hand.learn(word.load(), word.text)
    hand.settle()
    before = _word_errors(hand, test)
    slipped = pairwise(second[: WRONG + 1])
    labels = [hand.learn(word.load(), following.text).label for word, following in slipped]
    hand.settle()
    yield Figure(f"Of {WRONG} slipped word labels, those set aside", str(len(hand.set_aside)))
    during = _word_errors(hand, test)
    hand.forget(*labels)
    hand.settle()
    rates = shares(before, during, _word_errors(hand, test))
    yield Figure("WER before them; with them; once they are undone", rates)


@cache
def _rate(corpus: Path, count: int) -> float:
    return scored(_hand(corpus, count), pages_of(corpus / "test")).cer


@cache
def _hand(corpus: Path, count: int) -> Hand:
    return taught(_lessons(corpus, count)) if count else Hand()


def _lessons(corpus: Path, count: int) -> list[Page]:
    lessons = []
    for page in pages_of(corpus / "train", 2):
        lessons.append(page._replace(lines=page.lines[:count]))
        count -= len(lessons[-1].lines)
    return lessons


def _word_errors(hand: Hand, words: list[Sample]) -> float:
    return float(np.mean([hand.read(word.load()).text != word.text for word in words]))


def _plot(curves: dict[str, list[float]], path: Path) -> None:
    import matplotlib.figure
    import matplotlib.ticker

    axes = (figure := matplotlib.figure.Figure(figsize=(6.4, 4), layout="tight")).subplots()
    for name, rates in curves.items():
        axes.plot(STEPS, np.multiply(rates, 100), marker="o", label=name)
    axes.set(xlabel="lines taught", ylabel="CER %", xticks=STEPS, yscale="log")
    axes.set_yticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    axes.yaxis.set_minor_locator(matplotlib.ticker.NullLocator())
    axes.grid(alpha=0.3)
    axes.legend(ncols=len(curves), loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
