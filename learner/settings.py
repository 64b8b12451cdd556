"""The choices that make one hand differ from another."""

from typing import Annotated, Literal

import msgspec


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A hand's settings. Check untrusted ones with `msgspec.convert(mapping, Settings)`."""

    engine: Literal["svm"] = "svm"
    preset: Literal["default"] = "default"
    language: str | None = None
    """A code such as `en`, whose general word frequencies every read uses."""
    C: Annotated[float, msgspec.Meta(ge=1e-3, le=1e6)] = 10.0
    """The SVM's cost of a margin error."""
    support_vectors: Annotated[int, msgspec.Meta(ge=1_000, le=100_000)] = 8_000
    """The most support vectors that the hand keeps."""
