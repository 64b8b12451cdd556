"""Opening the journal. Nothing is written to one that is damaged, or of a newer format."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from copista.daemon.journal import checksums, damage, migrations, schema
from copista.daemon.models import whole_file
from copista.proto.errors import Unavailable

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
            yield from damage.grave(db)
            yield from damage.mendable(db) if mendable and found > 0 else ()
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
        checksums.provide(db)
        migrations.migrate(db)
        checksums.maintain(db)
        on_failure.pop_all()
    with suppress(sqlite3.OperationalError):  # A kill may have come between a removal and this.
        purge_log(db)
    return db


def _holds_data(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _create(path: Path) -> None:
    """The journal appears whole, so that a half-made one is never taken for a damaged one."""
    with whole_file(path) as draft, closing(sqlite3.connect(draft.name)) as db:
        checksums.provide(db)
        db.executescript(f"PRAGMA journal_mode = MEMORY; BEGIN; {schema.TABLES}")
        checksums.fill(db)
        db.executescript(f"PRAGMA user_version = {schema.FORMAT}; PRAGMA journal_mode = WAL;")


def _damaged(path: Path, reason: str) -> Unavailable:
    return Unavailable(
        f"the journal {path} is damaged ({reason}) and was left untouched;"
        " `copista check` names the damage;"
        " move the state folder aside, and put a backup in its place"
    )
