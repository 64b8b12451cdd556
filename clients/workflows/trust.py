"""Where to look: how wrong each page of a volume is likely to be, and which not to trust."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import msgspec

from copista.learner.style import Style
from copista.proto.replies import Summary

UNREADABLE = 0.6
"""From this estimated CER on, a reading says next to nothing. The page is then called unreadable,
unless it has lines that cover its writing, since those can be corrected and taught."""
LOW = 0.2
"""From this one on, most words are wrong."""
WORSE, MARGIN = 1.5, 0.03
"""A CER is clearly worse than another if it is so many times that, and so much more."""
STRAY = 0.2
"""Up to this share of what looks like writing may lie in no line, as stamps and headings do."""
FEWEST_CHARACTERS = 50
"""A page with fewer that are unconfirmed tells nothing of how the volume usually reads."""


class Evidence(msgspec.Struct, frozen=True):
    """What a stored page's `Summary` says, of a page that is not stored."""

    characters: int
    confirmed: int
    errors: float
    language: str | None = None
    style: Style | None = None
    scribe: Style | None = None
    """The style of the taught scribe as whose it was read, if any."""
    uncovered: float | None = None
    doubtful_rows: int = 0


@dataclass(frozen=True)
class Trust:
    cer: float | None
    """The estimated share of its characters that are wrong or missing. None until all is read."""
    reasons: tuple[str, ...]
    """Why to look at it."""


def assess(pages: Sequence[Evidence | Summary]) -> list[Trust]:
    """Each page is compared with the others, so they should be of one volume."""
    rates = [rate for page in pages if (rate := _rate(page)) is not None]
    usual_rate = median(rates or [LOW])

    def judged(page: Evidence | Summary) -> Trust:
        has_text = page.characters and _is_read(page)
        cer = min(page.errors / page.characters, 1) if has_text else None
        reasons = []
        missed = _missed(page)
        if (cer is None and _is_read(page)) or ((cer or 0) >= UNREADABLE and not _is_lined(page)):
            reasons.append("no readable writing")
        elif cer and (cer >= LOW or _is_worse(cer, usual_rate)):
            reasons.append("low confidence")
        if missed:
            reasons.append("few lines for its ink")
        if page.doubtful_rows and page.confirmed < page.characters:
            reasons.append("doubtful rows")
        return Trust(None if cer is None else cer + missed * (1 - cer), tuple(reasons))

    return list(map(judged, pages))


def _is_read(page: Evidence | Summary) -> bool:
    return isinstance(page, Evidence) or page.read_lines >= page.lines


def _missed(page: Evidence | Summary) -> float:
    """The share of its writing that counts as missed.

    Whoever confirmed all of a page's text has seen the rest, which may well be a picture.
    """
    share = page.uncovered or 0
    return share if share > STRAY and page.confirmed < page.characters else 0


def _is_lined(page: Evidence | Summary) -> bool:
    """Whether its lines are known to cover its writing, and hold more than a few marks."""
    is_covered = page.uncovered is not None and page.uncovered <= STRAY
    return is_covered and page.characters >= FEWEST_CHARACTERS


def _rate(page: Evidence | Summary) -> float | None:
    """The estimated CER of the text that nobody has confirmed."""
    guessed = page.characters - page.confirmed
    return page.errors / guessed if guessed >= FEWEST_CHARACTERS else None


def _is_worse(rate: float, other: float) -> bool:
    return rate > max(WORSE * other, other + MARGIN)
