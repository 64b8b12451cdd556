"""Teaching fresh hands, and scoring them as they learn."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean

from copista.clients.formats.errors import BadFile
from copista.clients.workflows.evaluate.cases import Case
from copista.clients.workflows.evaluate.curve import Point
from copista.clients.workflows.evaluate.findings import Findings
from copista.clients.workflows.evaluate.folds import Fold, spread
from copista.learner.errors import BadImage, Misfit
from copista.learner.hand import Hand
from copista.learner.results import Transcription
from copista.learner.scores import Scores

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
"""The curve has a point after each of these shares of a fold's labels."""
CURVE_WORDS = 300
"""About how many of a fold's test words each point is scored on."""


@dataclass
class Trial:
    """The results of any number of folds, pooled."""

    read: Callable[[Hand, Case], Transcription]
    fail: Callable[[Case, Exception], None]
    """Told once of each case that cannot be used."""
    findings: Findings = field(default_factory=Findings)
    _failed: set[str] = field(default_factory=set)
    _learned: dict[float, list[int]] = field(default_factory=lambda: defaultdict(list))
    _scores: dict[float, Scores] = field(default_factory=lambda: defaultdict(Scores))

    @property
    def learned(self) -> int:
        """How many labels a fold's hand learned, on average."""
        return round(fmean(self._learned[1]))

    @property
    def curve(self) -> list[Point]:
        points = (
            Point(round(fmean(self._learned[share])), scores.wer, scores.cer)
            for share, scores in sorted(self._scores.items())
        )
        return list({point.labels: point for point in points if point.labels}.values())

    def run(self, hand: Hand, fold: Fold) -> Iterator[Case]:
        """Teach and test a fresh hand. It yields each of the fold's cases, for a progress bar."""
        test = [case for case in fold.test if case.scorable]
        words = sum(len(case.text.split()) for case in test)
        sample = spread(test, max(1, CURVE_WORDS * len(test) // max(words, 1)))
        taught: set[str] = set()
        given: dict[str, Case] = {}
        start, hand.deferring = 0, True
        for share in SHARES:
            end = max(1, round(share * len(fold.train)))
            for case in fold.train[start:end]:
                with self._using(case):
                    lesson = hand.learn(case.load(), case.text, case.unit, page=case.survey())
                    given[lesson.label] = case
                    taught.update(unicodedata.normalize("NFC", case.text).split())
                yield case
            start = end
            hand.settle()
            self._learned[share].append(len(given) - len(hand.set_aside))
            if share < 1:
                self._score(hand, sample, share)
        for label, reason in hand.set_aside.items():
            self._report(given[label], Misfit(reason))
        sampled = set(sample)
        for case in fold.test:
            if case.scorable:
                with self._using(case):
                    reading = self.read(hand, case)
                    self.findings.add(case.text, reading, taught)
                    if case in sampled:
                        self._scores[1].add(case.text, reading.text)
            yield case

    def _score(self, hand: Hand, sample: Sequence[Case], share: float) -> None:
        for case in sample:
            with self._using(case):
                reading = self.read(hand, case)
                self._scores[share].add(case.text, reading.text)

    @contextmanager
    def _using(self, case: Case) -> Iterator[None]:
        try:
            yield
        except (BadFile, BadImage, Misfit) as problem:
            self._report(case, problem)

    def _report(self, case: Case, problem: Exception) -> None:
        if case.place not in self._failed:
            self._failed.add(case.place)
            self.fail(case, problem)
