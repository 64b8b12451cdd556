"""The image files of pages, known by their own digests."""

import hashlib
from sqlite3 import Connection

from copista.daemon.journal.checksums import Damaged
from copista.proto import limits

_OF_PAGE = "FROM scans JOIN documents ON digest = scan WHERE hand = ? AND id = ?"


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def store(db: Connection, file: bytes, data: bytes) -> None:
    """Keep a file under its digest, in place of any damaged copy."""
    query = "INSERT INTO scans VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data"
    db.execute(query, (file, data))


def load(db: Connection, hand: str, document: str) -> bytes:
    return bytes(db.execute(f"SELECT data {_OF_PAGE}", (hand, document)).fetchone()[0])


def sweep(db: Connection) -> None:
    db.execute("DELETE FROM scans WHERE digest NOT IN (SELECT scan FROM documents)")


def is_sound(db: Connection, row: int, file: bytes) -> bool:
    """A large scan takes long, so this is no work for the journal's thread."""
    whole = hashlib.sha256()
    with db.blobopen("scans", "data", row, readonly=True) as blob:
        while chunk := blob.read(limits.CHUNK_BYTES):
            whole.update(chunk)
    return whole.digest() == file


def verify(db: Connection, hand: str, document: str) -> None:
    for row in db.execute(f"SELECT scans.rowid, digest {_OF_PAGE}", (hand, document)):
        if not is_sound(db, *row):
            raise Damaged("the stored scan", "add the page again")
