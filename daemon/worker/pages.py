"""Finding a page's lines and crop them out, in a process of its own."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.msgpack import encode

from copista.daemon.journal import images
from copista.daemon.journal.geometry import Placement, Shape
from copista.daemon.journal.regions import Crop, Cutout, CutPage
from copista.learner.imaging.decoding import Grey, digest
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.messages import Block, Point, Region, Unit

UNITS: tuple[Unit, ...] = ("line", "word", "character")
"""What a region is, by its depth in a block."""


class _Given(NamedTuple):
    id: str
    parent: str
    unit: Unit | None
    shape: Shape


def check(blocks: Sequence[Block]) -> None:
    level = [line for block in blocks for line in block.lines]
    count = len(blocks)
    for _ in UNITS:
        count += len(level)
        level = [part for region in level for part in region.parts]
    if level:
        raise Refused("invalid", "a line's `parts` are words, and theirs glyphs, which have none")
    if count > limits.REGIONS:
        raise Refused(
            "too_large", f"the page has {count:,} regions; the limit is {limits.REGIONS:,}"
        )


def cut_page(scan: bytes, blocks: list[Block] | None, known: set[str], name: str | None) -> CutPage:
    """With no `blocks`, a layout is found, unless the page is among the `known` documents.

    A file that is held already keeps its `name`, however it now decodes.
    """
    grey = images.pixels(scan, limits.SCAN_PIXELS)
    document = name or f"page-{digest(grey).hex()[:20]}"
    if blocks is None:
        blocks = [] if document in known else _find(grey)
    given = list(_flatten(document, blocks))
    lines = [each for each in given if each.unit == "line"]
    parts = [each for each in given if each.unit in UNITS[1:]]
    # Lines are cut apart from their parts, so that their images do not depend on those.
    crops = _cut(grey, lines, 0) | (_cut(grey, lines + parts, len(lines)) if parts else {})
    cutouts = [Cutout(*each, crops.get(each.id)) for each in given]
    return CutPage(document, grey.shape[1], grey.shape[0], cutouts)


def line_ids(document: str, blocks: list[Block]) -> list[str]:
    return [each.id for each in _flatten(document, blocks) if each.unit == "line"]


def _find(grey: Grey) -> list[Block]:
    from copista.learner.layout.finding import find_layout  # The front never loads numba.

    return [
        Block(
            [Region(_plain(line.polygon), _plain(line.baseline)) for line in block.lines],
            _plain(block.polygon),
            block.kind,
        )
        for block in find_layout(grey)
    ]


def _plain(points: Iterable[Point]) -> list[Point]:
    return [(int(x), int(y)) for x, y in points]


def _flatten(document: str, blocks: list[Block]) -> Iterator[_Given]:
    """An id follows from a region's shape alone, so it outlasts changes to the other regions."""
    twins: Counter[bytes] = Counter()

    def named(parent: str, unit: Unit | None, shape: Shape) -> _Given:
        twins[outline := encode((document, unit, shape.polygon, shape.baseline))] += 1
        name = hashlib.sha256(outline + encode(twins[outline])).hexdigest()[:20]
        return _Given(f"{unit or 'block'}-{name}", parent, unit, shape)

    def below(parent: str, regions: list[Region], depth: int) -> Iterator[_Given]:
        for each in regions:
            yield (one := named(parent, UNITS[depth], Shape(each.polygon, each.baseline, each.key)))
            yield from below(one.id, each.parts, depth + 1)

    for block in blocks:
        yield (top := named(document, None, Shape(block.polygon, [], block.key, block.kind)))
        yield from below(top.id, block.lines, 0)


def _cut(grey: Grey, given: list[_Given], first: int) -> dict[str, Crop]:
    """The images of the regions from `first` on. Those before only help to set the scale."""
    from copista.learner.layout.cropping import crop_lines  # The front never loads numba.
    from copista.learner.layout.page import Line

    lines = [Line(tuple(each.shape.polygon), tuple(each.shape.baseline)) for each in given]
    kept = {}
    for each, crop in zip(given[first:], crop_lines(grey, lines)[first:], strict=True):
        if crop and crop.grey.size <= limits.IMAGE_PIXELS:
            height, width = crop.grey.shape
            placement = Placement(crop.placement.tolist(), (width, height), crop.page_size)
            kept[each.id] = Crop(digest(crop.grey), images.png(crop.grey), placement)
    return kept
