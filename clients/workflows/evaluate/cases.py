"""Labelled images, whether they are files or parts of a page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from copista.clients.formats.errors import BadFile
from copista.clients.inputs.lessons import LabelledRegion, find_lessons, labelled_regions
from copista.clients.inputs.samples import Sample
from copista.clients.inputs.source import Source
from copista.learner.text import GAP, as_written
from copista.proto.messages import Unit

if TYPE_CHECKING:
    from copista.learner.imaging.decoding import Grey, Picture
    from copista.learner.results import Survey


@dataclass(frozen=True)
class Case:
    place: str
    text: str
    unit: Unit
    load: Callable[[], "Picture"]
    page: str = ""
    """The page that it is known to be on."""
    file: Path | None = None
    """Its image, if that is a file of its own."""
    survey: "Callable[[], Survey | None]" = lambda: None
    """Of the page that it is cut from."""

    @property
    def scorable(self) -> bool:
        return GAP not in self.text


def find_cases(
    paths: list[Path],
    characters: bool,
    recorded: Callable[[Source], Source],
    note: Callable[[str], None],
) -> Iterator[Case | BadFile]:
    """The cases at `paths`, and what went wrong. `note` is told what is left out."""
    crops = lru_cache(1)(_crops)  # Cases come page by page, so only one page is held.
    for item in find_lessons(paths, characters=characters, recorded=recorded, remark=note):
        if isinstance(item, Sample):
            yield Case(
                str(item.path), as_written(item.text), item.unit, item.load, item.page, item.path
            )
        elif isinstance(item, BadFile):
            yield item
        else:
            try:
                yield from _page_cases(item, crops, note)
            except BadFile as problem:
                yield problem


def _page_cases(
    source: Source,
    crops: Callable[[Source, tuple[LabelledRegion, ...]], list["Grey | None"]],
    note: Callable[[str], None],
) -> Iterator[Case]:
    from copista.learner.errors import Misfit
    from copista.learner.hand import Hand

    page = source.page()
    if page is None:
        note(f"Skipped {source.name}: `evaluate` needs a page's lines, as PAGE or ALTO.")
        return
    if ours := sum(line.standing == "unconfirmed" for line in page.lines):
        note(f"{source.name}: left out the lines that Copista itself wrote ({ours:,}).")
    found = tuple(labelled_regions(page))

    def load(number: int) -> "Picture":
        if (grey := crops(source, found)[number]) is None:
            raise Misfit("its outline holds nothing of the page")
        return grey

    @cache
    def survey() -> "Survey":
        return Hand.survey(grey for grey in crops(source, found) if grey is not None)

    for number, labelled in enumerate(found):
        case = labelled.place(source), labelled.ink.label, labelled.unit, partial(load, number)
        yield Case(*case, source.name, survey=survey)


def _crops(source: Source, found: tuple[LabelledRegion, ...]) -> list["Grey | None"]:
    from copista.learner.imaging.decoding import decode
    from copista.learner.layout.cropping import crop_lines
    from copista.learner.layout.page import Line

    shapes = [
        Line(labelled.ink.polygon, getattr(labelled.ink, "baseline", ())) for labelled in found
    ]
    return [crop.grey if crop else None for crop in crop_lines(decode(source.image()), shapes)]
