"""The search index: for each page, a sketch of what the traces of its lines can spell.

It only saves time. Triggers delete a page's sketch when its lines or their traces change, and a
search looks through all the traces of a page that has none.

A sketch is made outside the journal's thread, in three steps: `claim` adds empty rows, a process
fills them from the traces, and `store` writes the results. If a page changes meanwhile, its row is
gone, and so an outdated sketch is never stored.
"""

import zlib
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from copista.daemon.journal.reading import search

FEWEST, MOST = 16, 256
"""How many pages are sketched at a time. Fewer are searched quickly enough with no sketch."""


class Made(NamedTuple):
    key: int
    sketch: bytes
    damaged: list[str]
    """The lines that it leaves out, since their traces are damaged."""


def due(db: Connection, hand: str) -> list[str]:
    """Return the pages to sketch next, or none if too few lack a sketch."""
    query = (
        "SELECT document FROM sketches INDEXED BY sketches_claimed"
        " WHERE hand = ?1 AND sketch IS NULL"
        " UNION ALL SELECT id FROM documents WHERE hand = ?1 AND NOT EXISTS"
        " (SELECT 1 FROM sketches WHERE hand = ?1 AND document = documents.id) LIMIT ?2"
    )
    lacking = [id for (id,) in db.execute(query, (hand, MOST))]
    return lacking if len(lacking) >= FEWEST else []


def claim(db: Connection, hand: str, documents: list[str]) -> list[int]:
    """Return the keys of the rows that await these pages' sketches."""
    query = (
        "INSERT INTO sketches (hand, document) SELECT hand, id FROM documents"
        " WHERE hand = ? AND id = ? ON CONFLICT DO UPDATE SET sketch = sketch RETURNING key"
    )
    return [key for id in documents for (key,) in db.execute(query, (hand, id))]


def traces(db: Connection, key: int) -> tuple[list[bytes], list[str]]:
    """Return a trace for each line of a claimed page, and the ids of those that are damaged."""
    graphs, damaged = list[bytes](), list[str]()
    query = "SELECT trace FROM traces WHERE hand = ? AND id = ?"
    for hand, document in db.execute("SELECT hand, document FROM sketches WHERE key = ?", (key,)):
        for id, _ in search.page_lines(db, hand, document):
            (stored,) = db.execute(query, (hand, id)).fetchone() or (b"",)
            graphs.append(search.graph_of(id, stored, damaged))
    return graphs, damaged


def store(db: Connection, made: list[Made]) -> None:
    query = "UPDATE sketches SET sketch = ?, checksum = ? WHERE key = ? RETURNING hand"
    for key, sketch, damaged in made:
        for (hand,) in db.execute(query, (sketch, zlib.crc32(sketch), key)).fetchall():
            search.drop_traces(db, hand, damaged)


def pages(db: Connection, hand: str) -> Iterator[tuple[int, str, bytes | None]]:
    """Yield each page's position, id and sketch, in any order. A damaged sketch counts as none."""
    query = (
        "SELECT (SELECT ifnull(min(position), 0) FROM places"
        " WHERE hand = ?1 AND document = page.id),"
        " page.id, CAST(sketch AS BLOB), sketches.checksum FROM documents AS page"
        " LEFT JOIN sketches ON sketches.hand = ?1 AND document = page.id WHERE page.hand = ?1"
    )
    for position, document, sketch, checksum in db.execute(query, (hand,)):
        yield position, document, sketch if checksum == zlib.crc32(sketch or b"") else None
