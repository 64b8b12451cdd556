"""What a hand asks of the method behind it."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from copista.learner.arrays import Bytes, State
from copista.learner.engines.sample import Sample
from copista.learner.language.prior import Expectation
from copista.learner.results import Survey, Transcription, Unit
from copista.learner.start_file import Start
from copista.learner.style import Style


class Engine(Protocol):
    """One thread may change an engine while any number read from it."""

    units: tuple[Unit, ...]
    """What it can learn and read."""
    progress: int

    @property
    def classes(self) -> int: ...

    @property
    def support_vectors(self) -> int: ...

    @property
    def scribes(self) -> list[Style]:
        """The style of each scribe that it was taught, if it tells scribes apart."""
        return []

    @property
    def settled(self) -> bool:
        """Whether no refit is due. An engine that refits as it learns is always settled."""
        return True

    def settle(self) -> None:
        """Run the refit that is due, while another thread goes on learning."""
        return

    @property
    def hurried(self) -> bool:
        """Whether it has yet to learn its labels, and so cannot read until it has settled."""
        return False

    def hurry(self) -> None:
        """Leave all learning to the next `settle`, if that is quicker. It must be untaught."""
        return

    def abandon(self) -> None:
        """End any refit that is due or under way, since the engine is about to be dropped."""
        return

    def set_aside(self) -> dict[int, str]:
        """Why each label that a refit may yet learn has not been learned, by its number."""
        return {}

    def learn(
        self,
        number: int,
        grey: Bytes,
        text: str,
        unit: Unit,
        replaces: Sequence[int],
        expectation: Expectation,
    ) -> Transcription:
        """Learn label `number` in place of others, and return how the image read beforehand.

        Raises `Misfit`, and changes nothing, if no refit could ever learn it.
        """

    def forget(self, numbers: Sequence[int]) -> None: ...

    def read(self, grey: Bytes, unit: Unit, expectation: Expectation) -> Transcription: ...

    def complete(
        self, grey: Bytes, unit: Unit, expectation: Expectation, prefix: str
    ) -> Transcription:
        """The best readings that start with `prefix`."""

    def suspects(self) -> dict[int, tuple[float, str]]:
        """For each label's number: how much it is doubted, from 0 to 1, and what was read."""

    def compare(self, grey: Bytes, text: str, unit: Unit, page: Survey | None) -> Transcription:
        """Lay `text` on the image. Confidences are the chances that the ink shows it."""

    @property
    def samples(self) -> list[Sample]:
        """The labels that it holds, in the order in which they came."""

    def state(self) -> State:
        """All that it holds beside those."""

    def for_reading(self) -> tuple[list[Sample], State]:
        """Samples and a state from which `restore` makes an engine that reads alike.

        They hold no ink. An engine that learns lone words needs those words, but not their order.
        """
        texts = sorted(self.samples, key=lambda sample: (sample.text, sample.unit))
        return [replace(each, number=n, packed=b"") for n, each in enumerate(texts)], self.state()

    def starts(self) -> list[Start]:
        """What another hand can begin with."""
        return []

    def restore(self, samples: list[Sample], state: State) -> None:
        """Take up a saved state, in an engine that has learned nothing."""

    def relearn(self, samples: list[Sample]) -> None:
        """The same from some samples alone. It is settled afterwards."""
