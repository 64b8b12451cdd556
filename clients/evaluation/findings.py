"""What a set of readings shows, beyond its error rates."""

import unicodedata
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import regex
from rapidfuzz.distance import Levenshtein

from copista.clients.evaluation.calibration import Claim, calibration_error, surest_accuracy
from copista.clients.scores import Scores

if TYPE_CHECKING:
    from copista.learner.results import Transcription
    from copista.proto import replies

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
