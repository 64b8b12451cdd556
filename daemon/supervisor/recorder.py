"""What came of a hand's entries: journalled and published, each once."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable

from copista.daemon.journal import outcomes
from copista.daemon.journal.outcomes import ModelStatus, Outcome
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.supervisor.scoreboard import Scoreboard
from copista.proto.errors import Error

WARNINGS = 10
"""How many of a hand's latest warnings its status shows."""

Publish = Callable[..., None]
"""Sends an event: its type and hand, and then its fields by name."""

log = logging.getLogger(__name__)


class Recorder:
    def __init__(
        self, name: str, history: outcomes.History, journal: Committer, publish: Publish
    ) -> None:
        self.reached = max(history.reached, history.saved.learned)
        """Entries up to this one have had their outcome, and are only replayed."""
        self.scoreboard = Scoreboard(name, journal)
        self.refit_failed = history.refit_failed
        self.warnings: deque[str] = deque(maxlen=WARNINGS)
        self._name = name
        self._journal = journal
        self._publish = publish
        self._unnoted: list[Outcome] = []
        self._unlearned: dict[bytes, Error | None] = {}
        for label in history.damaged:
            self.warn(f"{label} is damaged; give its text again")

    def record(self, outcome: Outcome) -> asyncio.Future[None]:
        """Returns a future that is done once the scoreboard knows of it."""
        self.reached = outcome.seq
        self.announce(outcome)
        return self._note(outcome)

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

    def note_saved(self, model: ModelStatus) -> None:
        self._note()
        self.note_unlearned({})
        saving = self._journal.run(outcomes.note_saved, self._name, model)
        saving.add_done_callback(asyncio.Future.exception)  # Failing costs only a replay.

    def note_refit(self, *, failed: bool) -> None:
        if failed != self.refit_failed:
            self.refit_failed = failed
            noting = self._journal.run(outcomes.note_refit, self._name, failed)
            noting.add_done_callback(asyncio.Future.exception)  # A restart would find out again.

    def warn(self, text: str) -> None:
        log.warning("Hand %r: %s", self._name, text)
        if text not in self.warnings:
            self.warnings.append(text)

    def _note(self, *new: Outcome) -> asyncio.Future[None]:
        """Journal outcomes, with any that a full disk refused before."""
        batch, self._unnoted = [*self._unnoted, *new], []
        noting = self._journal.run(outcomes.note_outcomes, self._name, batch)
        noting.add_done_callback(
            lambda done: self._unnoted.extend(batch if done.exception() else ())
        )
        noting.add_done_callback(lambda _: self.scoreboard.outdate())
        return noting
