"""The blocks, lines, words and glyphs of documents, as they are stored."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.msgpack import decode, encode

from copista.daemon.geometry import Placement
from copista.daemon.journal import images
from copista.daemon.survey import Plot, Shape
from copista.proto.messages import Point, Unit

_SELECT = "SELECT id, document, parent, unit, image, shape, placement FROM regions WHERE hand = ?"


class Region(NamedTuple):
    id: str
    document: str
    parent: str
    unit: Unit | None
    """None for a block."""
    image: bytes | None
    """None for a block, and for a region that holds nothing of the page."""
    shape: Shape
    placement: Placement | None

    @property
    def outline(self) -> list[Point]:
        """A polygon, also where the sender gave only a box or a baseline."""
        assert self.placement
        return self.shape.polygon if len(self.shape.polygon) > 2 else self.placement.outline()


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


def put(db: Connection, hand: str, document: str, plot: Plot, position: int) -> None:
    """A region that is held already keeps its image, and so its label and its words."""
    shape = encode(plot.shape)
    query = "UPDATE regions SET parent = ?, position = ?, shape = ? WHERE hand = ? AND id = ?"
    if db.execute(query, (plot.parent, position, shape, hand, plot.id)).rowcount:
        return
    image = placement = None
    if cutting := plot.cutting:
        image, placement = cutting.image, encode(cutting.placement)
        images.store(db, image, cutting.data, keep=True)
    row = (hand, plot.id, document, plot.parent, position, plot.unit, image, shape, placement)
    db.execute("INSERT INTO regions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def drop(db: Connection, hand: str, ids: list[str]) -> None:
    """Delete regions, their readings, and the images that nothing else holds."""
    rows = [(hand, id) for id in ids]
    db.executemany("DELETE FROM regions WHERE hand = ? AND id = ?", rows)
    db.executemany("DELETE FROM readings WHERE hand = ? AND subject = ?", rows)
    db.executemany("DELETE FROM words WHERE hand = ? AND subject = ?", rows)
    if ids:
        images.sweep(db)


def _select(db: Connection, column: str, hand: str, value: str) -> list[Region]:
    rows = db.execute(f"{_SELECT} AND {column} = ? ORDER BY position", (hand, value))
    return [
        Region._make([*head, decode(shape, type=Shape), place and decode(place, type=Placement)])
        for *head, shape, place in rows
    ]
