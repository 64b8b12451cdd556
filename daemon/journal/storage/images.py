"""Stored images, known by the digest of their pixels, and scans, known by that of their file."""

import hashlib
import io
import zlib
from collections.abc import Mapping
from sqlite3 import Connection

from PIL import Image

from copista.daemon.journal.storage.checksums import Damaged
from copista.learner.errors import BadImage, ImageTooLarge
from copista.learner.imaging.decoding import Grey, decode, digest
from copista.proto import limits
from copista.proto.errors import Refused
from copista.proto.replies import Box

_OF_PAGE = "FROM scans JOIN documents ON digest = scan WHERE hand = ? AND id = ?"

CACHE = "CREATE TEMP TABLE crops (reach INTEGER PRIMARY KEY, digest BLOB UNIQUE, data BLOB)"
"""The latest images that were cut from scans. `reach` counts the bytes of all so far."""
CACHE_BYTES = 64 << 20
PNG_DEPTH = 24
"""Where a PNG file gives its bits per sample."""


def identify(data: bytes) -> bytes:
    """The digest of an image file, which must decode."""
    return digest(pixels(data))


def pixels(data: bytes, limit: int = limits.IMAGE_PIXELS) -> Grey:
    try:
        return decode(data, limit)
    except ImageTooLarge as error:
        raise Refused("too_large", str(error)) from None
    except BadImage as error:
        raise Refused("invalid", str(error)) from None


def png(grey: Grey) -> bytes:
    """On scans, looking only for runs is three times as fast, and the file is no larger."""
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG", compress_type=zlib.Z_RLE)
    return file.getvalue()


def crop(data: bytes, box: Box) -> bytes:
    x0, y0, x1, y1 = box
    return png(pixels(data)[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)])


def checksum(image: bytes, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(image))


def shows(data: bytes, image: bytes) -> bool:
    """Whether a file that has no checksum is sound. Only a plain PNG always decodes alike."""
    is_plain = data.startswith(b"\x89PNG") and data[PNG_DEPTH : PNG_DEPTH + 1] <= b"\x08"
    try:
        return identify(data) == image or not is_plain
    except Refused:
        return False


def store(db: Connection, image: bytes, data: bytes, *, keep: bool) -> None:
    """The first file with these pixels stays, unless it is damaged. Empty `data` stores none."""
    new = False
    if data and not salvage(db, image):
        row = (data, checksum(image, data), image)
        new = not db.execute(
            "UPDATE images SET data = ?, checksum = ? WHERE digest = ?", row
        ).rowcount
        db.execute("INSERT OR IGNORE INTO images (data, checksum, digest) VALUES (?, ?, ?)", row)
    was_evictable = db.execute("DELETE FROM evictable WHERE image = ?", (image,)).rowcount
    if keep or not (new or was_evictable):
        return
    db.execute(
        "INSERT INTO evictable (image, size)"
        " SELECT digest, length(data) FROM images WHERE digest = ?",
        (image,),
    )


def cache(db: Connection, crops: Mapping[bytes, bytes]) -> None:
    """Hold images in memory for a while, since they can be cut from their scans again."""
    last = "(SELECT ifnull(max(reach), 0) FROM crops)"
    for image, data in crops.items():
        db.execute(f"DELETE FROM crops WHERE reach < {last} - ?", (CACHE_BYTES,))
        db.execute(f"REPLACE INTO crops VALUES ({last} + ?, ?, ?)", (len(data), image, data))


def at_hand(db: Connection, image: bytes) -> bytes:
    """An image's file, if it is cached or stored. Only the connection that writes has the cache."""
    row = db.execute("SELECT data FROM crops WHERE digest = ?", (image,)).fetchone()
    return bytes(row[0]) if row else salvage(db, image)


def is_stored(db: Connection, image: bytes) -> bool:
    return bool(db.execute("SELECT 1 FROM images WHERE digest = ?", (image,)).fetchone())


def evict(db: Connection, room: int) -> None:
    """Drop the oldest images that nobody has labelled or asked to keep, down to `room` bytes."""
    while db.execute("SELECT size FROM evictable_total").fetchone()[0] > room:
        oldest = db.execute("SELECT image FROM evictable ORDER BY age LIMIT 1").fetchone()
        db.execute("DELETE FROM evictable WHERE image = ?", oldest)
        db.execute("DELETE FROM images WHERE digest = ?", oldest)


def sweep(db: Connection) -> None:
    """Drop or make evictable the images that only a removed hand or region held on to."""
    held = (
        "SELECT image FROM regions WHERE image NOT NULL"
        " UNION SELECT image FROM labels UNION SELECT image FROM reads"
    )
    db.execute(f"DELETE FROM evictable WHERE image NOT IN ({held})")
    db.execute(f"DELETE FROM images WHERE digest NOT IN ({held})")
    db.execute(
        "INSERT OR IGNORE INTO evictable (image, size)"
        f" SELECT digest, length(data) FROM images WHERE digest NOT IN ({held} WHERE keep)"
    )


def require(db: Connection, image: bytes) -> None:
    if not is_stored(db, image):
        raise Refused(
            "gone", "the image was evicted to make room; send it as the correction's `image`"
        )


def salvage(db: Connection, image: bytes) -> bytes:
    """An image's file, or nothing if it is damaged or gone."""
    query = "SELECT CAST(data AS BLOB), checksum FROM images WHERE digest = ?"
    data, stored = db.execute(query, (image,)).fetchone() or (b"", None)
    return data if stored == checksum(image, data) else b""


def load(db: Connection, image: bytes) -> bytes:
    if data := salvage(db, image):
        return data
    if not db.execute("SELECT 1 FROM labels WHERE image = ?", (image,)).fetchone():
        require(db, image)
    raise Damaged("the stored image", "teach or add it again")


def scan_digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def store_scan(db: Connection, file: bytes, data: bytes) -> None:
    """Keep a file under its digest, in place of any damaged copy."""
    query = "INSERT INTO scans VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data"
    db.execute(query, (file, data))


def load_scan(db: Connection, hand: str, document: str) -> bytes:
    verify_scan(db, hand, document)
    for (data,) in db.execute(f"SELECT data {_OF_PAGE}", (hand, document)):
        return bytes(data)
    raise Refused("not_found", f"hand {hand!r} has no document {document!r}")


def sweep_scans(db: Connection) -> None:
    held = "SELECT scan FROM documents UNION SELECT scan FROM page_versions WHERE scan NOT NULL"
    db.execute(f"DELETE FROM scans WHERE digest NOT IN ({held})")


def is_sound_scan(db: Connection, row: int, file: bytes) -> bool:
    """A large scan takes long, so this is no work for the journal's thread."""
    whole = hashlib.sha256()
    with db.blobopen("scans", "data", row, readonly=True) as blob:
        while chunk := blob.read(limits.CHUNK_BYTES):
            whole.update(chunk)
    return whole.digest() == file


def verify_scan(db: Connection, hand: str, document: str) -> None:
    for row in db.execute(f"SELECT scans.rowid, digest {_OF_PAGE}", (hand, document)):
        if not is_sound_scan(db, *row):
            raise Damaged("the stored scan", "add the page again")
