"""The weights of a word's confidence, and the errors that a confidence stands for."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.linear_model import LogisticRegression

from benchmarks.constants import training
from benchmarks.constants.source import Fitted
from benchmarks.daemon import samples
from benchmarks.lines import Page, model_of, pages_of
from copista import Hand
from copista.learner import scores
from copista.learner.engines.default import confidence
from copista.learner.engines.default.decoder import Decoded, Decoder
from copista.learner.engines.default.model import Model
from copista.learner.imaging.decoding import decode
from copista.learner.language.prior import Expectation
from copista.learner.network.strip import ink_of

WORD_PAGES = ("278-", "279-")
MIXED = ("registers", "name-index")
"""Their pages have several writers, so they are read by the starting hand alone."""
ERRORS, CLUSTERING = np.arange(0.3, 1.3, 0.05), np.arange(0, 6, 0.25)

Read = list[tuple[Decoded, str]]
"""A page's readings, each with the true text."""


def run(corpora: Path) -> Iterator[Fitted]:
    folders, untaught = training.folders(corpora), model_of(Hand())
    every = [page for folder in folders for page in training.questions(folder)]
    every += [page for name in MIXED for page in pages_of(corpora / name / "train")]
    words = samples(corpora / "washington/words/train")
    words = [(decode(w.load()), w.text) for w in words if w.path.name.startswith(WORD_PAGES)]
    starting = [read for page in every for read in _read(untaught, page, "line")]
    starting += _read(untaught, Page(words, None), "word")
    tuned = [
        read
        for folder in folders
        for page in training.questions(folder)
        for read in _read(model_of(training.tuned(folder)), page, "line")
    ]
    tuned += _read(model_of(training.tuned(folders[0])), Page(words, None), "word")
    pages = []
    for name, group in (("STARTING", starting), ("TUNED", tuned)):
        weights = _regression(group)
        yield confidence, name, tuple(weights.round(2).tolist())
        pages += [_sureness(read, weights) for read in group]
    errors, clustering = min(product(ERRORS, CLUSTERING), key=lambda pair: _misses(pages, *pair))
    yield scores, "ERRORS", round(float(errors), 2)
    yield scores, "CLUSTERING", round(float(clustering), 2)


def _read(model: Model, page: Page, unit: str) -> list[Read]:
    """With the language that is found, and with none, since one set of weights serves both."""
    inks = [(ink, text) for grey, text in page.lines if (ink := ink_of(grey))]
    looks = [(model.look(ink, unit, page.survey), text) for ink, text in inks]
    auto = Expectation(language="auto", page=page.survey)
    return [
        [(Decoder(model, expectation).read(look, unit), text) for look, text in looks]
        for expectation in (auto, replace(auto, language=None))
    ]


def _regression(pages: list[Read]) -> np.ndarray:
    cases = [case for page in pages for decoded, text in page for case in decoded.cases(text)]
    evidence, right = zip(*cases, strict=True)
    return LogisticRegression(C=10, fit_intercept=False).fit(evidence, right).coef_[0]


def _sureness(page: Read, weights: np.ndarray) -> tuple[list[tuple[str, float]], int]:
    """Each word with its confidence under the `weights`, and the page's true number of errors."""
    words = [
        (word.text, 1 / (1 + np.exp(-signs @ weights)))
        for decoded, _ in page
        for word, signs in zip(
            decoded.transcription.words or [decoded.transcription], decoded.evidence, strict=False
        )
    ]
    return words, sum(Levenshtein.distance(each.transcription.text, text) for each, text in page)


def _misses(pages: list[tuple[list, int]], errors: float, clustering: float) -> float:
    """The sum of the squared logs of the ratios between expected and true errors."""
    with patch.multiple(scores, ERRORS=errors, CLUSTERING=clustering):
        expected = [sum(scores.expected_errors(*word) for word in words) for words, _ in pages]
    return float(np.square(np.log(np.divide(expected, [true + 1 for _, true in pages]))).sum())
