"""The journal's tables."""

import sqlite3
from contextlib import closing
from functools import cache

from copista.proto.wire import JOURNAL_FILE

FORMAT = 3
"""A change to the tables raises this, and adds a step to `migrations.py`."""
FILE = JOURNAL_FILE

_OUTDATED = "DELETE FROM sketches WHERE hand = {0}.hand AND document = {1}"
_PAGE_OF_TRACE = "(SELECT document FROM regions WHERE hand = new.hand AND id = new.id)"
SKETCHES = f"""
CREATE TABLE sketches (  -- The search index; see `sketches.py`.
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    hand TEXT NOT NULL,
    document TEXT NOT NULL,
    checksum INTEGER,
    sketch BLOB,  -- NULL while it is being made
    UNIQUE (hand, document)
);
CREATE INDEX sketches_claimed ON sketches (hand, document) WHERE sketch IS NULL;
CREATE TRIGGER sketched_page_removed AFTER DELETE ON documents
    BEGIN {_OUTDATED.format("old", "old.id")}; END;
CREATE TRIGGER sketched_region_added AFTER INSERT ON regions
    BEGIN {_OUTDATED.format("new", "new.document")}; END;
CREATE TRIGGER sketched_region_moved AFTER UPDATE OF parent, position ON regions
    BEGIN {_OUTDATED.format("new", "new.document")}; END;
CREATE TRIGGER sketched_region_removed AFTER DELETE ON regions
    BEGIN {_OUTDATED.format("old", "old.document")}; END;
CREATE TRIGGER sketched_trace_added AFTER INSERT ON traces WHEN new.regional
    BEGIN {_OUTDATED.format("new", _PAGE_OF_TRACE)}; END;
CREATE TRIGGER sketched_trace_changed AFTER UPDATE OF trace ON traces WHEN new.regional
    BEGIN {_OUTDATED.format("new", _PAGE_OF_TRACE)}; END;
"""

