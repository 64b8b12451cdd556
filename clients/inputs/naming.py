"""What pages are called, in the outputs and in a hand: their folders, and a stem of their own."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from copista.clients.inputs.files import file_name, folded
from copista.clients.inputs.source import Source


def with_names(sources: list[Source], given: Iterable[Path]) -> Iterator[Source]:
    """Each page with its folders below the path that was given for it.

    If pages come from several such paths, the names of those paths count too.
    """
    homes = [Path(os.path.abspath(source.scan.file.place.parent)) for source in sources]  # noqa: PTH100
    tops = {*homes, *(Path(os.path.abspath(path)) for path in given)}  # noqa: PTH100
    roots = {home: next(p for p in (*home.parents[::-1], home) if p in tops) for home in {*homes}}
    used = set(roots.values())
    if len({folded(root.name) for root in used}) < len(used):
        roots = dict.fromkeys(roots, Path(os.path.commonpath(list(used))))
    elif len(used) > 1:
        roots = {home: root.parent for home, root in roots.items()}
    taken: set[str] = set()
    for source, home in zip(sources, homes, strict=True):
        parts = (re.sub(r"(?i)\.zip$", "", part) for part in home.relative_to(roots[home]).parts)
        source = replace(source, folder="/".join(filter(None, map(file_name, parts))))
        name = unused(source.within(source.stem), taken)
        taken.add(folded(name))
        yield replace(source, stem=name.rpartition("/")[2])


def unused(name: str, taken: Container[str]) -> str:
    """A name, with a number after it if its `folded` form is taken."""
    return next(each for each in numbered(name) if folded(each) not in taken)


def numbered(name: str) -> Iterator[str]:
    return (f"{name}_{number}" if number > 1 else name for number in count(1))
