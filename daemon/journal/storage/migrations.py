"""Bringing an older journal to the present format, one numbered step at a time."""

import re
import zlib
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection

from msgspec.msgpack import decode

from copista.daemon.journal.storage import checksums, file_texts, images, schema, written
from copista.daemon.journal.storage.geometry import Shape
from copista.proto.messages import DEFAULT_HAND
from copista.proto.wire import WRITTEN_FILE

_FORMAT_2 = """
ALTER TABLE hands ADD settled INTEGER NOT NULL DEFAULT 1;
ALTER TABLE hands ADD learner TEXT;
ALTER TABLE labels ADD origin TEXT NOT NULL DEFAULT 'correct';
ALTER TABLE labels ADD sender TEXT;
ALTER TABLE regions ADD drawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE journal ADD checksum INTEGER;
ALTER TABLE hands ADD checksum INTEGER;
ALTER TABLE hands ADD refits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD checksum INTEGER;
ALTER TABLE labels ADD checksum INTEGER;
ALTER TABLE documents ADD checksum INTEGER;
ALTER TABLE regions ADD checksum INTEGER;
ALTER TABLE lexicons ADD checksum INTEGER;
ALTER TABLE checkpoints ADD checksum INTEGER;
ALTER TABLE images ADD checksum INTEGER;
CREATE TABLE removals (hand TEXT NOT NULL, line TEXT NOT NULL, document TEXT NOT NULL,
    cause TEXT, follower TEXT, drawn INTEGER NOT NULL, cutouts BLOB NOT NULL, checksum INTEGER,
    UNIQUE (hand, line));
CREATE TABLE discarded (hand TEXT, document TEXT, PRIMARY KEY (hand, document));
CREATE TABLE renamings (old TEXT PRIMARY KEY, new TEXT NOT NULL);
CREATE TABLE written (age INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE);
CREATE TABLE shown (age INTEGER PRIMARY KEY, hand TEXT NOT NULL, sender TEXT NOT NULL,
    id TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (hand, sender, id));
ALTER TABLE documents ADD turn INTEGER;
ALTER TABLE documents ADD ink REAL;
ALTER TABLE readings ADD text TEXT;
ALTER TABLE readings ADD errors REAL;
CREATE TABLE places (hand TEXT NOT NULL, id TEXT NOT NULL, document TEXT NOT NULL,
    position INTEGER NOT NULL, source TEXT, name TEXT, given TEXT, checksum INTEGER,
    UNIQUE (hand, id));
CREATE INDEX places_in_order ON places (hand, position);
CREATE INDEX places_by_document ON places (hand, document, position);
INSERT INTO places SELECT hand, 'place-' || added, id, added, source, NULL, NULL, NULL
    FROM documents;
CREATE TABLE redrawn (hand TEXT, line TEXT, document TEXT, PRIMARY KEY (hand, line));
CREATE INDEX readings_in_brief ON readings (hand, subject, text, errors);
CREATE VIEW in_force AS SELECT * FROM labels WHERE text != '' AND rank = (SELECT max(rank)
    FROM labels AS other WHERE other.hand = labels.hand AND other.image = labels.image);
DROP TRIGGER label_tried;
DROP TRIGGER label_faulted;
UPDATE labels SET origin = 'file' WHERE id IN (SELECT id FROM entries WHERE action = 'teach');
INSERT OR IGNORE INTO discarded SELECT labels.hand, document FROM labels JOIN entries USING (seq)
    WHERE action IN ('teach', 'correct') AND document NOT NULL
    AND document NOT IN (SELECT id FROM documents WHERE hand = labels.hand);
ALTER TABLE transcriptions ADD type TEXT NOT NULL DEFAULT 'transcription';
ALTER TABLE transcriptions ADD ordinal INTEGER;
UPDATE transcriptions SET ordinal = serial, event = compress(event);
CREATE INDEX transcriptions_to_drop ON transcriptions (type, ordinal);
UPDATE readings SET result = compress(result);
UPDATE documents SET xml = compress(xml) WHERE length(xml);
UPDATE regions SET shape = packed(shape);
UPDATE traces SET learned = -1, trace = x'';
ALTER TABLE traces ADD refits INTEGER NOT NULL DEFAULT 0;
DROP INDEX traces_in_order;
CREATE INDEX traces_by_age ON traces (hand, regional, refits, learned);
DROP TRIGGER line_added;
CREATE TRIGGER line_added AFTER INSERT ON regions WHEN new.unit = 'line' AND new.image NOT NULL
    BEGIN INSERT OR REPLACE INTO traces
        VALUES (new.hand, new.id, new.image, 1, 1, -1, 0, NULL, NULL, x'', 0); END
"""


