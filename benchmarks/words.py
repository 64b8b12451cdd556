"""Ten pages of Washington's words: error rates on three more, speed and memory."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon import samples, score, serving, teach
from benchmarks.figure import Figure, error_rate
from benchmarks.peer import one_core, seconds, tesseract
from copista import Client

GIGABYTE = 10**9
ROUNDS = 3


def run(corpora: Path) -> Iterator[Figure]:
    washington = corpora / "washington"
    train, test = (samples(washington / "words" / half) for half in ("train", "test"))
    with one_core(), serving() as daemon, Client(daemon.state) as client:
        teach(client, train[:1])  # Starting and compiling are not learning.
        learning = seconds(lambda: teach(client, train[1:]))
        peer = seconds(lambda: tesseract(train[1:]))
        measured = f"{learning / peer:.1f} × ({learning:.0f} s and {peer:.0f} s)"
        yield Figure("Teaching ten pages, against Tesseract reading them", measured)

        scores = score(client, test)
        yield error_rate("Words: WER", scores.wer, 0.13)
        yield error_rate("Words: CER", scores.cer, 0.045)
        closed = score(client, test, washington / "lexicon.txt")
        yield error_rate("Words: WER, closed lexicon", closed.wer, 0.05)

        # In turns, so that other load on the machine falls on both alike.
        rounds = [
            (seconds(lambda: score(client, test)), seconds(lambda: tesseract(test)))
            for _ in range(ROUNDS)
        ]
        ours, theirs = (len(test) / statistics.median(t) for t in zip(*rounds, strict=True))
        measured = f"{ours / theirs:.2f} × ({ours:.0f} and {theirs:.0f} words/s)"
        yield Figure("Reading, against Tesseract", measured, "≥ 0.2", ours / theirs >= 0.2)

        memory = daemon.memory()
        yield Figure("Memory after them", f"{memory / 1e6:.0f} MB", "< 1 GB", memory < GIGABYTE)