TABLES = f"""
CREATE TABLE journal (seq INTEGER NOT NULL, checksum INTEGER);  -- One row: the last seq given out.
INSERT INTO journal (seq) VALUES (0);
CREATE TABLE hands (
    name TEXT PRIMARY KEY,
    settings BLOB NOT NULL DEFAULT x'80',    -- a map of those that were set
    lexicons BLOB NOT NULL DEFAULT x'80',    -- a map from name to lexicons.key
    lexicons_seq INTEGER NOT NULL DEFAULT 0, -- the entry that last changed that map
    texts BLOB NOT NULL DEFAULT x'80',       -- a map from name to lexicons.key
    labels INTEGER NOT NULL DEFAULT 0,       -- how many are in force
    reached INTEGER NOT NULL DEFAULT 0,      -- the last entry that was ever applied
    saved INTEGER NOT NULL DEFAULT 0,        -- the last entry in the newest automatic checkpoint,
    classes INTEGER NOT NULL DEFAULT 0,      -- and the size of the model there
    support_vectors INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 1,      -- whether that model owes no refit
    learner TEXT,                            -- the version that saved it
    checksum INTEGER,
    refits INTEGER NOT NULL DEFAULT 0,       -- how often one has changed the model
    scribes BLOB,                            -- the styles that the saved model was taught
    refit_failed INTEGER NOT NULL DEFAULT 0, -- whether the refit that it owes keeps failing
    start INTEGER                            -- the starts.key that it begins with, if any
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
    score BLOB,  -- Of a correction. This and `error` are filled in when the entry is first applied.
    error BLOB,
    checksum INTEGER,
    UNIQUE (hand, id)
);
CREATE INDEX entries_in_order ON entries (hand, seq);
CREATE INDEX corrections ON entries (hand, seq) WHERE action = 'correct';
CREATE TABLE departures (  -- Renamings and removals, so that a repeat of one does nothing.
    hand TEXT, id TEXT, fingerprint BLOB NOT NULL, receipt BLOB NOT NULL, PRIMARY KEY (hand, id)
);
CREATE TABLE renamings (old TEXT PRIMARY KEY, new TEXT NOT NULL);
CREATE TABLE labels (
    key INTEGER PRIMARY KEY,
    hand TEXT NOT NULL,
    seq INTEGER NOT NULL,
    id TEXT NOT NULL,
    image BLOB NOT NULL,
    text TEXT NOT NULL,  -- Empty in a blank, which hides the labels below it.
    unit TEXT NOT NULL,
    author TEXT,
    time REAL NOT NULL,
    error BLOB,  -- Why the model has not learned it so far.
    document TEXT,  -- This and `outline` say where on a page the image is from.
    outline BLOB,
    edit BLOB,  -- The word's correction that made `text` from the labels below.
    rank INTEGER,  -- An image's highest is in force. NULL once undone, or left out by a restore.
    origin TEXT NOT NULL DEFAULT 'correct',
    sender TEXT,  -- The public key, if one that may only teach gave it.
    checksum INTEGER
);
CREATE INDEX labels_by_image ON labels (hand, image, rank);
CREATE INDEX labels_by_rank ON labels (hand, rank);
CREATE INDEX labels_by_id ON labels (hand, id);
CREATE INDEX labels_by_document ON labels (hand, document) WHERE document NOT NULL;
CREATE VIEW in_force AS SELECT * FROM labels WHERE text != '' AND rank = (SELECT max(rank)
    FROM labels AS other WHERE other.hand = labels.hand AND other.image = labels.image);
CREATE TABLE faults (  -- Work that broke the learner, which is skipped ever after.
    hand TEXT NOT NULL,
    seq INTEGER NOT NULL,
    step INTEGER NOT NULL,
    label INTEGER NOT NULL,  -- A labels.key, or 0 for the whole step.
    error BLOB NOT NULL
);
CREATE TABLE changes (  -- The entry that last changed each image's label.
    hand TEXT, image BLOB, seq INTEGER NOT NULL, PRIMARY KEY (hand, image)
) WITHOUT ROWID;
CREATE TABLE reads (
    age INTEGER PRIMARY KEY,
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    image BLOB NOT NULL,
    unit TEXT NOT NULL,
    keep INTEGER NOT NULL,
    target TEXT,  -- The region or word that was read, if no image was sent.
    published TEXT,
    UNIQUE (hand, id)
);
CREATE INDEX reads_to_drop ON reads (age) WHERE NOT keep;
CREATE TABLE documents (
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    added INTEGER NOT NULL,    -- a seq
    changed INTEGER NOT NULL,  -- the entry that last changed its layout
    source TEXT,               -- the one that it first came with
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    scan BLOB NOT NULL,        -- a scans.digest
    xml BLOB,                  -- compressed
    checksum INTEGER,
    turn INTEGER,              -- the degrees clockwise that set it upright
    ink REAL,                  -- the share of it that is ink
    uncovered REAL,            -- the share of its writing that lies in no line,
    measured INTEGER,          -- and what `changed` was when that was measured
    UNIQUE (hand, id)
);
CREATE TABLE places (  -- Where each document stands in the volume.
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    document TEXT NOT NULL,
    position INTEGER NOT NULL,
    source TEXT,
    name TEXT,
    given TEXT,  -- the name that it came under
    checksum INTEGER,
    UNIQUE (hand, id)
);
CREATE INDEX places_in_order ON places (hand, position);
CREATE INDEX places_by_document ON places (hand, document, position);
CREATE TABLE discarded (hand TEXT, document TEXT, PRIMARY KEY (hand, document));  -- Removed pages.
CREATE TABLE page_versions (  -- Pages as checkpoints knew them; see `page_versions.py`.
    hand TEXT NOT NULL,
    document TEXT NOT NULL,
    changed INTEGER NOT NULL,  -- what `documents.changed` was
    scan BLOB,                 -- NULL if it came in a checkpoint file, which holds no scans
    version BLOB NOT NULL,
    checksum INTEGER,
    UNIQUE (hand, document, changed)
);
CREATE TABLE surveys (  -- What the starting hand made of each page; see `surveys.py`.
    hand TEXT, document TEXT,
    learner INTEGER NOT NULL,   -- the version that made it
    thorough INTEGER NOT NULL,  -- If not, any change of the page's lines drops it.
    survey BLOB NOT NULL,
    PRIMARY KEY (hand, document)
);
CREATE TABLE former_surveys (  -- What a label's page had when the label came, if that is gone.
    hand TEXT, label INTEGER, learner INTEGER, survey BLOB NOT NULL, PRIMARY KEY (label, learner)
);
CREATE TRIGGER survey_removed AFTER DELETE ON surveys
    BEGIN INSERT OR IGNORE INTO former_surveys SELECT hand, key, old.learner, old.survey
        FROM labels WHERE hand = old.hand AND document = old.document; END;
CREATE TABLE scans (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE regions (
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    document TEXT NOT NULL,
    parent TEXT NOT NULL,       -- a region, or for a block its document
    position INTEGER NOT NULL,  -- the order among those of one parent
    unit TEXT,                  -- NULL for a block
    image BLOB,
    shape BLOB NOT NULL,
    placement BLOB,
    drawn INTEGER NOT NULL DEFAULT 0,  -- the entry, if a `draw` made it
    checksum INTEGER,
    imported TEXT,              -- a copy of the text in `shape`, for search
    UNIQUE (hand, id)
);
CREATE INDEX regions_by_document ON regions (hand, document, position);
CREATE INDEX regions_by_parent ON regions (hand, parent, position);
CREATE INDEX regions_imported ON regions (hand, imported, id) WHERE imported NOT NULL;
CREATE INDEX regions_by_image ON regions (hand, image);
CREATE TABLE removals (  -- Lines that were taken off their pages.
    hand TEXT NOT NULL,
    line TEXT NOT NULL,
    document TEXT NOT NULL,
    cause TEXT,           -- the id of the write that removed it, or NULL for a new layout
    follower TEXT,        -- the line that came next
    drawn INTEGER NOT NULL,
    cutouts BLOB NOT NULL,  -- the line and its parts, with their images
    checksum INTEGER,
    UNIQUE (hand, line)
);
-- The lines that were drawn in place of others.
CREATE TABLE redrawn (hand TEXT, line TEXT, document TEXT, PRIMARY KEY (hand, line));
CREATE TABLE readings (  -- The model's latest reading of each region, and of each lone line.
    hand TEXT NOT NULL,
    subject TEXT NOT NULL,     -- a region's id, or an image's digest in hex
    image BLOB NOT NULL,
    age INTEGER,               -- the reads.age with which it is dropped, if ever
    learned INTEGER NOT NULL,  -- the last entry that the model held
    result BLOB NOT NULL,      -- before any label is put in; compressed
    published TEXT,
    text TEXT,                 -- that of `result`
    errors REAL,               -- how many of its characters are expected to be wrong
    UNIQUE (hand, subject)
);
CREATE INDEX readings_in_brief ON readings (hand, subject, text, errors);
CREATE INDEX readings_to_drop ON readings (age) WHERE age NOT NULL;
CREATE TABLE words (  -- The words that were found in lines; see `machine_text.py`.
    hand TEXT NOT NULL,
    id TEXT NOT NULL,
    subject TEXT NOT NULL,
    image BLOB NOT NULL,
    age INTEGER,
    edit BLOB NOT NULL,  -- its place among the words that were read with it
    published TEXT,
    UNIQUE (hand, id)
);
CREATE INDEX words_by_subject ON words (hand, subject);
CREATE INDEX words_to_drop ON words (age) WHERE age NOT NULL;
CREATE TABLE recent (  -- How the latest images were read; see `recent.py`.
    hand TEXT NOT NULL,
    lone INTEGER NOT NULL,      -- whether it is a lone character
    ordinal INTEGER NOT NULL,   -- counts the hand's words, or else its lone characters
    image BLOB NOT NULL,
    unit TEXT NOT NULL,
    guesses BLOB NOT NULL,
    was_read INTEGER NOT NULL,  -- If not, it counts only while it has a label.
    drifted INTEGER NOT NULL,   -- whether a drift was announced at it
    PRIMARY KEY (hand, lone, ordinal), UNIQUE (hand, image)
) WITHOUT ROWID;
CREATE TABLE shown (  -- What each sender last showed a person of a read, word or region.
    age INTEGER PRIMARY KEY, hand TEXT NOT NULL, sender TEXT NOT NULL, id TEXT NOT NULL,
    text TEXT NOT NULL, UNIQUE (hand, sender, id)
);
CREATE TABLE transcriptions (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    hand TEXT NOT NULL,
    event BLOB NOT NULL,  -- compressed
    type TEXT NOT NULL DEFAULT 'transcription',
    ordinal INTEGER       -- counts the events of its type
);
CREATE INDEX transcriptions_to_drop ON transcriptions (type, ordinal);
CREATE INDEX transcriptions_in_order ON transcriptions (hand, serial);
CREATE TABLE lexicons (  -- Also the texts, each as its words in order.
    key INTEGER PRIMARY KEY, hand TEXT NOT NULL, digest BLOB NOT NULL, words BLOB NOT NULL,
    checksum INTEGER, UNIQUE (hand, digest)
);
CREATE TABLE checkpoints (  -- A name means its newest row.
    hand TEXT NOT NULL, name TEXT NOT NULL, seq INTEGER NOT NULL, manifest BLOB NOT NULL,
    checksum INTEGER, UNIQUE (hand, name, seq)
);
CREATE TABLE owners (  -- What keys that may only teach have made; see `owners.py`.
    hand TEXT, kind TEXT, name TEXT, version INTEGER, sender TEXT NOT NULL,
    PRIMARY KEY (hand, kind, name, version)
);
CREATE TABLE starts (  -- The files of imported hands.
    key INTEGER PRIMARY KEY, hand TEXT NOT NULL, facts BLOB NOT NULL, file BLOB NOT NULL,
    checksum INTEGER
);
CREATE TABLE images (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL, checksum INTEGER);
CREATE TABLE written (  -- The lines that Copista wrote to files; see `written.py`.
    age INTEGER PRIMARY KEY, hand TEXT NOT NULL, scan TEXT NOT NULL, fingerprint TEXT NOT NULL,
    UNIQUE (scan, hand, fingerprint) ON CONFLICT IGNORE
);
CREATE TABLE sources (  -- The name that each taught image came with.
    hand TEXT, image BLOB, source TEXT NOT NULL, PRIMARY KEY (hand, image)
) WITHOUT ROWID;
CREATE TABLE traces (  -- Each read of an image, each line of a document, and each part read.
    hand TEXT NOT NULL,
    id TEXT NOT NULL,             -- the read's or the region's
    image BLOB NOT NULL,
    regional INTEGER NOT NULL,
    listed INTEGER NOT NULL,      -- False for a line's part, whose ink the line covers.
    learned INTEGER NOT NULL,     -- the last entry that the model held, or -1 if none read it
    confidence REAL NOT NULL,
    options BLOB,                 -- the `read`, without its image
    trace BLOB NOT NULL,          -- its graph, as the learner packs it; compressed
    refits INTEGER NOT NULL DEFAULT 0,  -- the hand's, when it was read
    UNIQUE (hand, id)
);
CREATE INDEX traces_by_image ON traces (image);
CREATE INDEX traces_by_age ON traces (hand, regional, refits, learned);
CREATE INDEX traces_owed ON traces (hand, learned) WHERE length(trace) = 0;
CREATE INDEX traces_with_options ON traces (hand, id) WHERE regional AND options NOT NULL;
CREATE TRIGGER line_added AFTER INSERT ON regions WHEN new.unit = 'line' AND new.image NOT NULL
    BEGIN INSERT OR REPLACE INTO traces
        VALUES (new.hand, new.id, new.image, 1, 1, -1, 0, NULL, x'', 0); END;
CREATE TRIGGER region_removed AFTER DELETE ON regions
    BEGIN DELETE FROM traces WHERE hand = old.hand AND id = old.id; END;
CREATE TRIGGER read_removed AFTER DELETE ON reads
    BEGIN DELETE FROM traces WHERE hand = old.hand AND id = old.id AND NOT regional; END;
CREATE TRIGGER image_removed AFTER DELETE ON images
    BEGIN DELETE FROM traces WHERE image = old.digest; END;
CREATE TABLE evictable (age INTEGER PRIMARY KEY, image BLOB NOT NULL UNIQUE, size INTEGER NOT NULL);
CREATE TABLE evictable_total (size INTEGER NOT NULL);
INSERT INTO evictable_total VALUES (0);
CREATE TRIGGER evictable_added AFTER INSERT ON evictable
    BEGIN UPDATE evictable_total SET size = size + new.size; END;
CREATE TRIGGER evictable_removed AFTER DELETE ON evictable
    BEGIN UPDATE evictable_total SET size = size - old.size; END;
{SKETCHES}"""

