"""Each test page's estimated CER against its true one, given its lines."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import pages
from benchmarks.figure import Figure
from copista.learner.scores import Scores, expected_errors

SHARE, POINTS = 1 / 3, 0.02
"""An estimate is close if it is within either of these of the true CER."""


def run(corpora: Path) -> Iterator[Figure]:
    for name, folder in pages.CORPORA.items():
        for count in (0, pages.FEW, None):
            rates = list(_rates(pages.taught(corpora / folder, count), corpora / folder / "test"))
            close = sum(abs(guess - true) <= max(SHARE * true, POINTS) for guess, true in rates)
            yield Figure(
                f"{name}, {'all' if count is None else count} lines: estimated / true CER",
                "; ".join(f"{guess:.1%} / {true:.1%}" for guess, true in rates),
                "within a third or 2 points",
                close == len(rates),
            )


def _rates(state: Path, test: Path) -> Iterator[tuple[float, float]]:
    out = pages.transcribe(state, scans := pages.lines_only(test, blank=True), "page")
    for scan in scans.glob("*.jpg"):
        (out / scan.name).symlink_to(scan)
    readings = pages.pages(out)
    for stem, truth in pages.pages(test).items():
        read, scores = {line.id: line for line in readings[stem].lines}, Scores()
        lines = [(line.text, read[line.id]) for line in truth.lines if line.text]
        for text, line in lines:
            scores.add(text, line.text)
        words = (word for _, line in lines for word in line.words)
        errors = sum(expected_errors(word.text, word.confidence or 0) for word in words)
        yield errors / sum(len(line.text) for _, line in lines), scores.cer
