"""The rolling accuracy against the truth, as a tool reads Washington's words and sends labels."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean

from benchmarks import ten_pages
from benchmarks.daemon import read, serving, teach
from benchmarks.figure import Figure
from copista import Client
from copista.clients.inputs.samples import Sample
from copista.daemon.supervisor.scoreboard import WINDOW

WORDS, BATCH = 400, 20
"""So many test words are read, with labels and a look at the status after each batch."""
HABITS: dict[str, tuple[Callable[[bool], bool], float]] = {
    "no label": (lambda right: False, 0.08),
    "only the mistakes": (lambda right: not right, 0.05),
    "every label": (lambda right: True, 0.05),
}
"""Whether a right or a wrong reading gets a label, and how far off the estimate may then be."""


def run(corpora: Path) -> Iterator[Figure]:
    """Each habit starts from a copy of the hand that has learned one page."""
    words = ten_pages.test(corpora)[:WORDS]
    with serving() as daemon, Client(daemon.state) as first:
        teach(first, ten_pages.pages(corpora)[0])
        for number, (habit, (sends, most)) in enumerate(HABITS.items()):
            first.copy(name := f"habit-{number}")
            with Client(daemon.state, name) as client:
                client.settle()
                pairs = list(_follow(client, words, sends))
                client.remove(labels=client.status().hands[name].labels)
            misses = [abs(estimate - truth) for estimate, truth in pairs]
            yield Figure(
                f"Rolling word accuracy, sending {habit}: points off, mean and worst",
                f"{100 * fmean(misses):.1f}, {100 * max(misses):.1f}"
                f" (at the end {pairs[-1][0]:.1%} for {pairs[-1][1]:.1%})",
                f"≤ {100 * most:.0f}",
                max(misses) <= most,
            )


def _follow(
    client: Client, words: list[Sample], sends: Callable[[bool], bool]
) -> Iterator[tuple[float, float]]:
    """The estimate and the truth after each batch, once the window is full."""
    rights = []
    for start in range(0, len(words), BATCH):
        batch = words[start : start + BATCH]
        for word, reading in zip(batch, read(client, batch), strict=True):
            rights.append(reading.text == word.text)
            if sends(rights[-1]):
                client.correct(reading.id, word.text)
        if len(rights) >= WINDOW:
            estimate = client.status().hands[client.hand].rolling.word_accuracy
            assert estimate is not None
            yield estimate, fmean(rights[-WINDOW:])
