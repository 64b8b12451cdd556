"""When a refit is due. It rests on the labels alone, so that no delay can change it."""

from collections.abc import Iterable, Sequence

import msgspec

from copista.learner.engines.sample import Sample

FIRST = 150
"""Characters before the network is first tuned. On fewer, the SVM alone does as well."""
GROWTH = 0.25
"""A refit comes when what was fitted has grown by this share, counted in characters."""
LONGEST_WAIT = 20_000
"""Or by this many."""


class Schedule(msgspec.Struct, frozen=True):
    last: int = -1
    """The number of the latest sample at the last refit."""
    fitted: int = 0
    changed: int = 0
    stale: bool = False
    """Whether a sample that it was fitted to has been taken back."""

    @property
    def due(self) -> bool:
        wait = min(GROWTH * self.fitted, LONGEST_WAIT) if self.fitted else FIRST
        return self.stale or self.changed >= wait

    def after(self, added: Sequence[Sample], forgotten: Sequence[Sample]) -> "Schedule":
        stale = any(sample.number <= self.last for sample in forgotten)
        return Schedule(self.last, self.fitted, self.changed + size(added) - size(forgotten), stale)

    @classmethod
    def fitted_to(cls, samples: Sequence[Sample]) -> "Schedule":
        total = size(samples)
        return cls(samples[-1].number, total) if total >= FIRST else cls(changed=total)


def size(samples: Iterable[Sample]) -> int:
    return sum(len(sample.text) for sample in samples)
