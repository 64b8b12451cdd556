"""The journal's tables."""

import sqlite3
from pathlib import Path

from copista.proto.errors import Unavailable

FORMAT = 1
FILE = "journal.sqlite"

_TABLES = """
CREATE TABLE hands (
    name TEXT PRIMARY KEY,
    settings BLOB NOT NULL DEFAULT x'80',    -- a map of those that were set
    lexicons BLOB NOT NULL DEFAULT x'80',    -- a map from name to lexicons.key
    lexicons_seq INTEGER NOT NULL DEFAULT 0, -- the entry that last changed that map
    labels INTEGER NOT NULL DEFAULT 0,       -- how many are in force
    reached INTEGER NOT NULL DEFAULT 0,      -- the last entry that was ever applied
    saved INTEGER NOT NULL DEFAULT 0,        -- the last entry in the newest automatic checkpoint,
    classes INTEGER NOT NULL DEFAULT 0,      -- and the size of the model there
    support_vectors INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY,
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    action TEXT NOT NULL,
    time REAL NOT NULL,
    fingerprint BLOB NOT NULL,
    receipt BLOB NOT NULL,
    steps BLOB NOT NULL,
    image BLOB,
    text TEXT,
    score BLOB,  -- This and `error` are filled in when the entry is first applied.
    error BLOB,
    UNIQUE (hand, id)
);
CREATE INDEX entries_in_order ON entries (hand, seq);
CREATE TABLE labels (
    key INTEGER PRIMARY KEY,
    hand TEXT NOT NULL,
    seq INTEGER NOT NULL,
    id TEXT NOT NULL,
    image BLOB NOT NULL,
    text TEXT NOT NULL,
    unit TEXT NOT NULL,
    author TEXT,
    time REAL NOT NULL,
    rank INTEGER  -- An image's highest is in force. NULL once undone, or left out by a restore.
);
CREATE INDEX labels_by_image ON labels (hand, image, rank);
CREATE INDEX labels_by_rank ON labels (hand, rank);
CREATE INDEX labels_by_id ON labels (hand, id);
CREATE TABLE changes (  -- The entry that last changed each image's label.
    hand TEXT, image BLOB, seq INTEGER NOT NULL, PRIMARY KEY (hand, image)
) WITHOUT ROWID;
CREATE TABLE reads (
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    image BLOB NOT NULL,
    unit TEXT NOT NULL,
    published TEXT,
    UNIQUE (hand, id)
);
CREATE TABLE lexicons (key INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, words BLOB NOT NULL);
CREATE TABLE checkpoints (  -- A name means its newest row.
    hand TEXT NOT NULL, name TEXT NOT NULL, seq INTEGER NOT NULL, manifest BLOB NOT NULL,
    UNIQUE (hand, name, seq)
);
CREATE TABLE images (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE evictable (age INTEGER PRIMARY KEY, image BLOB NOT NULL UNIQUE, size INTEGER NOT NULL);
CREATE TABLE evictable_total (size INTEGER NOT NULL);
INSERT INTO evictable_total VALUES (0);
CREATE TRIGGER evictable_added AFTER INSERT ON evictable
    BEGIN UPDATE evictable_total SET size = size + new.size; END;
CREATE TRIGGER evictable_removed AFTER DELETE ON evictable
    BEGIN UPDATE evictable_total SET size = size - old.size; END;
"""


def open_journal(folder: Path) -> sqlite3.Connection:
    """The one connection that writes. It creates the journal if there is none."""
    path = folder / FILE
    try:
        db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found not in (0, FORMAT):
            db.close()
            raise Unavailable(f"{path} has format {found}, not {FORMAT}; upgrade Copista")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the drive's cache.
        if not found:
            db.executescript(f"BEGIN; {_TABLES} PRAGMA user_version = {FORMAT}; COMMIT;")
    except sqlite3.Error as error:
        raise Unavailable(f"cannot open the journal {path}: {error}") from error
    return db


def read_journal(folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{(folder / FILE).as_uri()}?mode=ro", uri=True, isolation_level=None)
