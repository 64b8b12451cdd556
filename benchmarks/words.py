"""Pages of Washington's words: error rates and confidence on three others."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import ten_pages
from benchmarks.daemon import read, score
from benchmarks.figure import Figure, error_rate, memory
from benchmarks.ten_pages import LANGUAGE
from copista.clients.workflows.evaluate.curve import Point, plot_curve
from copista.clients.workflows.evaluate.findings import calibration_error, surest_accuracy


def accuracy(corpora: Path) -> Iterator[Figure]:
    test, taught = ten_pages.test(corpora), ten_pages.taught(corpora)
    with ten_pages.served(corpora) as (_, client):
        own = score(client, test)
        yield error_rate("Ten pages: WER", own.wer, 0.06)
        yield error_rate("Ten pages: CER", own.cer)
        closed = score(client, test, corpora / "washington/lexicon.txt")
        yield error_rate("Ten pages: WER, closed lexicon", closed.wer, 0.025)
    first, last = taught.stages[1], taught.stages[-1].scores
    yield error_rate(f"Ten pages: WER, with `{LANGUAGE}`", last.wer)
    yield error_rate(f"Ten pages: CER, with `{LANGUAGE}`", last.cer)
    yield error_rate("One page: WER", first.own.wer, 0.16)
    yield error_rate(f"One page: WER, with `{LANGUAGE}`", first.scores.wer, 0.11)
    yield memory("Memory after ten pages", taught.memory)


def curve(corpora: Path, plot: Path | None) -> Iterator[Figure]:
    stages = ten_pages.taught(corpora).stages
    for stage in stages:
        rates = [f"WER {each.wer:.1%}, CER {each.cer:.1%}" for each in (stage.own, stage.scores)]
        measured = f"{rates[0]}, calibration {stage.calibration:.3f}; with `{LANGUAGE}` {rates[1]}"
        yield Figure(f"Learning curve: after page {stage.pages} ({stage.words} words)", measured)
    if plot:
        points = [Point(stage.words, stage.scores.wer, stage.scores.cer) for stage in stages[1:]]
        plot_curve(points, plot, f"Washington words, with --language {LANGUAGE}")


def confidence(corpora: Path) -> Iterator[Figure]:
    test = ten_pages.test(corpora)
    with ten_pages.served(corpora) as (_, client):
        for language, name in ((None, "Confidence"), (LANGUAGE, f"Confidence, with `{LANGUAGE}`")):
            pairs = zip(test, read(client, test, language=language), strict=True)
            claims = [(reading.confidence, reading.text == word.text) for word, reading in pairs]
            error, right = calibration_error(claims), surest_accuracy(claims)
            yield Figure(f"{name}: calibration error", f"{error:.3f}", "≤ 0.04", error <= 0.04)
            yield Figure(f"{name}: the surest 70% right", f"{right:.1%}", "≥ 98.5%", right >= 0.985)