STATISTICS = """
ANALYZE sqlite_master;
INSERT INTO sqlite_stat1 SELECT tbl_name, name, CASE name
    WHEN 'traces_by_age' THEN '1000000 50000 25000 10000 100'
    WHEN 'sketches_claimed' THEN '100 10 1'
    WHEN 'traces_owed' THEN '100 10 10'
    ELSE '1000000 50000 10 2 1' END FROM sqlite_master AS each
    WHERE 'hand' = (SELECT name FROM pragma_index_info(each.name) WHERE seqno = 0);
ANALYZE sqlite_master"""
"""Tells SQLite that a hand has many rows. It would guess ten, and read them all to spare a sort."""


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def shape(db: sqlite3.Connection) -> dict[str, dict[str, object]]:
    """Each table's columns, and the SQL of each index and trigger."""
    found: dict[str, dict[str, object]] = {}
    query = "SELECT type, name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_stat*'"
    for kind, name, sql in db.execute(query).fetchall():
        columns = db.execute("SELECT * FROM pragma_table_info(?)", (name,))
        found[name] = {row[1]: row for row in columns} if kind == "table" else {"sql": sql}
    return found


@cache
def expected() -> dict[str, dict[str, object]]:
    """The shape of a journal of the present format."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(TABLES)
        return shape(db)
