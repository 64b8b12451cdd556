"""What came of a hand's entries: journalled, scored and published, each once."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterable

import msgspec

from copista.daemon.journal import outcomes
from copista.daemon.journal.committer import Committer
from copista.daemon.journal.outcomes import Model, Outcome, Score
from copista.proto.errors import Error
from copista.proto.replies import Accuracy, Rolling

WARNINGS = 10
"""How many of a hand's latest warnings its status shows."""

WINDOW = 200
"""How many words, and how many lone characters, the figures cover."""


Publish = Callable[..., None]
"""Sends an event: its type and hand, and then its fields by name."""

log = logging.getLogger(__name__)


class Recorder:
    def __init__(
        self, name: str, history: outcomes.History, journal: Committer, publish: Publish
    ) -> None:
        self.reached = max(history.reached, history.saved.learned)
        """Entries up to this one have had their outcome, and are only replayed."""
        self.scoreboard = Scoreboard(history.scores)
        self.warnings: deque[str] = deque(maxlen=WARNINGS)
        self._name = name
        self._journal = journal
        self._publish = publish
        self._unnoted: list[Outcome] = []
        self._unlearned: dict[bytes, Error | None] = {}
        for label in history.damaged:
            self.warn(f"{label} is damaged; give its text again")

    def record(self, outcome: Outcome) -> None:
        self.reached = outcome.seq
        self._note(outcome)
        for score in outcome.scores:
            self.scoreboard.add(score)
        self.announce(outcome)

    def announce(self, outcome: Outcome) -> None:
        head = {"id": outcome.id, "seq": outcome.seq, "action": outcome.action}
        if outcome.error:
            self._publish("rejected", self._name, **head, error=outcome.error)
        else:
            self._publish("learned", self._name, **head, text=outcome.text)

    def note_unlearned(self, errors: dict[bytes, Error | None]) -> None:
        """Journal which labels are set aside, with any changes that a full disk refused before."""
        self._unlearned = batch = self._unlearned | errors

        def noted(done: asyncio.Future[None]) -> None:
            if not done.exception() and self._unlearned is batch:
                self._unlearned = {}

        if batch:
            self._journal.run(outcomes.note_unlearned, self._name, batch).add_done_callback(noted)

    def note_saved(self, model: Model) -> None:
        self._note()
        self.note_unlearned({})
        saving = self._journal.run(outcomes.note_saved, self._name, model)
        saving.add_done_callback(asyncio.Future.exception)  # Failing costs only a replay.

    def warn(self, text: str) -> None:
        log.warning("Hand %r: %s", self._name, text)
        if text not in self.warnings:
            self.warnings.append(text)

    def _note(self, *new: Outcome) -> None:
        """Journal outcomes, with any that a full disk refused before."""
        batch, self._unnoted = [*self._unnoted, *new], []
        noting = self._journal.run(outcomes.note_outcomes, self._name, batch)
        noting.add_done_callback(
            lambda done: self._unnoted.extend(batch if done.exception() else ())
        )


class _Window:
    def __init__(self) -> None:
        self._words: deque[Score] = deque(maxlen=WINDOW)
        self._characters: deque[Score] = deque(maxlen=WINDOW)

    def add(self, score: Score) -> None:
        (self._characters if score.unit == "character" else self._words).append(score)

    def accuracy(self) -> Accuracy:
        words, characters = self._words, self._characters
        return Accuracy(
            word_accuracy=_share_right(words),
            character_error_rate=_ratio(sum(s.edits for s in words), sum(s.length for s in words)),
            character_accuracy=_share_right(characters),
            words=len(words),
            characters=len(characters),
        )


class Scoreboard:
    """Accuracy over a hand's latest labels."""

    def __init__(self, scores: Iterable[Score] = ()) -> None:
        self._all = _Window()
        self._corrections = _Window()
        for score in scores:
            self.add(score)

    def add(self, score: Score) -> None:
        self._all.add(score)
        if score.correction:
            self._corrections.add(score)

    def rolling(self) -> Rolling:
        overall = msgspec.structs.asdict(self._all.accuracy())
        return Rolling(**overall, corrections=self._corrections.accuracy())


def _share_right(scores: deque[Score]) -> float | None:
    return _ratio(sum(not score.edits for score in scores), len(scores))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
