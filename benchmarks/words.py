"""Pages of Washington's words: error rates and confidence on three others."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import ten_pages
from benchmarks.daemon import read, score, serving
from benchmarks.figure import Figure, error_rate, memory
from copista import Client
from copista.clients.workflows.evaluate.curve import Point, plot_curve
from copista.clients.workflows.evaluate.findings import calibration_error, surest_accuracy


def accuracy(corpora: Path) -> Iterator[Figure]:
    test, taught = ten_pages.test(corpora), ten_pages.taught(corpora)
    untaught, first, *_, last = (stage.scores for stage in taught.stages)
    yield error_rate("Untaught: WER", untaught.wer, 0.105)
    with serving() as daemon, Client(daemon.state) as client:
        yield error_rate("Untaught: WER, with `en`", score(client, test, language="en").wer)
    yield error_rate("One page: WER", first.wer, 0.07)
    yield error_rate("Ten pages: WER", last.wer, 0.04)
    yield error_rate("Ten pages: CER", last.cer)
    with ten_pages.served(corpora) as (_, client):
        closed = score(client, test, corpora / "washington/lexicon.txt")
        yield error_rate("Ten pages: WER, closed lexicon", closed.wer, 0.025)
    yield memory("Memory after ten pages", taught.memory)


def curve(corpora: Path, plot: Path | None) -> Iterator[Figure]:
    stages = ten_pages.taught(corpora).stages
    for stage in stages:
        rates = [f"WER {each.wer:.1%}, CER {each.cer:.1%}" for each in (stage.scores, stage.plain)]
        measured = f"{rates[0]}, calibration {stage.calibration:.3f}; with no language {rates[1]}"
        yield Figure(f"Learning curve: after page {stage.pages} ({stage.words} words)", measured)
    if plot:
        points = [Point(stage.words, stage.scores.wer, stage.scores.cer) for stage in stages[1:]]
        plot_curve(points, plot, "Washington words")


def confidence(corpora: Path) -> Iterator[Figure]:
    test = ten_pages.test(corpora)
    with ten_pages.served(corpora) as (_, client):
        for language, name in ((None, "Confidence"), ("none", "Confidence, with no language")):
            pairs = zip(test, read(client, test, language=language), strict=True)
            claims = [(reading.confidence, reading.text == word.text) for word, reading in pairs]
            error, right = calibration_error(claims), surest_accuracy(claims)
            yield Figure(f"{name}: calibration error", f"{error:.3f}", "≤ 0.04", error <= 0.04)
            yield Figure(f"{name}: the surest 70% right", f"{right:.1%}", "≥ 98.5%", right >= 0.985)
