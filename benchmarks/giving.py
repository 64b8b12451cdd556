"""How well a hand reads when it begins with another's exported file."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import pages
from benchmarks.figure import Figure
from benchmarks.lines import each_corpus, pages_of, scored, shares, taught
from copista.learner.hand import Hand

LOSS = 0.02


def run(corpora: Path) -> Iterator[Figure]:
    """The giver has 30 lines of the first training page. The other gets 30 of the last."""
    for name, corpus in each_corpus(corpora):
        train, test = pages_of(corpus / "train"), pages_of(corpus / "test", 2)
        file = (giver := taught(train, pages.FEW)).export()
        hands = giver, Hand(start=file), taught(train[::-1], pages.FEW, Hand(start=file))
        rates = [scored(hand, test).cer for hand in hands]
        work = f"{name}: CER of the giver; of its import; of that after 30 more lines"
        measured = f"{shares(*rates)} ({len(file) / 1e6:.1f} MB)"
        yield Figure(work, measured, "within 2 points", rates[1] <= rates[0] + LOSS)
