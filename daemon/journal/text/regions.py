"""The blocks, lines, words and glyphs of documents."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct
from msgspec.msgpack import decode, encode
from msgspec.structs import replace

from copista.daemon.journal.storage import checksums, images
from copista.daemon.journal.storage.geometry import Placement, Shape
from copista.learner.results import Survey
from copista.proto.messages import Point, Unit

_COLUMNS = "id, document, parent, unit, image, drawn, shape, placement"


class Crop(Struct, frozen=True):
    """A region's image."""

    image: bytes
    """The digest of its pixels."""
    data: bytes
    placement: Placement


class Cutout(Struct, frozen=True):
    """A block or a region, ready to store."""

    id: str
    parent: str
    unit: Unit | None
    """None for a block."""
    shape: Shape
    crop: Crop | None = None

    @property
    def outline(self) -> list[Point]:
        assert self.crop
        return self.shape.outline(self.crop.placement)


class CutPage(Struct, frozen=True):
    """A page's layout, ready to store."""

    document: str
    width: int
    height: int
    cutouts: list[Cutout]
    """In reading order, each after its parent."""
    turn: int
    ink: float
    survey: Survey | None = None
    uncovered: float | None = None


class Region(NamedTuple):
    id: str
    document: str
    parent: str
    unit: Unit | None
    """None for a block."""
    image: bytes | None
    """None for a block, and for a region that holds nothing of the page."""
    drawn: int
    """The entry of the `draw` that made it, or 0."""
    shape: Shape
    placement: Placement | None

    @property
    def outline(self) -> list[Point]:
        assert self.placement
        return self.shape.outline(self.placement)


def find(db: Connection, hand: str, id: str) -> Region | None:
    return next(iter(_select(db, "id", hand, id)), None)


def within(db: Connection, hand: str, document: str) -> list[Region]:
    return _select(db, "document", hand, document)


def children(db: Connection, hand: str, parent: str) -> list[Region]:
    return _select(db, "parent", hand, parent)


def descendants(db: Connection, hand: str, parent: str) -> Iterator[Region]:
    for child in children(db, hand, parent):
        yield child
        yield from descendants(db, hand, child.id)


def family(db: Connection, hand: str, region: Region) -> list[Region]:
    """A region and all that lie within it."""
    return [region, *descendants(db, hand, region.id)]


def line_of(db: Connection, hand: str, region: Region) -> Region:
    while region.unit != "line" and (parent := find(db, hand, region.parent)):
        region = parent
    return region


def follower(db: Connection, hand: str, line: Region) -> str | None:
    """The next line of a line's block."""
    siblings = [each.id for each in children(db, hand, line.parent)]
    return next(iter(siblings[siblings.index(line.id) + 1 :]), None)


def put(
    db: Connection, hand: str, document: str, cutout: Cutout, position: int, drawn: int = 0
) -> None:
    """A region that is held already keeps its image, and so its label and its words."""
    shape, crop = cutout.shape.packed(), cutout.crop
    if held := find(db, hand, cutout.id):
        query = "UPDATE regions SET parent = ?, position = ?, shape = ?, imported = ?"
        row: tuple[object, ...] = (
            cutout.parent,
            position,
            shape,
            cutout.shape.text,
            hand,
            cutout.id,
        )
        db.execute(f"{query} WHERE hand = ? AND id = ?", row)
    else:
        cut = (crop.image, encode(crop.placement)) if crop else (None, None)
        row = (hand, cutout.id, document, cutout.parent, position, cutout.unit)
        query = "INSERT INTO regions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)"
        db.execute(query, (*row, cut[0], shape, cut[1], drawn, cutout.shape.text))
        db.execute("DELETE FROM removals WHERE hand = ? AND line = ?", (hand, cutout.id))
    if not crop or (held and held.image != crop.image):
        return
    if crop.placement.scale is None or images.is_stored(db, crop.image):
        images.store(db, crop.image, crop.data, keep=True)
    elif crop.data:
        images.cache(db, {crop.image: crop.data})


def insert_line(
    db: Connection, hand: str, document: str, cutouts: list[Cutout], before: str | None, drawn: int
) -> None:
    """Add a line and its parts: `before` another, else last in its block, or in the page's last."""
    line, *parts = cutouts
    blocks = [each.id for each in children(db, hand, document)]
    if later := find(db, hand, before) if before else None:
        block = later.parent
    elif line.parent in blocks or not blocks:
        block = line.parent
    else:
        block = blocks[-1]
    if not blocks:
        put(db, hand, document, Cutout(block, document, None, Shape([])), 0)
    order = [each.id for each in children(db, hand, block) if each.id != line.id]
    order.insert(order.index(later.id) if later else len(order), line.id)
    for position, cutout in enumerate([replace(line, parent=block), *parts]):
        put(db, hand, document, cutout, position, drawn)
    query = "UPDATE regions SET position = ? WHERE hand = ? AND id = ?"
    db.executemany(query, [(position, hand, id) for position, id in enumerate(order)])


def drop(db: Connection, hand: str, ids: list[str]) -> None:
    """Delete regions, their readings, and the images that nothing else holds."""
    rows = [(hand, id) for id in ids]
    query = (
        "SELECT 1 FROM regions JOIN images ON digest = image WHERE hand = ?1 AND id = ?2"
        " AND NOT EXISTS (SELECT 1 FROM labels WHERE hand = ?1 AND image = digest)"
    )
    leaves_images = any(db.execute(query, row).fetchone() for row in rows)
    db.executemany("DELETE FROM regions WHERE hand = ? AND id = ?", rows)
    db.executemany("DELETE FROM readings WHERE hand = ? AND subject = ?", rows)
    db.executemany("DELETE FROM words WHERE hand = ? AND subject = ?", rows)
    if leaves_images:
        images.sweep(db)


def _select(db: Connection, column: str, hand: str, value: str) -> list[Region]:
    where = f"hand = ? AND {column} = ?"
    checksums.verify(db, "regions", where, hand, value)
    query = f"SELECT {_COLUMNS} FROM regions WHERE {where} ORDER BY position"
    rows = db.execute(query, (hand, value))
    return [
        Region._make([*head, Shape.unpacked(shape), place and decode(place, type=Placement)])
        for *head, shape, place in rows
    ]


def cutout_of(db: Connection, region: Region) -> Cutout:
    """All that `put` needs to store a region again."""
    return Cutout(region.id, region.parent, region.unit, region.shape, _crop(db, region))


def _crop(db: Connection, region: Region) -> Crop | None:
    if not (region.image and region.placement):
        return None
    data = b"" if region.placement.scale else images.salvage(db, region.image)
    return Crop(region.image, data, region.placement)
