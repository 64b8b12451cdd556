"""What an entry asks of a hand's model. The journal decides; a worker only follows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from copista.proto.replies import Kept


class Manifest(Struct, frozen=True):
    """A hand's whole state, as keys of rows that never change."""

    settings: dict[str, Any]
    lexicons: dict[str, int]
    texts: dict[str, int]
    labels: list[int]
    """Lowest rank first, so the last label of each image is the one in force."""
    model: str | None = None
    """The name of a saved model of this state, which may be missing or stale."""
    removed: dict[str, str | None] = {}
    """The lines that were off their pages, each with the id of any `discard` that removed it."""
    redrawn: list[str] = []
    """The lines that had been drawn in place of others."""


class Learn(Struct, tag=True):
    """Learn a label in place of any that its image had."""

    label: int
    scored: bool = False
    correction: bool = False
    published: str | None = None
    """The reading that the label corrects, unless the correction overtook it."""
    word: str | None = None
    """The one word of a line that was corrected, which alone is scored."""


class Forget(Struct, tag=True):
    images: list[bytes]


class SetLexicon(Struct, tag=True):
    name: str
    key: int


class SetText(Struct, tag=True):
    name: str
    key: int | None
    """None removes the text."""


class Save(Struct, tag=True):
    model: str


class Become(Struct, tag=True):
    manifest: Manifest


Step = Learn | Forget | SetLexicon | SetText | Save | Become


class Effect(NamedTuple):
    """What a write came to: steps for the model, and what its entry and its receipt say."""

    steps: list[Step]
    image: bytes | None = None
    text: str | None = None
    name: str | None = None
    previous: str | None = None
    undone: int | None = None
    changed: bool | None = None
    kept: Sequence[Kept] = ()
    lines: Sequence[str] = ()
    replaced: Sequence[str] = ()
