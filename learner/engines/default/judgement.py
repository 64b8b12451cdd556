"""How far a model disagrees with each label, and which labels it passes over."""

from collections.abc import Sequence
from statistics import median
from typing import Self

import msgspec
import numpy as np

from copista.learner.direction import reordered
from copista.learner.engines.default.alignment import Alignment
from copista.learner.engines.default.slips import slipped
from copista.learner.engines.sample import Sample, disproportion
from copista.learner.text import GAP, graphemes, normalise

DISCORD = 0.63
"""A line's text with more discord than this is taken for another line's."""
READS = 0.38
"""A hand reads, and so may judge, if the median discord of its latest labels is below this."""
LEGIBLE = 0.4
"""Before any label is learned, it may judge a line about which it has less doubt than this."""
LATEST, TELLING = 15, 5
"""How many labels that rests on, and the fewest characters of one that counts."""
UNREAD, OVERREAD = 1.7, 2.5
"""A label may be this many times shorter, or longer, than what is read."""
HALF_DOUBT = 5.0
"""The shortfall, over the root of the label's length, that gives a doubt of one half."""


class Verdict(msgspec.Struct, frozen=True):
    reading: str
    shortfall: float
    """Over the root of the label's length."""
    discord: float
    objection: str
    """Why the text cannot be this image's, if so it seems."""

    @classmethod
    def of(cls, sample: Sample, alignment: Alignment | None, reading: str) -> Self:
        reading, text = normalise(reading), sample.text
        if alignment is None:
            return cls(reading, 1e3, 1.0, disproportion(text, 0, -np.inf))
        count, discord = len(graphemes(reading)), alignment.discord
        objection = disproportion(text, count / UNREAD, (count + 1) * OVERREAD)
        if sample.unit == "line" and discord > DISCORD:
            objection = (
                f"{reordered(text)!r} does not match the writing; it may belong to another line, "
                f"or leave words out (put {GAP} for those)"
            )
        shortfall = alignment.shortfalls.sum() / np.sqrt(len(alignment.label))
        return cls(reading, float(shortfall), discord, objection)

    @property
    def doubt(self) -> float:
        return self.shortfall**2 / (self.shortfall**2 + HALF_DOUBT**2)


class Judgements(msgspec.Struct):
    """By the number of each label."""

    verdicts: dict[int, Verdict] = {}
    aside: dict[int, str] = {}
    """Why each label that was passed over does not fit."""
    discords: dict[int, float] = {}
    """Of the latest labels that were learned, as judged before that."""

    @property
    def reads(self) -> bool:
        return median(self.discords.values()) < READS if self.discords else bool(self.aside)

    def admit(
        self, sample: Sample, verdict: Verdict, earlier: Sequence[Sample], doubt: float
    ) -> bool:
        """Record a verdict, and say whether the sample, after `earlier`, is to be learned.

        `doubt` is the network's about the image.
        """
        self.verdicts[sample.number] = verdict
        run = [*earlier, sample]
        slip = slipped(run, [self.verdicts[each.number].reading for each in run]).get(sample.number)
        is_legible = not self.discords and sample.unit == "line" and doubt < LEGIBLE
        if objection := slip or ((self.reads or is_legible) and verdict.objection):
            self.aside[sample.number] = objection
            return False
        self.note(sample, verdict)
        return True

    def note(self, sample: Sample, verdict: Verdict) -> None:
        """Count a sample that is yet to be learned towards whether the hand reads."""
        if len(sample.text) >= TELLING:
            latest = [*self.discords.items(), (sample.number, verdict.discord)]
            self.discords = dict(latest[-LATEST:])

    def learned(self, sample: Sample) -> bool:
        return sample.number not in self.aside

    def forget(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            for record in (self.verdicts, self.aside, self.discords):
                record.pop(number, None)

    def suspects(self) -> dict[int, tuple[float, str]]:
        return {
            number: (1.0 if number in self.aside else verdict.doubt, verdict.reading)
            for number, verdict in self.verdicts.items()
        }
