"""Finding a page's lines and cropping them out, in a process of its own.

The front names these functions and never loads numba, so they import the learner as they run.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.msgpack import encode
from PIL import Image

from copista.daemon.journal.storage import images
from copista.daemon.journal.storage.geometry import Placement, Shape
from copista.daemon.journal.storage.opening import read_journal
from copista.daemon.journal.text import labels, regions
from copista.daemon.journal.text.regions import Crop, Cutout, CutPage
from copista.learner.imaging.decoding import Grey, digest
from copista.learner.imaging.files import ink_share
from copista.learner.layout import page
from copista.learner.results import Survey
from copista.proto import limits, wire
from copista.proto.errors import Refused
from copista.proto.messages import Block, Point, Region, Unit

if TYPE_CHECKING:
    from copista.learner.layout import cropping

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


def cut_page(
    scan: bytes, blocks: list[Block] | None, known: Mapping[str, int], name: str | None
) -> CutPage:
    """With no `blocks`, a layout is found, unless the page is among the `known` documents.

    Those come with their turns. A file that is held already keeps its `name`, however it now
    decodes.
    """
    grey = images.pixels(scan, limits.SCAN_PIXELS)
    document = name or wire.document_id(digest(grey))
    if blocks is None and document in known:
        blocks = []
    return _cut_page(grey, document, blocks, known.get(document, 0), surveyed=True)


def cut_stored(
    folder: Path, hand: str, document: str, blocks: list[Block] | None, turn: int
) -> CutPage:
    """The same for a page that the journal holds. With no `blocks`, a layout is found."""
    return _cut_page(_stored(folder, hand, document), document, blocks, turn, surveyed=False)


def survey_stored(folder: Path, hand: str, document: str, turn: int, lines: list[Region]) -> Survey:
    return _survey(_cut(_stored(folder, hand, document), lines, turn))


def uncovered_stored(
    folder: Path, hand: str, document: str, outlines: list[list[Point]]
) -> float | None:
    from copista.learner.layout.coverage import uncovered_share

    return uncovered_share(_stored(folder, hand, document), outlines)


def cut_again(folder: Path, hand: str, held: list[regions.StoredRegion]) -> dict[bytes, bytes]:
    """The images of regions of one page. Each has its former size, so that its boxes still hold."""
    grey, files = _stored(folder, hand, held[0].document), {}
    placed = [(each, each.placement) for each in held if each.placement]
    for (turn, scale), alike in groupby(placed, lambda pair: (pair[1].turn, pair[1].scale)):
        run = list(alike)
        crops = _cut(grey, [region.shape for region, _ in run], turn, scale)
        for (region, placement), crop in zip(run, crops, strict=True):
            assert region.image
            image = Image.fromarray(crop.grey) if crop else Image.new("L", (1, 1), "white")
            files[region.image] = images.png(np.asarray(image.resize(placement.size)))
    return files


def line_ids(document: str, blocks: list[Block]) -> list[str]:
    return [each.id for each in _flatten(document, blocks) if each.unit == "line"]


def _stored(folder: Path, hand: str, document: str) -> Grey:
    with closing(read_journal(folder)) as db:
        return images.pixels(images.load_scan(db, hand, document), limits.SCAN_PIXELS)


def _cut_page(
    grey: Grey, document: str, blocks: list[Block] | None, turn: int, *, surveyed: bool
) -> CutPage:
    from copista.learner.layout.cutting import find_blocks, uncovered

    blocks = list(map(_message, find_blocks(grey, turn))) if blocks is None else blocks
    lines = [line for block in blocks for line in block.lines]
    crops = _cut(grey, lines, turn)
    measures = (_survey(crops), uncovered(grey, _lines(lines), crops)) if surveyed else (None, None)
    given = list(_flatten(document, blocks))
    cut = [each for each in given if each.unit == "line"]
    if parts := [each for each in given if each.unit in UNITS[1:]]:
        # Lines are cut apart from their parts, so that their images do not depend on those.
        cut += parts
        crops += _cut(grey, [each.shape for each in cut], turn)[len(crops) :]
    packed = {p.id: _pack(crop, p.shape, turn) for p, crop in zip(cut, crops, strict=True) if crop}
    cutouts = [Cutout(*each, packed.get(each.id)) for each in given]
    height, width = grey.shape
    return CutPage(document, width, height, cutouts, turn, ink_share(grey), *measures)


def _flatten(document: str, blocks: list[Block]) -> Iterator[_Given]:
    """An id follows from a region's shape alone, so it outlasts changes to the other regions."""
    twins: Counter[bytes] = Counter()

    def named(parent: str, unit: Unit | None, shape: Shape) -> _Given:
        twins[outline := encode((document, unit, shape.polygon, shape.baseline))] += 1
        name = hashlib.sha256(outline + encode(twins[outline])).hexdigest()[:20]
        return _Given(f"{unit or 'block'}-{name}", parent, unit, shape)

    def below(parent: str, inner: list[Region], depth: int) -> Iterator[_Given]:
        for each in inner:
            text = labels.clean(each.text) if each.text and each.text.strip() else None
            shape = Shape(each.polygon, each.baseline, each.key, text=text)
            yield (one := named(parent, UNITS[depth], shape))
            yield from below(one.id, each.parts, depth + 1)

    for block in blocks:
        shape = Shape(block.polygon, [], block.key, block.kind, block.cell, notes=block.notes)
        yield (top := named(document, None, shape))
        yield from below(top.id, block.lines, 0)


def _message(block: page.Block) -> Block:
    lines = [Region(list(line.polygon), list(line.baseline)) for line in block.lines]
    return Block(lines, list(block.polygon), block.kind, cell=block.cell, notes=block.notes)


def _lines(shapes: Sequence[Region | Shape]) -> list[page.Line]:
    return [page.Line(tuple(each.polygon), tuple(each.baseline)) for each in shapes]


def _cut(
    grey: Grey, shapes: Sequence[Region | Shape], turn: int, scale: float | None = None
) -> "list[cropping.Crop | None]":
    from copista.learner.layout.cutting import cut_lines

    return cut_lines(grey, _lines(shapes), turn, limits.IMAGE_PIXELS, scale)


def _survey(crops: "Sequence[cropping.Crop | None]") -> Survey:
    from copista.learner.hand import Hand

    return Hand.survey(crop.grey for crop in crops if crop)


def _pack(crop: "cropping.Crop", shape: Shape, turn: int) -> Crop:
    return Crop(digest(crop.grey), images.png(crop.grey), _placement(crop, shape, turn))


def _placement(crop: "cropping.Crop", shape: Shape, turn: int) -> Placement:
    """A baseline alone cannot be cut again, since its neighbours decide its height."""
    scale = crop.scale if len(shape.polygon) > 1 else None
    height, width = crop.grey.shape
    return Placement(crop.placement.tolist(), (width, height), crop.page_size, scale, turn)
