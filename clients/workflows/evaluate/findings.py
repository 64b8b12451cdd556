"""What a set of readings shows, beyond its error rates."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any

import regex
from rapidfuzz.distance import Levenshtein

from copista.learner.scores import Scores

if TYPE_CHECKING:
    from copista.learner.results import Transcription
    from copista.proto import replies

BINS = 10
SUREST = 0.7

Claim = tuple[float, bool]
"""A word's confidence, and whether it was right."""
CONFUSIONS = 10
"""How many a summary lists."""


@dataclass
class Findings:
    scores: Scores = field(default_factory=Scores)
    images: int = 0
    claims: list[Claim] = field(default_factory=list)
    seen: list[bool] = field(default_factory=list)
    """For each word of the labels that the hand had been taught, whether it was read right."""
    unseen: list[bool] = field(default_factory=list)
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By the label's character and the reading's. Either is empty where it has none."""

    def add(
        self, label: str, reading: "Transcription | replies.Transcription", taught: Container[str]
    ) -> None:
        """Count one image. `taught` has the words of the labels that the hand has learned."""
        label = unicodedata.normalize("NFC", label)
        self.images += 1
        self.scores.add(label, reading.text)
        wanted = label.split()
        parts = [(word.text, word.confidence) for word in reading.words or ()]
        if len(wanted) == 1 or not parts:
            parts = [(reading.text, reading.confidence)]
        blocks = Levenshtein.opcodes(wanted, [text for text, _ in parts]).as_matching_blocks()
        found = {block.a + step for block in blocks for step in range(block.size)}
        right = {block.b + step for block in blocks for step in range(block.size)}
        for place, word in enumerate(wanted):
            (self.seen if word in taught else self.unseen).append(place in found)
        self.claims += [(sure, place in right) for place, (_, sure) in enumerate(parts)]
        written, read = regex.findall(r"\X", label), regex.findall(r"\X", reading.text)
        for edit in Levenshtein.editops(written, read):
            before = "" if edit.tag == "insert" else written[edit.src_pos]
            after = "" if edit.tag == "delete" else read[edit.dest_pos]
            self.confusions[before, after] += 1

    def summary(self) -> dict[str, Any]:
        """The figures, as plain data. It needs at least one image."""
        return {
            "wer": self.scores.wer,
            "cer": self.scores.cer,
            "test": self.images,
            "seen": _errors(self.seen),
            "unseen": _errors(self.unseen),
            "calibration_error": calibration_error(self.claims),
            "surest_accuracy": surest_accuracy(self.claims),
            "confusions": [
                {"label": label, "read": read, "count": count}
                for (label, read), count in self.confusions.most_common(CONFUSIONS)
            ],
        }


def _errors(rights: list[bool]) -> dict[str, Any]:
    return {"words": len(rights), "wer": rights.count(False) / len(rights) if rights else None}


def calibration_error(claims: Sequence[Claim]) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their words.

    >>> calibration_error([(0.75, True), (0.75, False), (1.0, True), (0.0, False)])
    0.125
    """
    gaps: dict[int, float] = defaultdict(float)
    for confidence, right in claims:
        gaps[min(int(confidence * BINS), BINS - 1)] += confidence - right
    return sum(map(abs, gaps.values())) / len(claims)


def surest_accuracy(claims: Sequence[Claim], share: float = SUREST) -> float:
    """The accuracy of the most confident `share`. Words that tie at its edge count in part."""
    room = wanted = max(1, round(share * len(claims)))
    hits = 0.0
    for _, tied in groupby(sorted(claims, reverse=True), key=lambda claim: claim[0]):
        rights = [right for _, right in tied]
        taken = min(room, len(rights))
        hits += taken * sum(rights) / len(rights)
        room -= taken
    return hits / wanted
