"""Stores the regions of a page.

Regions form a tree: a document holds blocks, a block lines, a line words, and a word glyphs. The
column `position` gives the reading order among the children of one parent.
"""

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
    """A region's image, and how it was cut from the page."""

    image: bytes
    """The digest of its pixels."""
    data: bytes
    """The image file. It may be empty if the image can be cut from the scan again."""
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


class StoredRegion(NamedTuple):
    """A stored block, line, word or glyph."""

    id: str
    document: str
    parent: str
    unit: Unit | None
    """None for a block."""
    image: bytes | None
    """The digest of its pixels. None for a block, and for a region that is off the page."""
    drawn: int
    """The entry in which a person drew it, or 0."""
    shape: Shape
    placement: Placement | None

    @property
    def outline(self) -> list[Point]:
        assert self.placement
        return self.shape.outline(self.placement)


def find(db: Connection, hand: str, id: str) -> StoredRegion | None:
    return next(iter(_select(db, "id", hand, id)), None)


def within(db: Connection, hand: str, document: str) -> list[StoredRegion]:
    """Return every region of a document."""
    return _select(db, "document", hand, document)


def children(db: Connection, hand: str, parent: str) -> list[StoredRegion]:
    return _select(db, "parent", hand, parent)


def descendants(db: Connection, hand: str, parent: str) -> Iterator[StoredRegion]:
    for child in children(db, hand, parent):
        yield child
        yield from descendants(db, hand, child.id)


def family(db: Connection, hand: str, region: StoredRegion) -> list[StoredRegion]:
    """Return a region, followed by all its descendants."""
    return [region, *descendants(db, hand, region.id)]


def line_of(db: Connection, hand: str, region: StoredRegion) -> StoredRegion:
    """Return the line that a word or glyph belongs to. A line is its own."""
    while region.unit != "line" and (parent := find(db, hand, region.parent)):
        region = parent
    return region


def follower(db: Connection, hand: str, line: StoredRegion) -> str | None:
    """Return the id of the next line in the same block, if there is one."""
    siblings = [each.id for each in children(db, hand, line.parent)]
    return next(iter(siblings[siblings.index(line.id) + 1 :]), None)


def put(
    db: Connection, hand: str, document: str, cutout: Cutout, position: int, drawn: int = 0
) -> None:
    """Store a region. One that is stored already keeps its image, label and reading."""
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
    """Add a line to a page. `cutouts` holds the line, followed by its words and glyphs.

    The line goes in front of the line `before`. Without that it goes last in its own block, or in
    the page's last block if its own is gone.
    """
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
    """Delete regions with their readings, and any of their images that nothing else needs."""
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


def _select(db: Connection, column: str, hand: str, value: str) -> list[StoredRegion]:
    where = f"hand = ? AND {column} = ?"
    checksums.verify(db, "regions", where, hand, value)
    query = f"SELECT {_COLUMNS} FROM regions WHERE {where} ORDER BY position"
    rows = db.execute(query, (hand, value))
    return [
        StoredRegion._make([*head, Shape.unpacked(shape), place and decode(place, type=Placement)])
        for *head, shape, place in rows
    ]


def cutout_of(db: Connection, region: StoredRegion) -> Cutout:
    """Return a stored region in the form that `put` takes, so that it can be stored again."""
    return Cutout(region.id, region.parent, region.unit, region.shape, _crop(db, region))


def _crop(db: Connection, region: StoredRegion) -> Crop | None:
    if not (region.image and region.placement):
        return None
    data = b"" if region.placement.scale else images.salvage(db, region.image)
    return Crop(region.image, data, region.placement)
