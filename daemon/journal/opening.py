"""Opening the journal. Nothing is written to one that is damaged, or of another format."""

import sqlite3
from contextlib import closing
from pathlib import Path

from copista.daemon.journal import schema
from copista.daemon.models import whole_file
from copista.proto.errors import Unavailable


def open_journal(folder: Path) -> sqlite3.Connection:
    """The one connection that writes. It creates the journal if there is none."""
    path = folder / schema.FILE
    try:
        if not _holds_data(path):
            # SQLite would take this for a new database, and delete the write-ahead log.
            if path.exists() or _holds_data(path.with_name(f"{path.name}-wal")):
                raise _damaged(path, "the file is empty or missing")
            _create(path)
        _check(path)
        db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the drive's cache.
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _damaged(path, str(error)) from error
        raise Unavailable(f"cannot open the journal {path} ({error}); check the disk") from error
    return db


def read_journal(folder: Path) -> sqlite3.Connection:
    address = (folder / schema.FILE).absolute().as_uri()
    return sqlite3.connect(f"{address}?mode=ro", uri=True, isolation_level=None)


def _holds_data(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _create(path: Path) -> None:
    """The journal appears whole, so that a half-made one is never taken for a damaged one."""
    with whole_file(path) as draft, closing(sqlite3.connect(draft.name)) as db:
        db.executescript(
            f"PRAGMA journal_mode = MEMORY; BEGIN; {schema.TABLES}"
            f" PRAGMA user_version = {schema.FORMAT}; COMMIT; PRAGMA journal_mode = WAL;"
        )


def _check(path: Path) -> None:
    # A connection that may write would fold the write-ahead log into the file as it closed.
    with closing(read_journal(path.parent)) as db:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > schema.FORMAT:
            raise Unavailable(f"{path} has format {found}, not {schema.FORMAT}; upgrade Copista")
        if found != schema.FORMAT:
            raise _damaged(path, "it is not a journal of Copista's")
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise _damaged(path, verdict.splitlines()[-1])


def _damaged(path: Path, reason: str) -> Unavailable:
    return Unavailable(
        f"the journal {path} is damaged ({reason}) and was left untouched;"
        " move the state folder aside, and put a backup in its place"
    )
