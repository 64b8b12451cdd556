"""The map, the network and the examples that it rehearses. A change makes a new model."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import msgspec
import numpy as np

from copista.learner.arrays import Bytes, Doubles, Floats, Ints, State, nested, part
from copista.learner.engines.sample import Sample
from copista.learner.engines.som_elman.copies import Copies, copies_of
from copista.learner.engines.som_elman.elman import Elman
from copista.learner.engines.som_elman.som import organised
from copista.learner.engines.som_elman.training import fitted, rehearsed

MOST_FITTED = 2_000
"""The most samples that a fit uses, which bounds its time."""
MAP_SAMPLES = 500
"""The most whose segments organise the map."""
SHARPNESS = 2.0
"""A vote is right more often than its copies are, so its shares are raised to this power."""


class Example(NamedTuple):
    number: int
    text: str
    copies: Copies


@dataclass(frozen=True)
class Model:
    prototypes: Floats
    network: Elman
    examples: tuple[Example, ...]
    words: list[str]
    """What each output stands for."""

    @classmethod
    def fit(cls, samples: Collection[Sample], seed: int, tick: Callable[[], None]) -> Self:
        def segments(sample: Sample) -> Copies:
            tick()
            return copies_of(sample, seed)

        rng, chosen = np.random.default_rng(seed), _latest(samples)
        some = [segments(chosen[k]).rows for k in rng.permutation(len(chosen))[:MAP_SAMPLES]]
        prototypes = organised(np.vstack(some, dtype=np.float32), rng, tick)
        examples = tuple(Example(s.number, s.text, segments(s).mapped(prototypes)) for s in chosen)
        words = sorted({sample.text for sample in chosen})
        network = fitted(prototypes, *_lessons(examples, words), rng, tick)
        return cls(prototypes, network, examples, words)

    def taught(
        self, sample: Sample, replaces: Collection[int], words: list[str], seed: int
    ) -> Self:
        """The model with one more sample, and with outputs for just these `words`."""
        new = Example(sample.number, sample.text, copies_of(sample, seed).mapped(self.prototypes))
        examples = (*(old for old in self.examples if old.number not in replaces), new)
        rows = dict(zip(self.words, self.network.outputs, strict=True))
        blank = np.zeros_like(self.network.outputs[0])
        network = replace(self.network, outputs=np.array([rows.get(w, blank) for w in words]))
        rng = np.random.default_rng((seed, sample.number))
        network = rehearsed(network, *_lessons(examples, words), rng)
        return replace(self, network=network, examples=examples, words=words)

    def chances(self, ink: Bytes) -> Doubles:
        """For each word, its probability."""
        return self.vote(Copies.of(ink, np.random.default_rng(0)).mapped(self.prototypes))

    def vote(self, copies: Copies) -> Doubles:
        """The mean over the copies, since one unlucky cut can mislead the network."""
        chances: Doubles = self.network.probabilities(copies.sequences()).mean(axis=0)
        chances **= SHARPNESS
        chances /= chances.sum()
        return chances

    def state(self) -> State:
        labels = [(example.number, example.text) for example in self.examples]
        return {
            "prototypes": self.prototypes,
            "labels": np.frombuffer(msgspec.msgpack.encode((self.words, labels)), np.uint8),
            "rows": np.vstack([example.copies.rows for example in self.examples]),
            "starts": np.array([example.copies.starts for example in self.examples]),
            **nested("network", vars(self.network)),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        words, labels = msgspec.msgpack.decode(state["labels"].tobytes())
        rows = np.split(state["rows"], np.cumsum(state["starts"][:-1, -1]))
        examples = tuple(
            Example(number, text, Copies(own, starts))
            for (number, text), own, starts in zip(labels, rows, state["starts"], strict=True)
        )
        return cls(state["prototypes"], Elman(**part("network", state)), examples, words)


def _latest(samples: Collection[Sample]) -> list[Sample]:
    """Up to `MOST_FITTED`: the latest of each word, then the latest but one, and so on."""
    seen: Counter[str] = Counter()
    ranked = []
    for sample in sorted(samples, key=lambda sample: -sample.number):
        seen[sample.text] += 1
        ranked.append((seen[sample.text], sample))
    return [sample for _, sample in sorted(ranked, key=lambda pair: pair[0])[:MOST_FITTED]]


def _lessons(examples: Sequence[Example], words: list[str]) -> tuple[list[Copies], Ints]:
    outputs = {word: k for k, word in enumerate(words)}
    return [e.copies for e in examples], np.array([outputs[e.text] for e in examples])
