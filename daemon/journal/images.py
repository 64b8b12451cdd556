"""Stored images, known by the digest of their pixels."""

import io
from sqlite3 import Connection

from PIL import Image

from copista.learner.errors import BadImage, ImageTooLarge
from copista.learner.imaging.decoding import Grey, decode, digest
from copista.proto import limits
from copista.proto.errors import Refused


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
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def store(db: Connection, image: bytes, data: bytes, *, keep: bool) -> None:
    new = db.execute("INSERT OR IGNORE INTO images VALUES (?, ?)", (image, data)).rowcount
    was_evictable = db.execute("DELETE FROM evictable WHERE image = ?", (image,)).rowcount
    if keep or not (new or was_evictable):
        return
    db.execute(
        "INSERT INTO evictable (image, size)"
        " SELECT digest, length(data) FROM images WHERE digest = ?",
        (image,),
    )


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


def sweep_scans(db: Connection) -> None:
    db.execute("DELETE FROM scans WHERE digest NOT IN (SELECT scan FROM documents)")


def load(db: Connection, image: bytes) -> bytes:
    row = db.execute("SELECT data FROM images WHERE digest = ?", (image,)).fetchone()
    if row is None:
        raise Refused(
            "gone", "the image was evicted to make room; send it as the correction's `image`"
        )
    return bytes(row[0])
