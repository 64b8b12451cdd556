"""Given lines, in process: each part's share, the first labels, misfits, and another alphabet."""

import io
import string
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import pages
from benchmarks.daemon import serving
from benchmarks.figure import Figure, error_rate
from copista import Client, Hand
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows.evaluate.findings import Findings, calibration_error
from copista.learner.arrays import Bytes, part
from copista.learner.engines.default.alignment import likeliest
from copista.learner.engines.default.model import Model
from copista.learner.engines.sample import Sample
from copista.learner.imaging.decoding import decode
from copista.learner.layout.cropping import crop_lines
from copista.learner.layout.page import Line
from copista.learner.network.strip import ink_of
from copista.learner.scores import Scores
from copista.learner.text import GAP, normalise

FIRST_LINES = (1, 5, 10)
RENAMED = str.maketrans(string.ascii_letters, string.ascii_letters[7:] + string.ascii_letters[:7])

Lines = list[tuple[Bytes, str]]


def parts(corpora: Path) -> Iterator[Figure]:
    """All but the last figure of a row are of the likeliest class of each frame."""
    for name, corpus in _each(corpora):
        test, few = lines_of(corpus / "test"), lines_of(corpus / "train")[: pages.FEW]
        thirty, whole = _hand(corpus, pages.FEW), _hand(corpus, None)
        steps = {
            "the network alone": _greedy(Hand(), test),
            f"{pages.FEW} lines, with the SVM": _greedy(_taught(few, settled=False), test),
            "tuned": _greedy(thirty, test),
            "with the language model": scored(thirty, test).cer,
            "all lines, tuned": _greedy(whole, test),
            "with the language model again": scored(whole, test).cer,
        }
        yield Figure(f"{name}: CER of {'; '.join(steps)}", _shares(*steps.values()))


def first(corpora: Path) -> Iterator[Figure]:
    for name, corpus in _each(corpora):
        train, test = lines_of(corpus / "train"), lines_of(corpus / "test")
        untaught, *rates = (scored(_taught(train[:n]), test).cer for n in (0, *FIRST_LINES))
        work, met = f"{name}: CER after 0, {FIRST_LINES} lines", max(rates) <= untaught + 0.003
        yield Figure(work, _shares(untaught, *rates), "never 0.3 points worse", met)


def confidence(corpora: Path) -> Iterator[Figure]:
    for name, corpus in _each(corpora):
        for count, most in ((0, 0.1), (pages.FEW, 0.04), (None, 0.04)):
            hand = Hand() if count == 0 else _hand(corpus, count)
            error = calibration_error(_findings(hand, lines_of(corpus / "test")).claims)
            work = f"{name}, {'all' if count is None else count} lines: calibration error"
            yield Figure(work, f"{error:.3f}", f"≤ {most}", error <= most)


def misfits(corpora: Path) -> Iterator[Figure]:
    """A partial line keeps its first half. Shifted and partial lines meet the hand of 30 lines."""
    for name, corpus in _each(corpora):
        train, test = lines_of(corpus / "train"), lines_of(corpus / "test")
        model = _model(_hand(corpus, pages.FEW))
        true = len(_hand(corpus, None).set_aside) / len(train)
        halves = [
            (grey, f"{text[: len(text) // 2].rsplit(' ', 1)[0]} {GAP}") for grey, text in test
        ]
        partial = _refused(model, halves)
        shifted = _refused(model, [(grey, text) for (grey, _), (_, text) in pairwise(test)])
        work, met = f"{name}: true and partial lines set aside", max(true, partial) <= 0.02
        yield Figure(work, _shares(true, partial), "≤ 2%", met)
        yield Figure(f"{name}: shifted lines set aside", _shares(shifted), "≥ 90%", shifted >= 0.9)


def cipher(corpora: Path) -> Iterator[Figure]:
    threadpool_limits(1)
    train, test = (
        [
            (grey, text.translate(RENAMED))
            for grey, text in lines_of(corpora / pages.WASHINGTON / half)
        ]
        for half in ("train", "test")
    )
    yield error_rate(
        "Washington, every letter renamed: CER", scored(_taught(train), test).cer, 0.033
    )


@cache
def lines_of(folder: Path, most: int | None = None) -> Lines:
    """The image and text of each written line, of the first so many pages."""
    found = []
    for source in islice(find_pages([folder]), most):
        lines = [line for line in source.page().lines if line.text.strip()]
        crops = crop_lines(decode(source.image()), [Line(x.polygon, x.baseline) for x in lines])
        found += [(c.grey, normalise(x.text)) for x, c in zip(lines, crops, strict=True) if c]
    return found


def scored(hand: Hand, lines: Lines) -> Scores:
    return _findings(hand, lines).scores


def _findings(hand: Hand, lines: Lines) -> Findings:
    findings = Findings()
    for grey, text in lines:
        findings.add(text, hand.read(grey, "line"), ())
    return findings


def _each(corpora: Path) -> Iterator[tuple[str, Path]]:
    threadpool_limits(1)
    return ((name, corpora / folder) for name, folder in pages.CORPORA.items())


def _taught(lines: Lines, settled: bool = True) -> Hand:
    hand = Hand()
    hand.deferring = True
    for line in lines:
        hand.learn(*line, "line")
    if settled:
        hand.settle()
    return hand


@cache
def _hand(corpus: Path, lines: int | None) -> Hand:
    """The hand that `copista teach` made."""
    with serving(pages.taught(corpus, lines)) as daemon, Client(daemon.state) as client:
        client.settle()
        return Hand.load(io.BytesIO(client.model()))


def _model(hand: Hand) -> Model:
    hand.save(file := io.BytesIO())
    return Model.restore(part("engine.model", dict(np.load(io.BytesIO(file.getvalue())))))


def _greedy(hand: Hand, lines: Lines) -> float:
    model, scores = _model(hand), Scores()
    for grey, text in lines:
        read = (ink := ink_of(grey)) and model.alphabet.spelled(
            likeliest(model.look(ink, "line").logs)
        )
        scores.add(text, normalise(read or ""))
    return scores.cer


def _refused(model: Model, lines: Lines) -> float:
    samples = [Sample.of(0, ink, text, "line") for grey, text in lines if (ink := ink_of(grey))]
    studies = (model.study(sample, model.look(sample.ink, "line"), 0) for sample in samples)
    return sum(bool(study.verdict.objection) for study in studies) / len(samples)


def _shares(*shares: float) -> str:
    return "; ".join(f"{share:.1%}" for share in shares)
