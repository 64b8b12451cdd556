"""What came of a hand's entries: journalled, scored and published, each once."""

import asyncio
import logging
from collections import deque

from copista.daemon.events import Events
from copista.daemon.journal import outcomes
from copista.daemon.journal.committer import Committer
from copista.daemon.rolling import Scoreboard
from copista.daemon.worker import link
from copista.proto.errors import Error

WARNINGS = 10
"""How many of a hand's latest warnings its status shows."""

log = logging.getLogger(__name__)


class Ledger:
    def __init__(
        self, name: str, history: outcomes.History, journal: Committer, events: Events
    ) -> None:
        self.reached = max(history.reached, history.saved.learned)
        """Entries up to this one have had their outcome, and are only replayed."""
        self.scoreboard = Scoreboard(history.scores)
        self.warnings: deque[str] = deque(maxlen=WARNINGS)
        self._name = name
        self._journal = journal
        self._events = events
        self._unnoted: list[link.Outcome] = []
        self._unlearned: dict[bytes, Error | None] = {}

    def record(self, outcome: link.Outcome) -> None:
        self.reached = outcome.seq
        self._note(outcome)
        for score in outcome.scores:
            self.scoreboard.add(score)
        self.announce(outcome)

    def announce(self, outcome: link.Outcome) -> None:
        head = {"id": outcome.id, "seq": outcome.seq, "action": outcome.action}
        if outcome.error:
            self._events.publish("rejected", self._name, **head, error=outcome.error)
        else:
            self._events.publish("learned", self._name, **head, text=outcome.text)

    def note_unlearned(self, errors: dict[bytes, Error | None]) -> None:
        """Journal which labels are set aside, with any changes that a full disk refused before."""
        self._unlearned = batch = self._unlearned | errors

        def noted(done: asyncio.Future[None]) -> None:
            if not done.exception() and self._unlearned is batch:
                self._unlearned = {}

        if batch:
            self._journal.run(outcomes.note_unlearned, self._name, batch).add_done_callback(noted)

    def note_saved(self, model: link.Model) -> None:
        self._note()
        self.note_unlearned({})
        saving = self._journal.run(outcomes.note_saved, self._name, model)
        saving.add_done_callback(asyncio.Future.exception)  # Failing costs only a replay.

    def warn(self, text: str) -> None:
        log.warning("Hand %r: %s", self._name, text)
        if text not in self.warnings:
            self.warnings.append(text)

    def _note(self, *new: link.Outcome) -> None:
        """Journal outcomes, with any that a full disk refused before."""
        batch, self._unnoted = [*self._unnoted, *new], []
        noting = self._journal.run(outcomes.note_outcomes, self._name, batch)
        noting.add_done_callback(
            lambda done: self._unnoted.extend(batch if done.exception() else ())
        )
