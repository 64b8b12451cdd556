"""Opening the journal, and naming its damage. One that is damaged or newer is left untouched."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from copista.daemon.journal.storage import checksums, images, migrations, model_files, schema
from copista.proto.errors import Unavailable
from copista.proto.files import whole_file

FIRST_CHECKSUMS = 2
"""The first format that has them."""
QUICK_BYTES = 64 << 20
"""A journal up to this size is checked whole as it is opened."""
VITAL = ("journal", "hands", "entries", "labels", "places", "lexicons", "checkpoints")
"""The tables that are checked then in a larger one. The others grow with its pages."""

_UNREADABLE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_TOOBIG")


def open_journal(folder: Path) -> sqlite3.Connection:
    """The one connection that writes. It creates the journal, or migrates an older one."""
    path = folder / schema.FILE
    try:
        if not _holds_data(path):
            # SQLite would take this for a new database, and delete the write-ahead log.
            if path.exists() or _holds_data(path.with_name(f"{path.name}-wal")):
                raise _damaged(path, "the file is empty or missing")
            _create(path)
        if fault := next(find_damage(folder, mendable=False), None):
            raise _damaged(path, fault)
        model_files.drop_drafts(folder)
        return _open(path)
    except sqlite3.Error as error:
        raise Unavailable(f"cannot open the journal {path} ({error}); check the disk") from error


def find_damage(folder: Path, *, mendable: bool) -> Iterator[str]:
    """What is damaged in a folder's journal, in words. It may be in use, or of an older format."""
    # A connection that may write would fold the write-ahead log into the file as it closed.
    with closing(read_journal(folder)) as db:
        try:
            db.execute("BEGIN")
            if (found := schema.format_of(db)) > schema.FORMAT:
                raise Unavailable(
                    f"{folder / schema.FILE} has format {found}, not {schema.FORMAT}; "
                    "upgrade Copista"
                )
            is_large = (folder / schema.FILE).stat().st_size > QUICK_BYTES
            yield from _grave_damage(db, whole=mendable or not is_large or found < schema.FORMAT)
            yield from _mendable_damage(db) if mendable and found > 0 else ()
        except sqlite3.Error as error:
            if not error.sqlite_errorname.startswith(_UNREADABLE):
                raise Unavailable(f"cannot read {folder / schema.FILE} ({error})") from error
            yield str(error)
        except UnicodeDecodeError:  # SQLite's own message quotes the damage.
            yield "the definition of a table"


def purge_log(db: sqlite3.Connection) -> bool:
    """Empty the write-ahead log, which holds deleted rows. False if a reader was in the way."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def read_journal(folder: Path) -> sqlite3.Connection:
    address = (folder / schema.FILE).absolute().as_uri()
    db = sqlite3.connect(f"{address}?mode=ro", uri=True, isolation_level=None)
    checksums.provide(db)
    return db


def _open(path: Path) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        on_failure.callback(db.close)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the drive's cache.
        db.execute("PRAGMA secure_delete = ON")  # Only some builds overwrite what is deleted.
        db.execute("PRAGMA temp_store = MEMORY")
        checksums.provide(db)
        migrations.migrate(db, path.parent)
        db.execute(images.CACHE)
        checksums.maintain(db)
        on_failure.pop_all()
    with suppress(sqlite3.OperationalError):  # A kill may have come between a removal and this.
        purge_log(db)
    return db


def _holds_data(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _create(path: Path) -> None:
    """The journal appears whole, so that a half-made one is never taken for a damaged one."""
    with whole_file(path) as draft, closing(sqlite3.connect(draft)) as db:
        checksums.provide(db)
        db.executescript(
            f"PRAGMA journal_mode = MEMORY; BEGIN; {schema.TABLES} {schema.STATISTICS}"
        )
        checksums.fill(db)
        db.executescript(f"PRAGMA user_version = {schema.FORMAT}; PRAGMA journal_mode = WAL;")


def _damaged(path: Path, reason: str) -> Unavailable:
    return Unavailable(
        f"the journal {path} is damaged ({reason}) and was left untouched;"
        " `copista check` names the damage;"
        " move the state folder aside, and put a backup in its place"
    )


def _grave_damage(db: sqlite3.Connection, *, whole: bool) -> Iterator[str]:
    """Damage that only a backup mends, and that no daemon starts on."""
    if (found := schema.format_of(db)) < 1:
        yield "it is not a journal of Copista's"
        return
    for scope in ["10"] if whole else VITAL:  # A number is how many faults to name.
        verdicts = db.execute(f"PRAGMA integrity_check({scope})")
        yield from (verdict.splitlines()[-1] for (verdict,) in verdicts if verdict != "ok")
    if found == schema.FORMAT:
        shape = schema.shape(db)
        if unlike := [name for name, part in schema.expected().items() if shape.get(name) != part]:
            yield from (f"the definition of {name}" for name in unlike)
            return
        for table in checksums.NAMING if whole else VITAL:
            yield from checksums.damaged(db, table) if table != "labels" else ()


def _mendable_damage(db: sqlite3.Connection) -> Iterator[str]:
    """Damage to one label, image or scan, which teaching or adding it again mends."""
    sealed = schema.format_of(db) >= FIRST_CHECKSUMS
    if sealed:
        yield from checksums.damaged(db, "labels")
    columns = f"digest, CAST(data AS BLOB), {'checksum' if sealed else 'NULL'}"
    for image, data, checksum in db.execute(f"SELECT {columns} FROM images"):
        if not (checksum == images.checksum(image, data) if sealed else images.shows(data, image)):
            yield f"the image of {_holders(db, image)}"
    for row, digest in db.execute("SELECT rowid, digest FROM scans"):
        if not images.is_sound_scan(db, row, digest):
            query = "SELECT ifnull(source, id), hand FROM documents WHERE scan = ?"
            for page, hand in db.execute(query, (digest,)):
                yield f"the scan of the page {page!r} of hand {hand!r}"


def _holders(db: sqlite3.Connection, image: bytes) -> str:
    for table, kind in (("labels", "label"), ("regions", "region"), ("reads", "read")):
        query = f"SELECT id, hand, max(rowid) FROM {table} WHERE image = ? GROUP BY hand"
        if rows := db.execute(query, (image,)).fetchall():
            return " and ".join(f"the {kind} {id!r} of hand {hand!r}" for id, hand, _ in rows)
    return "nothing that is still held"
