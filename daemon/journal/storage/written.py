"""The fingerprints of the lines that Copista wrote to files. All hands share them."""

import re
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection

from copista.proto import limits, wire
from copista.proto.messages import Written
from copista.proto.replies import Added, WrittenPage

PAGE = limits.PAGE_BYTES // 16
"""How many fingerprints one reply lists."""


def add(db: Connection, fingerprints: Iterable[str]) -> Added:
    query = "INSERT OR IGNORE INTO written (fingerprint) VALUES (?)"
    return Added(db.executemany(query, zip(fingerprints)).rowcount)


def adopt(db: Connection, folder: Path) -> None:
    """Take in the folder's file of them, which may be older than the journal's, or copied in."""
    if (path := folder / wire.WRITTEN_FILE).exists():
        add(db, re.findall("[!-~]{1,64}", path.read_text("ascii", errors="replace")))


def every(db: Connection) -> list[str]:
    return [each for (each,) in db.execute("SELECT fingerprint FROM written ORDER BY age")]


def page(db: Connection, asked: Written) -> WrittenPage:
    query = "SELECT age, fingerprint FROM written WHERE age > ? ORDER BY age LIMIT ?"
    rows = db.execute(query, (asked.after, PAGE)).fetchall()
    return WrittenPage([each for _, each in rows], rows[-1][0] if len(rows) == PAGE else None)
