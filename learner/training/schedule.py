"""When a hand is fitted afresh, and to which of its samples."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from copista.learner.training.sample import Sample

GROWTH = 2.0
"""A refit comes when the characters taught have grown by this factor since the last."""
EAGER, EAGER_GROWTH = range(400, 1_500), 1.5
"""Or by this one, over about the first page, when each refit gains most and is still quick."""
LONGEST_WAIT = 30_000
"""Or by this many."""
SPOILED = 0.1
"""Or when this share of what it was fitted to has been forgotten."""
LOST = 0.15
"""Or when forgetting has emptied this share of the budget of support vectors. Wrong labels take
many, and may have pushed out right ones."""
SETTLED = 1_000
"""A model fitted to this many characters cuts well enough for the next to start from it."""
DISCERNING = 500
"""One fitted to this many can tell a wrong line."""
TRUSTED = 100
"""One fitted to this many knows the size of the writing."""
RECENT = 24_000
"""A refit takes this many of the latest characters."""
RARE = 30
"""And older samples too, until each character has this many."""


class Schedule(msgspec.Struct):
    """Counts of characters since the last refit."""

    last: int = -1
    """The number of the latest sample at that refit."""
    fitted: int = 0
    added: int = 0
    forgotten: int = 0
    lost: float = 0.0
    """The share of the budget that forgetting has emptied."""

    @property
    def due(self) -> bool:
        growth = EAGER_GROWTH if self.fitted in EAGER else GROWTH
        grown = self.added >= min((growth - 1) * self.fitted, LONGEST_WAIT)
        return grown or self.spoiled or self.lost > LOST

    @property
    def spoiled(self) -> bool:
        return self.forgotten > SPOILED * min(self.fitted, RECENT)

    @property
    def trusted(self) -> bool:
        return self.fitted >= TRUSTED

    @property
    def discerning(self) -> bool:
        return self.fitted >= DISCERNING

    @property
    def warm(self) -> bool:
        """Whether the next model may start from this one."""
        return self.fitted >= SETTLED and not self.spoiled

    def after(
        self, added: Sequence[Sample], forgotten: Sequence[Sample], lost: float
    ) -> "Schedule":
        unfitted = _size([sample for sample in forgotten if sample.number > self.last])
        spoiled = self.forgotten + _size(forgotten) - unfitted
        grown = self.added + _size(added) - unfitted
        return Schedule(self.last, self.fitted, grown, spoiled, self.lost + lost)

    @classmethod
    def fitted_to(cls, samples: Sequence[Sample]) -> "Schedule":
        return cls(samples[-1].number, _size(samples)) if samples else cls()


def worth_fitting(samples: Sequence[Sample]) -> list[Sample]:
    """A bounded choice of samples, so that a refit's time levels off."""
    chosen, seen, total = [], Counter[str](), 0
    for sample in reversed(samples):
        characters = sample.characters
        if total < RECENT or any(seen[character] < RARE for character in characters):
            chosen.append(sample)
            seen.update(characters)
            total += len(characters)
    return chosen[::-1]


def _size(samples: Sequence[Sample]) -> int:
    return sum(len(sample.characters) for sample in samples)
