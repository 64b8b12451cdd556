"""A long stream: the ten pages, and then distorted copies of them again and again."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks import ten_pages
from benchmarks.daemon import learn, score
from benchmarks.distortion import distort
from benchmarks.figure import Figure, error_rate, memory
from benchmarks.peer import seconds
from copista.proto.messages import Teach

LEVEL = 1.1
"""A figure has levelled off if it ends within this factor of what it was half-way."""


class Pass(NamedTuple):
    seconds: float
    """For a word on the median page, since only some passes have a refit."""
    memory: int
    wer: float


def run(corpora: Path, multiple: int) -> Iterator[Figure]:
    pages, questions, random = ten_pages.pages(corpora), ten_pages.test(corpora), Random(0)
    passes = []
    with ten_pages.served(corpora) as (daemon, client):
        first = score(client, questions).wer
        for number in range(2, multiple + 1):
            times = []
            for page in pages:
                copies = [Teach(distort(w.load(), random), w.text, **client.head()) for w in page]
                times.append(seconds(partial(learn, client, copies)) / len(page))
            last = Pass(statistics.median(times), daemon.memory(), score(client, questions).wer)
            passes.append(last)
            yield Figure(
                f"Growth: {number} times the stream",
                f"{last.seconds * 1000:.0f} ms a word ({statistics.mean(times) * 1000:.0f} with"
                f" refits), {last.memory / 1e6:.0f} MB,"
                f" {client.status().hands[client.hand].support_vectors:,} support vectors,"
                f" WER {last.wer:.1%}",
            )
    half = passes[(len(passes) - 1) // 2]
    ratios = {"time a word": last.seconds / half.seconds, "memory": last.memory / half.memory}
    for name, ratio in ratios.items():
        work = f"Growth: {name} at the end, against half-way"
        yield Figure(work, f"{ratio:.2f} ×", f"≤ {LEVEL}", ratio <= LEVEL)
    yield memory("Growth: most memory after a pass", max(each.memory for each in passes))
    yield error_rate("Growth: WER at the end, against that of the ten pages", last.wer, first)
