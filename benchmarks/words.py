"""Pages of Washington's words: error rates and confidence on three others."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import ten_pages
from benchmarks.daemon import read, score
from benchmarks.figure import Figure, error_rate, memory
from benchmarks.ten_pages import LANGUAGE
from copista.clients.evaluation.calibration import calibration_error, surest_accuracy
from copista.clients.evaluation.curve import Point, plot_curve


def accuracy(corpora: Path) -> Iterator[Figure]:
    test, taught = ten_pages.test(corpora), ten_pages.taught(corpora)
    with ten_pages.served(corpora) as (_, client):
        own = score(client, test)
        yield error_rate("Ten pages: WER", own.wer, 0.09)
        yield error_rate("Ten pages: CER", own.cer, 0.028)
        closed = score(client, test, corpora / "washington/lexicon.txt")
        yield error_rate("Ten pages: WER, closed lexicon", closed.wer, 0.025)
    first, last = taught.stages[0].scores, taught.stages[-1].scores
    yield error_rate(f"Ten pages: WER, with `{LANGUAGE}`", last.wer, 0.07)
    yield error_rate(f"Ten pages: CER, with `{LANGUAGE}`", last.cer, 0.02)
    yield error_rate(f"One page: WER, with `{LANGUAGE}`", first.wer, 0.2)
    yield memory("Memory after ten pages", taught.memory)


def curve(corpora: Path, plot: Path | None) -> Iterator[Figure]:
    stages = ten_pages.taught(corpora).stages
    for stage in stages:
        work = f"Learning curve, with `{LANGUAGE}`: after page {stage.pages} ({stage.words} words)"
        yield Figure(work, f"WER {stage.scores.wer:.1%}, CER {stage.scores.cer:.1%}")
    if plot:
        points = [Point(stage.words, stage.scores.wer, stage.scores.cer) for stage in stages]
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
