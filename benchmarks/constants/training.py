"""The training pages, parted into lines to teach and lines to judge by."""

from functools import cache
from pathlib import Path

from benchmarks import pages
from benchmarks.lines import Page, pages_of, taught
from copista import Hand
from copista.learner.engines.default import refit

JUDGING = 2
"""The last so many training pages of a corpus are never taught."""
MOST_LINES = 30
"""Of each of those."""


def folders(corpora: Path) -> list[Path]:
    return [corpora / folder / "train" for folder in pages.CORPORA.values()]


def lessons(folder: Path) -> list[Page]:
    return pages_of(folder)[:-JUDGING]


def questions(folder: Path) -> list[Page]:
    return [page._replace(lines=page.lines[-MOST_LINES:]) for page in pages_of(folder)[-JUDGING:]]


def tuned(folder: Path) -> Hand:
    """The hand of a corpus's first lines, with as many passes as are now set."""
    return _tuned(folder, refit.PASSES)


@cache
def _tuned(folder: Path, passes: int) -> Hand:
    return taught(lessons(folder), pages.FEW)
