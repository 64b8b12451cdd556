"""What goes to a worker, and what comes back."""

from dataclasses import dataclass

from copista.clients.formats.model import Page
from copista.clients.workflows.trust import Evidence


class Unworkable(Exception):
    """A worker cannot do the job, whatever the page."""


@dataclass(frozen=True)
class Job:
    """All that decides how a page is read."""

    model: bytes
    """Empty for the starting hand."""
    lexicon: tuple[str, ...] = ()
    closed: bool = False
    language: str | None = None
    replace: bool = False
    """Whether lines that have text are read too."""
    draw: bool = False


@dataclass(frozen=True)
class Reading:
    document: str
    """The id that the scan has in any hand."""
    page: Page
    confidence: float | None
    """The mean confidence of the words that were read, if there were any."""
    evidence: Evidence
    drawing: bytes | None
