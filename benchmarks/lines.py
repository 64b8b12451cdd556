"""Given lines, in process: languages, 8 bits, confidence, misfits, and another alphabet."""

import io
import string
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from threadpoolctl import threadpool_limits

from benchmarks import pages
from benchmarks.daemon import serving
from benchmarks.figure import Figure, error_rate
from copista import Client, Hand
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows.evaluate.findings import Findings, calibration_error
from copista.daemon.journal.hands.checkpoint_file import MODEL
from copista.learner.arrays import Bytes
from copista.learner.engines.default.judgement import Verdict
from copista.learner.engines.default.model import Model
from copista.learner.engines.sample import Sample
from copista.learner.imaging.decoding import decode
from copista.learner.layout.cropping import crop_lines
from copista.learner.layout.page import Line
from copista.learner.network.strip import ink_of
from copista.learner.results import Survey
from copista.learner.scores import Scores
from copista.learner.text import GAP, normalise

MIXED = {"Registers": "registers", "Name index": "name-index"}
RENAMED = str.maketrans(string.ascii_letters, string.ascii_letters[7:] + string.ascii_letters[:7])

Lines = list[tuple[Bytes, str]]


class Page(NamedTuple):
    lines: Lines
    """The image and text of each written line."""
    survey: Survey | None


def languages(corpora: Path) -> Iterator[Figure]:
    for name, corpus in each_corpus(corpora, MIXED):
        test = pages_of(corpus / "test")
        auto, none = (scored(Hand(), test, language).cer for language in ("auto", "none"))
        found = ", ".join(f"{page.survey.language} {page.survey.fit}" for page in test)
        work, measured = f"{name}: untaught CER; with no language", shares(auto, none)
        yield Figure(work, f"{measured} ({found})", "at most 0.3 more", auto <= none + 0.003)


def confidence(corpora: Path) -> Iterator[Figure]:
    for name, corpus in each_corpus(corpora):
        for count, most in ((0, 0.1), (pages.FEW, 0.04), (None, 0.04)):
            hand = Hand() if count == 0 else cached_hand(corpus, count)
            error = calibration_error(_findings(hand, pages_of(corpus / "test")).claims)
            work = f"{name}, {'all' if count is None else count} lines: calibration error"
            yield Figure(work, f"{error:.3f}", f"≤ {most}", error <= most)


def misfits(corpora: Path) -> Iterator[Figure]:
    """A partial line keeps its first half. Shifted and partial lines meet the hand of 30 lines."""
    for name, corpus in each_corpus(corpora):
        train, test = lines_of(corpus / "train"), lines_of(corpus / "test")
        model = model_of(cached_hand(corpus, pages.FEW))
        true = len(cached_hand(corpus, None).set_aside) / len(train)
        halves = [
            (grey, f"{text[: len(text) // 2].rsplit(' ', 1)[0]} {GAP}") for grey, text in test
        ]
        partial = _refused(model, halves)
        shifted = _refused(model, [(grey, text) for (grey, _), (_, text) in pairwise(test)])
        work, met = f"{name}: true and partial lines set aside", max(true, partial) <= 0.02
        yield Figure(work, shares(true, partial), "≤ 2%", met)
        yield Figure(f"{name}: shifted lines set aside", shares(shifted), "≥ 90%", shifted >= 0.9)


def cipher(corpora: Path) -> Iterator[Figure]:
    threadpool_limits(1)
    train, test = (
        renamed(pages_of(corpora / pages.WASHINGTON / half), RENAMED) for half in ("train", "test")
    )
    rate = scored(taught(train), test, "none").cer
    yield error_rate("Washington, every letter renamed: CER", rate, 0.033)


def each_corpus(corpora: Path, more: dict[str, str] | None = None) -> Iterator[tuple[str, Path]]:
    threadpool_limits(1)
    return ((name, corpora / folder) for name, folder in (pages.CORPORA | (more or {})).items())


@cache
def pages_of(folder: Path, most: int | None = None) -> list[Page]:
    found = []
    for source in islice(find_pages([folder]), most):
        lines = list(source.page().lines)
        crops = crop_lines(decode(source.image()), [Line(x.polygon, x.baseline) for x in lines])
        cut = [(crop.grey, normalise(x.text)) for x, crop in zip(lines, crops, strict=True) if crop]
        found.append(Page([line for line in cut if line[1]], Hand.survey(grey for grey, _ in cut)))
    return found


def lines_of(folder: Path) -> Lines:
    return [line for page in pages_of(folder) for line in page.lines]


def renamed(pages: list[Page], table: dict[int, int]) -> list[Page]:
    return [Page([(g, text.translate(table)) for g, text in p.lines], p.survey) for p in pages]


def taught(pages: list[Page], lines: int | None = None, hand: Hand | None = None) -> Hand:
    """A settled hand that has learned the first so many lines of the pages, or all."""
    hand = hand or Hand()
    if not hand.labels:
        hand.hurry()
    for (grey, text), survey in islice(((x, p.survey) for p in pages for x in p.lines), lines):
        hand.learn(grey, text, "line", page=survey)
    hand.settle()
    return hand


@cache
def cached_hand(corpus: Path, lines: int | None) -> Hand:
    """The hand that `copista teach` made."""
    with serving(pages.taught(corpus, lines)) as daemon, Client(daemon.state) as client:
        client.settle()
        with TemporaryDirectory() as folder:
            client.download(client.checkpoint().name, file := Path(folder, "checkpoint"))
            with ZipFile(file) as archive:
                return Hand.load(io.BytesIO(archive.read(MODEL)))


def scored(hand: Hand, pages: list[Page], language: str | None = None) -> Scores:
    return _findings(hand, pages, language).scores


def model_of(hand: Hand) -> Model:
    """That of the scribe with most labels."""
    return max(hand._engine.models, key=lambda model: len(model.samples))


def verdicts(model: Model, lines: Lines) -> list[Verdict]:
    samples = [Sample.of(0, ink, text, "line") for grey, text in lines if (ink := ink_of(grey))]
    return [model.study(sample, model.look(sample.ink, "line"), 0).verdict for sample in samples]


def shares(*shares: float) -> str:
    return "; ".join(f"{share:.1%}" for share in shares)


def _findings(hand: Hand, pages: list[Page], language: str | None = None) -> Findings:
    findings = Findings()
    for page in pages:
        for grey, text in page.lines:
            findings.add(text, hand.read(grey, "line", language=language, page=page.survey), ())
    return findings


def _refused(model: Model, lines: Lines) -> float:
    found = verdicts(model, lines)
    return sum(bool(verdict.objection) for verdict in found) / len(found)
