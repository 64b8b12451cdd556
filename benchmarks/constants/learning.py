"""The ranges for 8 bits, the passes of tuning, the SVM's nearness and the misfit thresholds."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.constants import training
from benchmarks.constants.source import Fitted, losses
from benchmarks.lines import model_of, scored, taught, verdicts
from copista import Hand
from copista.learner.engines.default import corrector, judgement, refit, schedule
from copista.learner.network import rounding, strip
from copista.learner.network.reader import starting_hand
from copista.learner.network.tuning import Tuner

RANGE_LINES, RANGE_QUANTILE = 12, 0.99999
"""Lines of each corpus, and the share of a layer's outputs on them that its range holds."""
PASSES, TOLERANCE = (6, 9, 12), 0.01
"""The fewest passes are taken whose errors are within this share of the best."""
NEARS, UNTUNED_LINES = (0.64, 0.7, 0.76, 0.82, 0.88), 6
RARELY, LENIENCE = 0.01, 0.75
"""So many lines may lie beyond either group. The bar lies this share of the way to the shifted
ones, since users have harder hands than these, and to refuse a true label is the worse mistake."""


def ranges(corpora: Path) -> Iterator[Fitted]:
    pages = [training.questions(folder)[0] for folder in training.folders(corpora)]
    inks = [strip.ink_of(grey) for page in pages for grey, _ in page.lines[:RANGE_LINES]]
    strips = [strip.strip_of(i, strip.measures_of(i).build).pixels for i in inks if i]
    layers = Tuner(starting_hand(), starting_hand().points).forward(
        np.hstack(strips) / np.float32(255)
    )
    highest = (
        np.quantile([each.active, each.output], RANGE_QUANTILE, (1, 2, 3)) for each in layers
    )
    yield rounding, "RANGES", tuple((round(float(a), 2), round(float(b), 2)) for a, b in highest)


def passes(corpora: Path) -> Iterator[Fitted]:
    folders = training.folders(corpora)
    found = losses(refit, "PASSES", PASSES, lambda: _errors(map(training.tuned, folders), folders))
    yield refit, "PASSES", min(n for n in found if found[n] <= min(found.values()) + TOLERANCE)


def nearness(corpora: Path) -> Iterator[Fitted]:
    """On hands that are kept from tuning, so that the SVM alone has learned their lines."""
    folders = training.folders(corpora)
    with patch.object(schedule, "FIRST", math.inf):
        hands = [taught(training.lessons(folder), UNTUNED_LINES) for folder in folders]
    found = losses(corrector, "NEAR", NEARS, lambda: _errors(hands, folders))
    yield corrector, "NEAR", min(found, key=found.get)


def misfits(corpora: Path) -> Iterator[Fitted]:
    """`DISCORD` lies between true lines and lines that have the next one's text. `READS` lies half
    way between that and the usual true line of the hardest corpus, untaught."""
    true, shifted = [], []
    for folder in training.folders(corpora):
        lines = [line for page in training.questions(folder) for line in page.lines]
        lines = [(grey, text) for grey, text in lines if len(text) >= 4 * judgement.TELLING]
        others = [(grey, text) for (grey, _), (_, text) in pairwise(lines)]
        for model in map(model_of, (Hand(), training.tuned(folder))):
            true.append([verdict.discord for verdict in verdicts(model, lines)])
            shifted += [verdict.discord for verdict in verdicts(model, others)]
    highest, lowest = np.quantile(np.hstack(true), 1 - RARELY), np.quantile(shifted, RARELY)
    print(f"  true lines reach {highest:.2f}, and shifted ones {lowest:.2f}")
    yield judgement, "DISCORD", round(float(highest + LENIENCE * (lowest - highest)), 2)
    yield judgement, "READS", round(float(max(map(np.median, true)) + judgement.DISCORD) / 2, 2)


def _errors(hands: Iterable[Hand], folders: list[Path]) -> float:
    """The mean log of the corpora's error rates."""
    pairs = zip(hands, folders, strict=True)
    return float(np.mean([np.log(scored(h, training.questions(f)).cer) for h, f in pairs]))
