"""Which labels are held out together."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from copista.clients.workflows.evaluate.cases import Case

BLOCKS = 5
"""Into how many parts labels are cut when nothing shows their pages."""
PREFIX_IMAGES = 3
"""A prefix names a page only if that many images share one, on average."""

Item = TypeVar("Item")


class Fold(NamedTuple):
    train: Sequence[Case]
    test: Sequence[Case]


class Paging(NamedTuple):
    pages: list[str]
    """Each case's page. A case with none is taught in every fold."""
    rule: str

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.pages)))


def paging(cases: Sequence[Case]) -> Paging:
    """The first rule that finds several pages. It needs at least two cases."""
    return next(found for found in _pagings(cases) if len(found.names) > 1)


def hold_out(cases: Sequence[Case], paged: Paging, most: int | None = None) -> list[Fold]:
    """A fold for each page that has something to score, or for the `most` of them."""
    placed = list(zip(cases, paged.pages, strict=True))
    scored = list(dict.fromkeys(page for case, page in placed if page and case.scorable))
    return [
        Fold([c for c, page in placed if page != held], [c for c, page in placed if page == held])
        for held in spread(scored, most or len(scored))
    ]


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """
    >>> spread(range(9), 3)
    [1, 4, 7]
    """
    count = min(most, len(items))
    return [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]


def _pagings(cases: Sequence[Case]) -> Iterator[Paging]:
    yield Paging([case.page for case in cases], "XML files or the `page` column")
    files = [case.file for case in cases if case.file]
    if len(files) == len(cases):
        folders = [str(file.parent) for file in files]
        # A folder for each character or word is no page.
        labelled = {(folder, case.text) for folder, case in zip(folders, cases, strict=True)}
        if len(labelled) > len(set(folders)):
            yield Paging(folders, "sub-folders")
        names = [re.split(r"[-_. ]+", file.stem) for file in files]
        for length in range(1, min(map(len, names))):
            prefixes = ["-".join(name[:length]) for name in names]
            if len(set(prefixes)) * PREFIX_IMAGES <= len(cases):
                yield Paging(prefixes, "file-name prefixes")
    blocks = [str(number * BLOCKS // len(cases)) for number in range(len(cases))]
    yield Paging(blocks, "consecutive blocks")
