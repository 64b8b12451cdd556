"""The choices that make one hand differ from another."""

from typing import Annotated, Literal

import msgspec

from copista.learner.language.codes import AUTO


class ThesisSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What the 2016 thesis leaves to its user. Only the preset `thesis` reads these."""

    blocks: Literal[3, 5] = 5
    """A character is divided into this many rows and as many columns."""
    bins: Literal[16, 32] = 16
    """Orientations in each block."""
    gamma: Annotated[float, msgspec.Meta(ge=1e-4, le=1e3)] = 2.0
    """The kernel's γ, for features of unit length."""
    w: Annotated[int, msgspec.Meta(ge=2, le=16)] = 4
    """A frame's width in pixels, once a mean character is 18 wide."""
    minf: Annotated[int, msgspec.Meta(ge=1, le=32)] = 2
    maxf: Annotated[int, msgspec.Meta(ge=1, le=32)] = 16
    """The fewest and the most frames in an edge."""
    delta: Annotated[int, msgspec.Meta(ge=1, le=32)] = 1
    """The thesis's Δ: edges have maxf frames, maxf - Δ, and so on down to minf."""

    def __post_init__(self) -> None:
        if self.minf > self.maxf:
            raise ValueError(f"minf ({self.minf}) must not exceed maxf ({self.maxf})")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A hand's settings. Check untrusted ones with `msgspec.convert(mapping, Settings)`."""

    engine: Literal["svm", "som-elman"] = "svm"
    preset: Literal["default", "thesis"] = "default"
    """With `thesis`, the engine `svm` is the 2016 method as published."""
    language: str | None = AUTO
    """What reads expect: `auto`, `none`, or a code such as `en`. Leaving it unset means `auto`."""
    C: Annotated[float, msgspec.Meta(ge=1e-3, le=1e6)] = 10.0
    """The SVM's cost of a margin error."""
    support_vectors: Annotated[int, msgspec.Meta(ge=1_000, le=100_000)] = 8_000
    """The most support vectors that the hand keeps."""
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    """Of the random weights from which the engine `som-elman` starts."""
    thesis: ThesisSettings = ThesisSettings()

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "language", self.language or AUTO)