def _to_format_2(db: Connection) -> None:
    """Checksums, places, and whose work each label and line is. Traces are an older reader's."""
    db.create_function("compress", 1, zlib.compress)
    db.create_function("packed", 1, lambda shape: decode(shape, type=Shape).packed())
    for statement in f"{_FORMAT_2};\n{schema.STATISTICS}".split(";\n"):
        db.execute(statement)
    for seq, receipt in db.execute("SELECT seq, receipt FROM entries WHERE action = 'draw'"):
        db.execute("UPDATE regions SET drawn = ? WHERE id = ?", (seq, decode(receipt)["name"]))
    for (image,) in db.execute("SELECT digest FROM images").fetchall():
        (data,) = db.execute("SELECT data FROM images WHERE digest = ?", (image,)).fetchone()
        if images.shows(data, image):  # With no checksum, it counts as damaged.
            row = (images.checksum(image, data), image)
            db.execute("UPDATE images SET checksum = ? WHERE digest = ?", row)
    checksums.fill(db)


_FORMAT_3 = """
ALTER TABLE hands ADD scribes BLOB;
ALTER TABLE hands ADD refit_failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD uncovered REAL;
ALTER TABLE documents ADD measured INTEGER;
CREATE TABLE surveys (hand TEXT, document TEXT, learner INTEGER NOT NULL,
    thorough INTEGER NOT NULL, survey BLOB NOT NULL, PRIMARY KEY (hand, document));
CREATE TABLE former_surveys (hand TEXT, label INTEGER, learner INTEGER, survey BLOB NOT NULL,
    PRIMARY KEY (label, learner));
CREATE TRIGGER survey_removed AFTER DELETE ON surveys
    BEGIN INSERT OR IGNORE INTO former_surveys SELECT hand, key, old.learner, old.survey
        FROM labels WHERE hand = old.hand AND document = old.document; END;
CREATE TABLE recent (hand TEXT NOT NULL, lone INTEGER NOT NULL, ordinal INTEGER NOT NULL,
    image BLOB NOT NULL, unit TEXT NOT NULL, guesses BLOB NOT NULL, was_read INTEGER NOT NULL,
    drifted INTEGER NOT NULL, PRIMARY KEY (hand, lone, ordinal), UNIQUE (hand, image))
    WITHOUT ROWID;
CREATE INDEX corrections ON entries (hand, seq) WHERE action = 'correct';
CREATE TABLE page_versions (hand TEXT NOT NULL, document TEXT NOT NULL, changed INTEGER NOT NULL,
    scan BLOB, version BLOB NOT NULL, checksum INTEGER, UNIQUE (hand, document, changed));
CREATE TABLE owners (
    hand TEXT, kind TEXT, name TEXT, version INTEGER, sender TEXT NOT NULL,
    PRIMARY KEY (hand, kind, name, version)
);
ALTER TABLE regions ADD imported TEXT;
CREATE INDEX regions_imported ON regions (hand, imported, id) WHERE imported NOT NULL;
CREATE TABLE starts (
    key INTEGER PRIMARY KEY, hand TEXT NOT NULL, facts BLOB NOT NULL, file BLOB NOT NULL,
    checksum INTEGER
);
ALTER TABLE hands ADD start INTEGER;
ALTER TABLE words DROP answered;
DROP TRIGGER line_added;
ALTER TABLE traces DROP answered;
CREATE TRIGGER line_added AFTER INSERT ON regions WHEN new.unit = 'line' AND new.image NOT NULL
    BEGIN INSERT OR REPLACE INTO traces
        VALUES (new.hand, new.id, new.image, 1, 1, -1, 0, NULL, x'', 0); END;
CREATE INDEX traces_with_options ON traces (hand, id) WHERE regional AND options NOT NULL;
DROP TABLE written;
CREATE TABLE written (age INTEGER PRIMARY KEY, hand TEXT NOT NULL, scan TEXT NOT NULL,
    fingerprint TEXT NOT NULL, UNIQUE (scan, hand, fingerprint) ON CONFLICT IGNORE);
DELETE FROM sqlite_stat1
"""


def _to_format_3(db: Connection) -> None:
    """Pages are surveyed and measured in the background. The rolling accuracy starts afresh."""
    fingerprints = [each for (each,) in db.execute("SELECT fingerprint FROM written ORDER BY age")]
    for statement in f"{_FORMAT_3};{schema.SKETCHES}{schema.STATISTICS}".split(";\n"):
        db.execute(statement)
    _share_out(db, fingerprints)
    for (hand,) in db.execute("SELECT name FROM hands").fetchall():
        file_texts.take_in(db, hand)


def _share_out(db: Connection, fingerprints: list[str]) -> None:
    """Journals 1 and 2 had one record of what Copista wrote, so each hand gets all of it."""
    for (hand,) in db.execute("SELECT name FROM hands").fetchall() or [(DEFAULT_HAND,)]:
        written.add(db, hand, None, fingerprints)


MIGRATIONS: dict[int, Callable[[Connection], None]] = {2: _to_format_2, 3: _to_format_3}
"""By the format that each one leads to."""


def migrate(db: Connection, folder: Path) -> None:
    """Each step is one transaction, so a kill or a full disk leaves the format before it."""
    for number in range(schema.format_of(db) + 1, schema.FORMAT + 1):
        with db:
            db.execute("BEGIN")
            MIGRATIONS[number](db)
            db.execute(f"PRAGMA user_version = {number}")
    if (file := folder / WRITTEN_FILE).exists():
        with db:
            db.execute("BEGIN")
            _share_out(db, re.findall("[!-~]{1,64}", file.read_text("ascii", errors="replace")))
        file.unlink()
