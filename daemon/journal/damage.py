"""Looking a journal over, and naming what is damaged."""

import sqlite3
from collections.abc import Iterator

from copista.daemon.journal import checksums, images, scans, schema

FIRST_CHECKSUMS = 2
"""The first format that has them."""


def grave(db: sqlite3.Connection) -> Iterator[str]:
    """Damage that only a backup mends, and that no daemon starts on."""
    if (found := schema.format_of(db)) < 1:
        yield "it is not a journal of Copista's"
        return
    verdicts = db.execute("PRAGMA integrity_check(10)")
    yield from (verdict.splitlines()[-1] for (verdict,) in verdicts if verdict != "ok")
    if found == schema.FORMAT:
        shape = schema.shape(db)
        if unlike := [name for name, part in schema.expected().items() if shape.get(name) != part]:
            yield from (f"the definition of {name}" for name in unlike)
            return
        for table in checksums.NAMING:
            yield from checksums.damaged(db, table) if table != "labels" else ()


def mendable(db: sqlite3.Connection) -> Iterator[str]:
    """Damage to one label, image or scan, which teaching or adding it again mends."""
    sealed = schema.format_of(db) >= FIRST_CHECKSUMS
    if sealed:
        yield from checksums.damaged(db, "labels")
    columns = f"digest, CAST(data AS BLOB), {'checksum' if sealed else 'NULL'}"
    for image, data, checksum in db.execute(f"SELECT {columns} FROM images"):
        if not (checksum == images.checksum(image, data) if sealed else images.shows(data, image)):
            yield f"the image of {_holders(db, image)}"
    for row, digest in db.execute("SELECT rowid, digest FROM scans"):
        if not scans.is_sound(db, row, digest):
            query = "SELECT ifnull(source, id), hand FROM documents WHERE scan = ?"
            for page, hand in db.execute(query, (digest,)):
                yield f"the scan of the page {page!r} of hand {hand!r}"


def _holders(db: sqlite3.Connection, image: bytes) -> str:
    for table, kind in (("labels", "label"), ("regions", "region"), ("reads", "read")):
        query = f"SELECT id, hand, max(rowid) FROM {table} WHERE image = ? GROUP BY hand"
        if rows := db.execute(query, (image,)).fetchall():
            return " and ".join(f"the {kind} {id!r} of hand {hand!r}" for id, hand, _ in rows)
    return "nothing that is still held"
