"""A hand's rolling accuracy and any fall in it, worked out from the journal on another thread."""

import asyncio
import logging
import sqlite3
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict

from copista.daemon.journal import outcomes
from copista.daemon.journal.storage.committer import Committer
from copista.daemon.journal.text import recent
from copista.daemon.journal.text.recent import Case
from copista.daemon.supervisor.estimate import Doubles, chances_wrong, without_picked
from copista.proto.errors import Refused
from copista.proto.messages import Unit
from copista.proto.replies import Accuracy, Rolling

WINDOW = 200
"""How many words, and how many lone characters, the figures cover."""
STRETCHES = (50, 100, 200)
"""So many of the latest words are compared with the 50 or more before them."""
FALL, SIGNIFICANT = 0.1, 4.0
"""A drift is a fall in the share of words read right by so much, and by so many standard errors."""

log = logging.getLogger(__name__)


class Drift(NamedTuple):
    unit: Unit
    corrections: bool
    before: float
    after: float
    ordinal: int
    """That of the newest case that showed it."""


class Figures(NamedTuple):
    rolling: Rolling
    drifts: list[Drift]


NOTHING = Figures(Rolling(None, None, None, 0, 0, Accuracy(None, None, None, 0, 0)), [])


class Scoreboard:
    """It works the figures out only when they are asked for, and once for each change."""

    def __init__(self, hand: str, journal: Committer) -> None:
        self._hand = hand
        self._journal = journal
        self.latest = NOTHING
        self._is_stale = True
        self._working = asyncio.Lock()

    def outdate(self) -> None:
        self._is_stale = True

    async def figures(self) -> Figures:
        async with self._working:
            if self._is_stale:
                self._is_stale = False
                try:
                    self.latest = await self._journal.query(_figures, self._hand)
                except (sqlite3.Error, OSError, Refused) as error:  # `status` must still answer.
                    log.warning("Hand %r keeps its last accuracy: %s", self._hand, error)
                    self._is_stale = True
            return self.latest


def accuracy(words: Sequence[Case], characters: Sequence[Case]) -> Accuracy:
    wrong, misread = chances_wrong(words), chances_wrong(characters)
    edits = float(wrong @ [case.edits for case in words])
    return Accuracy(
        word_accuracy=1 - float(wrong.mean()) if words else None,
        character_error_rate=edits / sum(case.length for case in words) if words else None,
        character_accuracy=1 - float(misread.mean()) if characters else None,
        words=len(words),
        characters=len(characters),
    )


def drift(cases: Sequence[Case], unit: Unit) -> Drift | None:
    """Any fall since the last one. The cases come newest first."""
    cases = without_picked([case for case in cases if case.after_drift])
    wrong = chances_wrong(cases)
    for count in (each for each in STRETCHES if each + STRETCHES[0] <= len(cases)):
        # A sender who changes its habit upsets a joint estimate, so the parts must agree with it.
        if _has_fallen(wrong[count:], wrong[:count]) and _has_fallen(
            chances_wrong(cases[count:]), chances_wrong(cases[:count])
        ):
            right = 1 - wrong * [min(case.edits / case.length, 1) for case in cases]
            corrected = any(case.was_read and case.checked for case in cases[:count])
            before, after = float(right[count:].mean()), float(right[:count].mean())
            return Drift(unit, corrected, before, after, cases[0].ordinal)
    return None


def _has_fallen(early: Doubles, late: Doubles) -> bool:
    """Both are chances of being wrong."""
    error = np.concatenate([early, late]).std() * np.sqrt(1 / len(early) + 1 / len(late))
    return bool(late.mean() - early.mean() > max(FALL, SIGNIFICANT * error))


def _figures(db: sqlite3.Connection, hand: str) -> Figures:
    words, characters = (
        list(islice(recent.cases(db, hand, lone=lone), 2 * WINDOW)) for lone in (False, True)
    )
    latest = [without_picked(cases[:WINDOW]) for cases in (words, characters)]
    corrected: dict[bool, list[Case]] = {False: [], True: []}
    for score in outcomes.corrections(db, hand):
        case = Case(0.0, score.length, score.edits, checked=True)
        corrected[score.unit == "character"].append(case)
    rolling = Rolling(
        **asdict(accuracy(*latest)),
        corrections=accuracy(corrected[False][:WINDOW], corrected[True][:WINDOW]),
        checked=sum(case.checked for case in latest[0]),
    )
    drifts = drift(words, "word"), drift(characters, "character")
    return Figures(rolling, [each for each in drifts if each])
