"""Telling a person which pages share a scribe, and which page to correct next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from copista.clients.workflows.report import counted

MOST_NAMED = 8
"""Scribes that are described one by one."""


class Attributed(NamedTuple):
    name: str
    scribe: int | None
    taught: bool
    characters: int


def describe_scribes(pages: Iterable[Attributed]) -> Iterator[str]:
    """A sentence for each scribe, those with most pages first."""
    scribes = defaultdict[int, list[Attributed]](list)
    for page in pages:
        if page.scribe:
            scribes[page.scribe].append(page)
    ranked = sorted(scribes.items(), key=lambda scribe: -len(scribe[1]))
    for number, own in ranked[:MOST_NAMED]:
        which = own[0].name if len(own) == 1 else f"{counted(len(own), 'page')}, from {own[0].name}"
        if own[0].taught:
            yield f"Scribe {number} ({which}) is taught."
        else:
            fullest = max(own, key=lambda page: page.characters)
            yield f"Scribe {number} ({which}) is untaught; correct {fullest.name} to teach it."
    if others := ranked[MOST_NAMED:]:
        untaught = sum(not own[0].taught for _, own in others)
        yield f"Further scribes: {len(others):,}, of which {untaught:,} untaught."
