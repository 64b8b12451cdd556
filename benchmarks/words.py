"""Ten pages of Washington's words: error rates on three more, and the daemon's memory."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon import samples, score, serving, teach
from benchmarks.figure import Figure, error_rate
from copista import Client

GIGABYTE = 10**9


def run(corpora: Path) -> Iterator[Figure]:
    washington = corpora / "washington"
    train, test = (samples(washington / "words" / half) for half in ("train", "test"))
    with serving() as daemon, Client(daemon.state) as client:
        teach(client, train[:1])  # Starting and compiling are not learning.
        start = time.perf_counter()
        teach(client, train[1:])
        pace = (len(train) - 1) / (time.perf_counter() - start)
        yield Figure(f"Learning {len(train):,} words", f"{pace:.0f} words/s")

        scores = score(client, test)
        yield error_rate("Words: WER", scores.wer, 0.13)
        yield error_rate("Words: CER", scores.cer, 0.045)
        closed = score(client, test, washington / "lexicon.txt")
        yield error_rate("Words: WER, closed lexicon", closed.wer, 0.05)

        memory = daemon.memory()
        yield Figure("Memory after them", f"{memory / 1e6:.0f} MB", "< 1 GB", memory < GIGABYTE)
