"""When a refit is due. It rests on the labels alone, so that no delay can change it."""

from collections.abc import Iterable, Sequence

import msgspec

from copista.learner.engines.sample import Sample

FIRST = 400
"""Characters before the network is first tuned. On fewer, the SVM alone does as well."""
GROWTH = 0.25
"""A refit comes when what was fitted has changed by this share, counted in characters."""
LONGEST_WAIT = 20_000
"""Or by this many."""
FORGETTING = 2.5
"""What a character counts for when it is taken back, since the network still knows it."""


class Schedule(msgspec.Struct, frozen=True):
    last: int = -1
    """The number of the latest sample at the last refit."""
    fitted: int = 0
    changed: float = 0

    @property
    def due(self) -> bool:
        wait = min(GROWTH * self.fitted, LONGEST_WAIT) if self.fitted else FIRST
        return self.changed >= wait

    def after(self, added: Sequence[Sample], forgotten: Sequence[Sample]) -> "Schedule":
        unfitted = size(sample for sample in forgotten if sample.number > self.last)
        change = size(added) - unfitted + FORGETTING * (size(forgotten) - unfitted)
        return Schedule(self.last, self.fitted, self.changed + change)

    @classmethod
    def fitted_to(cls, samples: Sequence[Sample]) -> "Schedule":
        total = size(samples)
        return cls(samples[-1].number, total) if total >= FIRST else cls(changed=total)


def size(samples: Iterable[Sample]) -> int:
    return sum(len(sample.text) for sample in samples)
