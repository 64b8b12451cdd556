"""What a hand asks of the method behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from copista.learner.arrays import Bytes, State
from copista.learner.language.vocabulary import Lexicon, Vocabulary
from copista.learner.results import Transcription, Unit


@dataclass(frozen=True)
class Expectation:
    """The words that a read should prefer or, if `closed`, keep to."""

    lexicon: Lexicon | None = None
    language: str | None = None
    closed: bool = False
    text: Vocabulary | None = None
    """Running text like the scribe's, such as an edition."""


class Engine(Protocol):
    """One thread may change an engine while any number read from it."""

    units: tuple[Unit, ...]
    """What it can learn and read."""
    progress: int

    @property
    def classes(self) -> int: ...

    @property
    def support_vectors(self) -> int: ...

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        """Learn label `number` in place of others, and return how the image read beforehand."""

    def forget(self, numbers: Sequence[int]) -> None: ...

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription: ...

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        """The best readings that start with `prefix`."""

    def suspects(self) -> dict[int, tuple[float, str]]:
        """For each label's number: how much it is doubted, from 0 to 1, and what was read."""

    def compare(self, grey: Bytes, text: str, unit: Unit) -> Transcription:
        """Lay `text` on the image. Confidences are the chances that the ink shows it."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None:
        """Take up a saved state, in an engine that has learned nothing."""
