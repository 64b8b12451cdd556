"""Noticing that a hand reads worse than it did, as when the scribe changes."""

from collections import defaultdict

from river.drift import ADWIN

from copista.daemon.rolling import Score
from copista.daemon.worker.link import Drift


class Detector:
    """Units and corrections are followed apart, since a change in their mix is no drift."""

    def __init__(self) -> None:
        self._windows: defaultdict[tuple[str, bool], ADWIN] = defaultdict(ADWIN)

    def add(self, score: Score) -> Drift | None:
        window = self._windows[score.unit, score.correction]
        before = window.estimation
        window.update(max(0.0, 1 - score.edits / score.length))
        if window.drift_detected and window.estimation < before:
            return Drift(score.unit, score.correction, before, window.estimation)
        return None
