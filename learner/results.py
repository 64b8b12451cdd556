"""What reading and learning return."""

from dataclasses import dataclass, field
from typing import Literal

from copista.learner.language.codes import AUTO, NONE
from copista.learner.style import Style

Unit = Literal["character", "word", "line"]
Box = tuple[int, int, int, int]
"""`(x0, y0, x1, y1)`, half-open, in the pixels of the image after EXIF rotation."""
ALTERNATIVES = 5
"""The most that a result lists."""


@dataclass(frozen=True)
class Alternative:
    text: str
    confidence: float


@dataclass(frozen=True)
class Character:
    text: str
    confidence: float
    box: Box


@dataclass(frozen=True)
class Word:
    """One word of a line."""

    text: str
    confidence: float
    box: Box
    alternatives: tuple[Alternative, ...]
    characters: tuple[Character, ...]
    outline: tuple[tuple[int, int], ...]
    """A slanted band that holds its ink and no neighbour's. It may reach past the image."""


@dataclass(frozen=True)
class Transcription:
    """A reading of one image. `confidence` is the chance that `text` is right."""

    text: str = ""
    confidence: float = 0.0
    alternatives: tuple[Alternative, ...] = ()
    """The likeliest readings, best first, starting with `text` itself."""
    characters: tuple[Character, ...] = ()
    words: tuple[Word, ...] = ()
    """Of a line."""
    trace: bytes = field(default=b"", repr=False)
    """Its lattice in compact form, for search and the queue; see `assistance/trace.py`."""


@dataclass(frozen=True)
class Survey:
    """What a few lines tell about their page."""

    language: str | None = None
    """The shipped language that it is most like."""
    fit: float = 0.0
    """How far that language counts in reading it, from 0 to 1."""
    thorough: bool = False
    """Whether it had enough writing that a further line would change little."""
    style: Style | None = None
    size: tuple[float, ...] = ()
    """How its writing is usually built; see `engines/default/sizing.py`."""

    def decides(self, wanted: str) -> bool:
        """Whether its language and fit apply to a read that asks for the language `wanted`."""
        return wanted in (AUTO, self.language)

    def language_under(self, wanted: str) -> str:
        """The code of the language in which the page is read, or `none`."""
        if not self.decides(wanted):
            return wanted
        return self.language if self.language and self.fit else NONE


@dataclass(frozen=True)
class Suspect:
    """A label that the hand disagrees with."""

    label: str
    doubt: float
    """From 0 to 1."""
    reading: str
    """What the hand takes the image to show."""


@dataclass(frozen=True)
class Lesson:
    """The outcome of learning one label."""

    label: str
    """The name by which the label can be forgotten."""
    before: Transcription
    """How the hand read the image just before it learned the label."""
